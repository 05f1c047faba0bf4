// Tests that compare a value, or look into it.
import { patternOf } from "../filters/patterns.ts";
import { partsOf } from "../filters/urls.ts";
import { isLower, isUpper } from "../methods/text.ts";
import { OPERATORS } from "../python/arithmetic.ts";
import { COMPARISONS, contains, equals, ItemSet } from "../python/compare.ts";
import { repr, str } from "../python/print.ts";
import type { Builtin, Builtins } from "../runtime/builtin.ts";
import { asItems, asText } from "../runtime/expect.ts";
import { bare, isTruthy, type Item, Undefined } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";
import type { Comparison } from "../syntax/tree.ts";

function comparing(operator: Comparison, ...aliases: string[]): Builtins {
  const test: Builtin = ["value, other", COMPARISONS[operator]];
  return Object.fromEntries([operator, ...aliases].map((name) => [name, test]));
}

function isSubset(part: Item, whole: Item): boolean {
  const members = new ItemSet(asItems(whole));
  return asItems(part).every((item) => members.has(item));
}

function matches(
  value: Item,
  pattern: Item = "",
  ignoreCase: Item = false,
  multiline: Item = false,
  type: Item = "search",
): boolean {
  const compiled = patternOf(pattern, ignoreCase, multiline);
  const name = asText(type);
  if (name === "search") return compiled.test(str(value));
  if (name === "match") return compiled.match(str(value)) !== null;
  if (name === "fullmatch") return compiled.fullMatch(str(value)) !== null;
  throw fault(`unknown match_type ${repr(name)}`, "Use search, match or fullmatch.");
}

function isTrue(item: Item, convert: Item = false): boolean {
  const value = bare(item);
  const saysNo = typeof value === "string" && /^\s*(n|no|off|0|false|f)\s*$/i.test(value);
  return isTruthy(value) && !(saysNo && isTruthy(convert));
}

function isUri(item: Item, schemes: Item, needsPlace: boolean): boolean {
  const text = bare(item);
  if (typeof text !== "string") return false;
  const { scheme, netloc } = partsOf(text);
  const host = netloc.slice(netloc.lastIndexOf("@") + 1);
  if (/[[\]]/.test(netloc) && !/^\[[^\]]+\](?::|$)/.test(host)) return false;
  if (isTruthy(schemes) && !contains(schemes, scheme)) return false;
  return !needsPlace || netloc !== "" || scheme === "file";
}

const ABSOLUTE: Builtin = ["path", (path) => asText(path).startsWith("/")];

export const VALUE_TESTS: Builtins = {
  ...comparing("==", "eq", "equalto"),
  ...comparing("!=", "ne"),
  ...comparing("<", "lt", "lessthan"),
  ...comparing("<=", "le"),
  ...comparing(">", "gt", "greaterthan"),
  ...comparing(">=", "ge"),
  ...comparing("in"),
  sameas: ["value, other", (a, b) => !(a instanceof Undefined) && bare(a) === bare(b)],
  odd: ["value", (value) => equals(OPERATORS.Mod(value, 2n), 1n)],
  even: ["value", (value) => equals(OPERATORS.Mod(value, 2n), 0n)],
  divisibleby: ["value, num", (value, divisor) => equals(OPERATORS.Mod(value, divisor), 0n)],
  lower: ["value", (value) => isLower(str(value))],
  upper: ["value", (value) => isUpper(str(value))],
  abs: ABSOLUTE,
  is_abs: ABSOLUTE,
  uri: ["value, schemes?", (value, schemes = null) => isUri(value, schemes, false)],
  url: ["value, schemes?", (value, schemes = null) => isUri(value, schemes, true)],
  urn: ["value", (value) => isUri(value, ["urn"], false)],

  truthy: ["value, convert_bool?", isTrue],
  falsy: ["value, convert_bool?", (value, convert) => !isTrue(value, convert)],
  any: ["value", (items) => asItems(items).some(isTruthy)],
  all: ["value", (items) => asItems(items).every(isTruthy)],
  contains: ["seq, value", contains],
  subset: ["a, b", isSubset],
  issubset: ["a, b", isSubset],
  superset: ["a, b", (a, b) => isSubset(b, a)],
  issuperset: ["a, b", (a, b) => isSubset(b, a)],

  regex: ["value, pattern?, ignorecase?, multiline?, match_type?", matches],
  search: ["value, pattern?, ignorecase?, multiline?", matches],
  match: [
    "value, pattern?, ignorecase?, multiline?",
    (value, pattern, ignoreCase, multiline) =>
      matches(value, pattern, ignoreCase, multiline, "match"),
  ],
};
