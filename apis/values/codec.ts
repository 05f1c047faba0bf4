// The form that values have on the wire and in the store. It is JSON, with keys in order and numbers
// as typed. What JSON cannot say is a map with one key: {"$number": "0644"}, {"$verbatim": "{{"}.
// A key of the user's that is spelled like one of those gets one more "$".
import { printParseErrorCode, visit } from "jsonc-parser";
import { LIMITS } from "../limits.ts";
import { Problem } from "../problem.ts";
import { isMap, parseNumber, spellNumber, Verbatim, type Value, type ValueMap } from "./value.ts";

const JSON_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?$/;
const ESCAPED_KEY = /^\$+(?:number|verbatim)$/;

export function isJsonNumber(text: string): boolean {
  return JSON_NUMBER.test(text);
}

export function encodeValue(value: Value): string {
  if (value === null || typeof value === "boolean" || typeof value === "string") {
    return JSON.stringify(value);
  }
  if (value instanceof Verbatim) return `{"$verbatim":${JSON.stringify(value.text)}}`;
  if (Array.isArray(value)) return `[${value.map(encodeValue).join(",")}]`;
  if (isMap(value)) return `{${Array.from(value, encodeEntry).join(",")}}`;

  const text = spellNumber(value);
  return isJsonNumber(text) ? text : `{"$number":"${text}"}`;
}

function encodeEntry([key, value]: [string, Value]): string {
  return `${JSON.stringify(escaped(key))}:${encodeValue(value)}`;
}

function escaped(key: string): string {
  return ESCAPED_KEY.test(key) ? `$${key}` : key;
}

/** For a status, which passes through `JSON.stringify` on its way to `decodeValue`. */
export function encodeAsData(value: Value): unknown {
  if (value === null || typeof value === "boolean" || typeof value === "string") return value;
  if (value instanceof Verbatim) return { $verbatim: value.text };
  if (Array.isArray(value)) return value.map(encodeAsData);
  if (isMap(value)) {
    return Object.fromEntries([...value].map(([key, it]) => [escaped(key), encodeAsData(it)]));
  }
  const text = spellNumber(value);
  return JSON.stringify(Number(text)) === text ? Number(text) : { $number: text };
}

export function decodeValue(text: string): Value {
  const builder = new ValueBuilder();
  visit(
    text,
    {
      onObjectBegin: () => builder.open(new Map()),
      onArrayBegin: () => builder.open([]),
      onObjectEnd: () => builder.close(),
      onArrayEnd: () => builder.close(),
      onObjectProperty: (key) => builder.nameNext(key),
      onLiteralValue: (literal: null | boolean | string | number, offset, length) => {
        const isNumber = typeof literal === "number";
        builder.add(isNumber ? readNumber(text.slice(offset, offset + length)) : literal);
      },
      onError: (code, offset) => {
        throw notJson(`${printParseErrorCode(code)} at character ${offset + 1}`);
      },
    },
    { disallowComments: true },
  );
  return builder.result;
}

/** Decodes a spec or the like. Empty text, which is protobuf's default, is an empty map. */
export function decodeMap(text: string): ValueMap {
  const value = text === "" ? new Map<string, Value>() : decodeValue(text);
  if (!isMap(value)) throw notJson("expected a JSON object");
  return value;
}

class ValueBuilder {
  result: Value = null;
  private readonly stack: { collection: Value[] | ValueMap; key: string; isMarked: boolean }[] = [];

  open(collection: Value[] | ValueMap): void {
    // One more than the limit leaves room for a mark around the deepest scalar.
    if (this.stack.length > LIMITS.nestingDepth) {
      throw new Problem({
        code: "LimitExceeded",
        message: `values are nested more than ${LIMITS.nestingDepth} deep`,
        remedy: "Flatten the structure.",
      });
    }
    this.stack.push({ collection, key: "", isMarked: false });
  }

  nameNext(key: string): void {
    const top = this.stack.at(-1);
    if (!top) return;
    const isEscaped = key.startsWith("$") && ESCAPED_KEY.test(key);
    top.isMarked ||= isEscaped && !key.startsWith("$$");
    top.key = isEscaped && key.startsWith("$$") ? key.slice(1) : key;
  }

  add(value: Value): void {
    const top = this.stack.at(-1);
    if (!top) this.result = value;
    else if (Array.isArray(top.collection)) top.collection.push(value);
    else if (top.collection.has(top.key)) throw notJson(`the key "${top.key}" is given twice`);
    else top.collection.set(top.key, value);
  }

  close(): void {
    const top = this.stack.pop();
    if (!top) return;
    this.add(top.isMarked && isMap(top.collection) ? readMark(top.collection) : top.collection);
  }
}

function readMark(mark: ValueMap): Value {
  const text = mark.get("$verbatim") ?? mark.get("$number");
  if (mark.size !== 1 || typeof text !== "string") {
    throw notJson('"$number" and "$verbatim" stand alone in their object, and hold a string');
  }
  return mark.has("$verbatim") ? new Verbatim(text) : readNumber(text);
}

function readNumber(text: string): Value {
  const number = parseNumber(text);
  if (number === undefined) throw notJson(`"${text}" is not a number`);
  return number;
}

function notJson(reason: string): Problem {
  return new Problem({
    code: "Syntax",
    message: `cannot read a value's JSON text: ${reason}`,
    remedy: 'Send a spec as JSON text, such as {"values": {"port": 8080}}.',
  });
}
