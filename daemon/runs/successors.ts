import { Run } from "../../apis/kinds/run.ts";
import { referenceTo } from "../../apis/object.ts";
import { decodeMap } from "../../apis/values/codec.ts";
import { generatedObject } from "../objects/edits.ts";
import type { Cache } from "../state/cache.ts";
import type { ObjectRecord } from "../state/records.ts";
import { specIn } from "../state/world.ts";

const CARRIED_ON = [
  ...["reason", "startedBy", "nodes", "vars", "notAfter"],
  ...["cronJob", "dueAt", "triggers", "event"],
];

/** The Run that is to follow one which has succeeded, if it has `followedBy`. */
export function successorOf(cache: Cache, run: ObjectRecord): ObjectRecord | undefined {
  const [taskBook, ...others] = specIn(Run, run).followedBy ?? [];
  if (taskBook === undefined) return undefined;
  const carried = [...decodeMap(run.body.spec)].filter(([key]) => CARRIED_ON.includes(key));
  const followedBy = others.length > 0 ? others : undefined;
  const spec = { taskBook, ...Object.fromEntries(carried), followedBy };
  return generatedObject(cache, { ...referenceTo(run), name: taskBook }, spec, run.metadata.labels);
}
