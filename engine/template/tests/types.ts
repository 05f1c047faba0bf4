// Tests of what a value is. An undefined value is none of these, which is not an error.
import { OMIT } from "../contract.ts";
import type { Builtin, Builtins } from "../runtime/builtin.ts";
import { numberIn } from "../runtime/expect.ts";
import { type Bare, bare, Instance, isMapping, Markup, Undefined } from "../runtime/item.ts";

function kind(holds: (value: Bare) => boolean): Builtin {
  return ["value", (value) => !(value instanceof Undefined) && holds(bare(value))];
}

function hasItems(value: Bare): boolean {
  return typeof value === "string" || Array.isArray(value) || isMapping(value);
}

const NOT_A_NUMBER = kind((value) => Number.isNaN(value));

export const TYPE_TESTS: Builtins = {
  defined: kind(() => true),
  undefined: ["value", (value) => value instanceof Undefined],
  none: kind((value) => value === null),
  boolean: kind((value) => typeof value === "boolean"),
  true: kind((value) => value === true),
  false: kind((value) => value === false),
  integer: kind((value) => typeof value === "bigint"),
  float: kind((value) => typeof value === "number"),
  number: kind((value) => numberIn(value) !== undefined),
  string: kind((value) => typeof value === "string" || value === OMIT),
  mapping: kind(isMapping),
  sequence: kind(hasItems),
  iterable: ["value", (value) => hasItems(bare(value))],
  callable: kind((value) => value instanceof Instance && value.call !== undefined),
  escaped: ["value", (value) => value instanceof Markup],
  nan: NOT_A_NUMBER,
  isnan: NOT_A_NUMBER,
};
