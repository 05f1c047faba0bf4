import { mapFromPlain } from "../../../apis/values/plain.ts";
import type { ValueMap } from "../../../apis/values/value.ts";

/** A step's module with its parameters, and perhaps `derive`, `when` or `changedWhen`. */
export type Step = ValueMap;

/** Fields that are undefined are left out, at any depth. */
export function step(fields: Record<string, unknown>): Step {
  return mapFromPlain(fields);
}
