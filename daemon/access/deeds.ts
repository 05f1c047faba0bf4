// How calls are worded in the audit log. No spec goes there, but for the steps of a Run.
import type { MessageInitShape } from "@bufbuild/protobuf";
import type { ApplyResponseSchema, Object$ } from "../../apis/generated/tend/v1alpha/objects_pb.ts";
import { DEFAULT_NAMESPACE, type Reference } from "../../apis/object.ts";
import { decodeMap } from "../../apis/values/codec.ts";
import { toPlain } from "../../apis/values/plain.ts";
import { resolveReference } from "../objects/reading.ts";
import { objectId } from "../state/records.ts";
import type { Deed } from "./audit.ts";
import { referenceIn } from "./object-needs.ts";

const LONGEST_READ = 16 * 1024;

export function deed(action: string, objects: readonly Reference[] = [], detail?: string): Deed {
  return { action, objects: objects.map(resolveReference).map(objectId), detail };
}

export function deedOn(
  action: string,
  kind: string,
  { namespace = "", name }: { namespace?: string; name: string },
  detail?: string,
): Deed {
  return deed(action, [{ kind, namespace, name }], detail);
}

/** An OpenTofu state is no object, so it is told of as a part of its Namespace. */
export function deedOnState(
  action: string,
  { namespace, name }: { namespace: string; name: string },
): Deed {
  return deedOn(`${action} state`, "Namespace", { name: namespace || DEFAULT_NAMESPACE }, name);
}

export function writing(action: string, objects: readonly (Object$ | undefined)[]): Deed {
  const runs = objects.filter((object) => referenceIn(object).kind === "Run");
  const verb = action === "create" && runs.length > 0 ? "run" : action;
  return deed(verb, objects.map(referenceIn), runs.map((run) => legible(run?.spec)).join(" "));
}

/** Without the marks that values carry on the wire. A large one is cut anyway. */
function legible(spec = ""): string {
  return spec.length > LONGEST_READ ? spec : JSON.stringify(toPlain(decodeMap(spec)));
}

/** Of an apply, only what it changed and the Runs that it started are worth keeping. */
export function changesIn(response: MessageInitShape<typeof ApplyResponseSchema>): Partial<Deed> {
  const { changes = [], runs = [] } = response;
  const changed = changes
    .filter(({ action }) => action !== "unchanged")
    .map(({ object }) => object);
  return { objects: [...changed, ...runs].map((it) => objectId(it as Reference)) };
}
