import { API_VERSION, referenceTo, type Reference } from "../../apis/object.ts";
import type { ObjectMessage } from "../../apis/rpc/objects.ts";
import type { KeyChange } from "../../apis/secrets/view.ts";
import type { ObjectRecord } from "../state/records.ts";
import type { Edit } from "./edits.ts";

/** An edit as a plan tells of it. */
export function plannedChange({ action, record, previous, keyChanges }: Edit): {
  object: Reference;
  action: string;
  keys?: KeyChange[];
  previous?: ObjectMessage;
} {
  const change = { object: referenceTo(record), action, keys: keyChanges };
  return action === "configured" && previous
    ? { ...change, previous: recordToMessage(previous) }
    : change;
}

export function recordToMessage({ kind, metadata, body }: ObjectRecord): ObjectMessage {
  return { apiVersion: API_VERSION, kind, metadata, spec: body.spec, files: body.files };
}
