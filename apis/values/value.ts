/**
 * A user's value, in the one form that it has in memory. Maps keep their order, a `bigint` is an
 * integer and a `number` is a float, so `2` and `2.0` stay different things.
 */
export type Value = Scalar | Value[] | ValueMap;
export type Scalar = null | boolean | string | bigint | number | Numeral | Verbatim;
export type ValueMap = Map<string, Value>;

/** Leads from a value to one of its parts, by map keys and list indexes. */
export type ValuePath = readonly (string | number)[];

/** A number that was not typed the way it would print, such as `1.10`, `0644` or `1e3`. */
export class Numeral {
  readonly text: string;
  readonly value: bigint | number;

  constructor(text: string, value: bigint | number) {
    this.text = text;
    this.value = value;
  }
}

/** Text that is data: it is never a template, wherever it stands. `!unsafe` in YAML. */
export class Verbatim {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

export function hasTemplateSyntax(text: string): boolean {
  return /\{[{%#]/.test(text);
}

export function isMap(value: unknown): value is ValueMap {
  return value instanceof Map;
}

/** A copy with each scalar replaced. */
export function mapScalars(value: Value, replace: (scalar: Value) => Value): Value {
  if (Array.isArray(value)) return value.map((item) => mapScalars(item, replace));
  if (!isMap(value)) return replace(value);
  return new Map([...value].map(([key, part]) => [key, mapScalars(part, replace)]));
}

/** The text of a string or a number as it was typed; undefined for anything else. */
export function textOf(value: unknown): string | undefined {
  if (typeof value === "string") return value;
  if (typeof value === "bigint") return value.toString();
  if (typeof value === "number") return formatFloat(value);
  if (value instanceof Numeral || value instanceof Verbatim) return value.text;
  return undefined;
}

/** All the strings in a value, which are what could be templates. */
export function textsIn(value: Value): string[] {
  if (Array.isArray(value)) return value.flatMap(textsIn);
  if (isMap(value)) return [...value.values()].flatMap(textsIn);
  return typeof value === "string" ? [value] : [];
}

/** Prints a float as Python does, which always shows that it is one. */
export function formatFloat(float: number): string {
  if (Number.isNaN(float)) return "nan";
  if (!Number.isFinite(float)) return float > 0 ? "inf" : "-inf";
  if (Object.is(float, -0)) return "-0.0";

  const magnitude = Math.abs(float);
  if (magnitude !== 0 && (magnitude < 1e-4 || magnitude >= 1e16)) {
    return float.toExponential().replace(/e([+-])(\d)$/, "e$10$2");
  }
  return Number.isInteger(float) ? `${float}.0` : `${float}`;
}

const INTEGER = /^(?:[-+]?\d+|0o[0-7]+|0x[\da-fA-F]+)$/;
const FLOAT = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?$/;
const INFINITY = /^[-+]?\.(?:inf|Inf|INF)$/;
const NOT_A_NUMBER = /^\.(?:nan|NaN|NAN)$/;

/** Reads a number in YAML 1.2's spelling, of which JSON's is a part. */
export function parseNumber(text: string): bigint | number | Numeral | undefined {
  const value = numberIn(text);
  if (value === undefined) return undefined;
  return textOf(value) === text ? value : new Numeral(text, value);
}

function numberIn(text: string): bigint | number | undefined {
  if (INTEGER.test(text)) return BigInt(text);
  if (FLOAT.test(text)) return Number(text);
  if (INFINITY.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
  return NOT_A_NUMBER.test(text) ? NaN : undefined;
}

/** How a number is written in YAML. */
export function spellNumber(value: bigint | number | Numeral): string {
  if (value instanceof Numeral) return value.text;
  if (typeof value === "bigint") return value.toString();
  return formatFloat(value).replace(/inf|nan/, ".$&");
}

/** Names a value's type for a message: "expected a list, found text". */
export function describeType(value: unknown): string {
  if (value === null || value === undefined) return "nothing";
  if (typeof value === "boolean") return "a boolean";
  if (typeof value === "string" || value instanceof Verbatim) return "text";
  if (textOf(value) !== undefined) return "a number";
  return Array.isArray(value) ? "a list" : "a map";
}

const MAX_QUOTED = 80;

/** A user's text for a message: on one line, and cut short if it is long. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > MAX_QUOTED ? `${text.slice(0, MAX_QUOTED)}...` : text);
}

export function formatPath(path: ValuePath): string {
  const parts = path.map((part) => (typeof part === "number" ? `[${part}]` : `.${part}`));
  return parts.join("").replace(/^\./, "");
}

/** Variables are templates, but what a command printed must never be taken for one. */
export function asData(value: Value): Value {
  if (Array.isArray(value)) return value.map(asData);
  if (isMap(value)) return new Map([...value].map(([key, part]) => [key, asData(part)]));
  return typeof value === "string" && value.includes("{") ? new Verbatim(value) : value;
}
