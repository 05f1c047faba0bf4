// The functions of JMESPath.
import { didYouMean } from "../../../apis/suggest.ts";
import { absolute, readFloat, readInteger } from "../filters/numbers.ts";
import { OPERATORS } from "../python/arithmetic.ts";
import { compare, contains, sortBy } from "../python/compare.ts";
import { truncate } from "../python/decimal.ts";
import { writeJson } from "../python/json.ts";
import { reverse } from "../python/text.ts";
import { joinText, spend } from "../runtime/budget.ts";
import { asDict, asItems, asNumber, asText, mismatch } from "../runtime/expect.ts";
import { bare, Callable, isMapping, type Item, NO_KEYWORDS, Tuple } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";
import { settleValue } from "../runtime/settle.ts";

export function typeOf(item: Item): string {
  const value = bare(item);
  if (value === null) return "null";
  if (typeof value === "bigint") return "number";
  if (typeof value !== "object") return typeof value;
  if (Array.isArray(value)) return value instanceof Tuple ? "tuple" : "array";
  if (value instanceof Callable) return "expression";
  return isMapping(value) ? "object" : value.typeName;
}

function apply(expression: Item, item: Item): Item {
  if (!(expression instanceof Callable)) throw mismatch("an expression such as &name", expression);
  return expression.call([item], NO_KEYWORDS);
}

function keyOf(item: Item, expression?: Item): Item {
  const key = expression === undefined ? item : apply(expression, item);
  if (!["number", "string"].includes(typeOf(key))) throw mismatch("a number or text", key);
  return key;
}

function sort(list: Item, expression?: Item): Item {
  return sortBy(asItems(list), (item) => keyOf(item, expression));
}

function extreme(sign: number): (list: Item, expression?: Item) => Item {
  return (list, expression) => {
    const keyed = asItems(list).map((item) => ({ item, key: keyOf(item, expression) }));
    if (keyed.length === 0) return null;
    return keyed.reduce((best, next) => (sign * compare(next.key, best.key) > 0 ? next : best))
      .item;
  };
}

function sum(list: Item): Item {
  return asItems(list).reduce<Item>((total, item) => OPERATORS.Add(total, keyOf(item)), 0n);
}

function average(list: Item): Item {
  const { length } = asItems(list);
  return length === 0 ? null : OPERATORS.Div(sum(list), BigInt(length));
}

function whole(item: Item, round: (float: number) => number): bigint {
  const number = asNumber(item);
  return truncate(typeof number === "bigint" ? number : round(number));
}

function toNumber(item: Item): Item {
  const value = bare(item);
  if (typeof value === "string") return readInteger(value, 10) ?? readFloat(value) ?? null;
  if (typeof value === "number") return truncate(value);
  return typeof value === "bigint" ? value : null;
}

function toText(item: Item): Item {
  if (typeOf(item) === "string") return item;
  const style = { indent: undefined, sortsKeys: false, isAscii: true };
  return writeJson(settleValue(item), { ...style, separators: [",", ":"] });
}

/** The types of each function's arguments, of which one that ends in `+` may be repeated. */
const FUNCTIONS = new Map(
  Object.entries<[types: string, run: (...args: Item[]) => Item]>({
    abs: ["number", (number) => absolute(asNumber(number))],
    avg: ["array", average],
    ceil: ["number", (number) => whole(number, Math.ceil)],
    contains: ["array|string any", contains],
    ends_with: ["string string", (text, end) => asText(text).endsWith(asText(end))],
    floor: ["number", (number) => whole(number, Math.floor)],
    join: ["string array", (glue, list) => joinText(asItems(list).map(asText), asText(glue))],
    keys: ["object", (map) => [...asItems(map)]],
    length: ["array|object|string", (item) => BigInt(asItems(item).length)],
    map: ["expression array", (each, list) => asItems(list).map((item) => apply(each, item))],
    max: ["array", extreme(1)],
    max_by: ["array expression", extreme(1)],
    merge: ["object+", (...maps) => new Map(maps.flatMap((map) => [...asDict(map)]))],
    min: ["array", extreme(-1)],
    min_by: ["array expression", extreme(-1)],
    not_null: ["any+", (...items) => items.find((item) => item !== null) ?? null],
    reverse: [
      "array|string",
      (item) => (Array.isArray(item) ? asItems(item).toReversed() : reverse(asText(item))),
    ],
    sort: ["array", sort],
    sort_by: ["array expression", sort],
    starts_with: ["string string", (text, start) => asText(text).startsWith(asText(start))],
    sum: ["array", sum],
    to_array: ["any", (item) => (typeOf(item) === "array" ? item : [item])],
    to_number: ["any", toNumber],
    to_string: ["any", toText],
    type: ["any", typeOf],
    values: ["object", (map) => [...asDict(map).values()]],
  }),
);

export function callFunction(name: string, args: Item[]): Item {
  spend(5);
  const [signature, run] = FUNCTIONS.get(name) ?? [];
  if (signature === undefined || !run) {
    throw fault(`a query has no function "${name}"`, didYouMean(name, FUNCTIONS.keys()));
  }
  const types = signature.split(" ");
  const wanted = signature.endsWith("+") ? Math.max(1, args.length) : types.length;
  const given = args.map(typeOf);
  const fits = (type: string, index: number): boolean =>
    (types[index] ?? signature).split(/[|+]/).some((option) => option === "any" || option === type);
  if (args.length === wanted && given.every(fits)) return run(...args);
  throw fault(
    `the query calls ${name}(${given.join(", ")})`,
    `It takes (${types.join(", ")}). A key that is missing yields null.`,
  );
}
