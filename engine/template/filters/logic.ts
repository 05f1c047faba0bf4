// Filters that choose between values, or say what a value is.
import { Problem } from "../../../apis/problem.ts";
import { OMIT } from "../contract.ts";
import { equals } from "../python/compare.ts";
import { str } from "../python/print.ts";
import type { Builtin, Builtins } from "../runtime/builtin.ts";
import { bare, Instance, isTruthy, type Item, Markup, Tuple, Undefined } from "../runtime/item.ts";

const DEFAULT: Builtin = [
  "value, default_value?, boolean?",
  (value, fallback = "", ifFalse = false) =>
    value instanceof Undefined || (isTruthy(ifFalse) && !isTruthy(value)) ? fallback : value,
];

function toBoolean(item: Item): Item {
  const value = bare(item);
  if (value === null) return null;
  if (typeof value !== "string") return equals(value, 1n);
  return ["yes", "on", "1", "true"].includes(value.toLowerCase());
}

function ternary(value: Item, ifTrue: Item, ifFalse: Item, ifNone: Item = null): Item {
  if (value === null && ifNone !== null) return ifNone;
  return isTruthy(value) ? ifTrue : ifFalse;
}

/** Its failure is not `Undefined`, so that no `default` further out can hide it. */
function mandatory(value: Item, message: Item = null): Item {
  if (!(value instanceof Undefined) || !value.explain) return value;
  const problem = value.explain().toData();
  const reason = message === null ? `${problem.message}, and is mandatory` : str(message);
  throw new Problem({ ...problem, code: "Template", message: reason });
}

function typeName(item: Item): string {
  if (item instanceof Undefined) return "AnsibleUndefined";
  if (item instanceof Markup) return "Markup";
  const value = bare(item);
  if (value === null) return "NoneType";
  if (typeof value === "string" || value === OMIT) return "str";
  if (typeof value === "boolean") return "bool";
  if (typeof value === "bigint") return "int";
  if (typeof value === "number") return "float";
  if (Array.isArray(value)) return value instanceof Tuple ? "tuple" : "list";
  return value instanceof Instance ? value.typeName : "dict";
}

export const LOGIC_FILTERS: Builtins = {
  default: DEFAULT,
  d: DEFAULT,
  bool: ["value", toBoolean],
  ternary: ["value, true_val, false_val, none_val?", ternary],
  mandatory: ["value, msg?", mandatory],
  type_debug: ["value", typeName],
  // Its meaning is in where it stands: see `Template.renderPieces`.
  raw: ["value", (value) => value],
};
