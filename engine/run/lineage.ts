// A lineage says where in a run a step stands, in a way that the next run will say the same. It has
// a part for each include and looped group on the way there, and for each one's item and params.
import { digestOf } from "../../apis/digest.ts";
import { encodeValue } from "../../apis/values/codec.ts";
import { fromPlain } from "../../apis/values/plain.ts";
import type { Value } from "../../apis/values/value.ts";
import { isInclusion, type Step } from "../compile/model.ts";

const PART_LENGTH = 12;

export function extended(lineage: string, part: unknown): string {
  return `${lineage}/${digestOf(encodeValue(fromPlain(part))).slice(0, PART_LENGTH)}`;
}

/** That of the steps inside a container. */
export function lineageWithin(
  { at, body, loop }: Step,
  item: Value | undefined,
  outer: string,
): string {
  if (!isInclusion(body) && !loop) return outer;
  const own = extended(outer, [at?.line, at?.column]);
  return item === undefined ? own : extended(own, item);
}
