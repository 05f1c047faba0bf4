// Tests of a step's registered result.
import { equals } from "../python/compare.ts";
import type { Builtin, Builtins } from "../runtime/builtin.ts";
import { asDict } from "../runtime/expect.ts";
import { isMapping, isTruthy, type Item } from "../runtime/item.ts";

function isMarked(result: Item, mark: string): boolean {
  return isTruthy(asDict(result).get(mark) ?? false);
}

function hasChanged(result: Item): boolean {
  const parts = asDict(result).get("results");
  if (asDict(result).has("changed") || !Array.isArray(parts)) return isMarked(result, "changed");
  return parts.some((part) => isMapping(part) && isMarked(part, "changed"));
}

/** A result without the mark is of a step that did not run in the background, so it has done both. */
function reached(mark: string): Builtin {
  return ["result", (result) => equals(asDict(result).get(mark) ?? 1n, 1n)];
}

const FAILED: Builtin = ["result", (result) => isMarked(result, "failed")];
const SUCCEEDED: Builtin = ["result", (result) => !isMarked(result, "failed")];
const SKIPPED: Builtin = ["result", (result) => isMarked(result, "skipped")];
const CHANGED: Builtin = ["result", hasChanged];

export const RESULT_TESTS: Builtins = {
  failed: FAILED,
  failure: FAILED,
  succeeded: SUCCEEDED,
  success: SUCCEEDED,
  successful: SUCCEEDED,
  skipped: SKIPPED,
  skip: SKIPPED,
  changed: CHANGED,
  change: CHANGED,
  unreachable: ["result", (result) => isMarked(result, "unreachable")],
  reachable: ["result", (result) => !isMarked(result, "unreachable")],
  started: reached("started"),
  finished: reached("finished"),
};
