// A value of an INI inventory is a Python literal if it can be read as one, and otherwise text.
import { LIMITS } from "../../../apis/limits.ts";
import type { Value, ValueMap } from "../../../apis/values/value.ts";
import { toText } from "../../../engine/template/index.ts";

const DIGITS = String.raw`\d(?:_?\d)*`;
const EXPONENT = `e[-+]?${DIGITS}`;
const FLOAT = new RegExp(
  `(?:(?:${DIGITS})?\\.${DIGITS}|${DIGITS}\\.)(?:${EXPONENT})?|${DIGITS}${EXPONENT}`,
  "iy",
);
const INTEGER = /0x(?:_?[\da-f])+|0o(?:_?[0-7])+|0b(?:_?[01])+|[1-9](?:_?\d)*|0(?:_?0)*/iy;
const STRING = /([rub]?)(?:("""|''')((?:\\.|[^\\])*?)\2|(["'])((?:\\.|(?!\4)[^\\])*)\4)/iy;
const ESCAPE = /\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|U(000[\da-fA-F]{5})|([0-7]{1,3})|(.))/g;
const ESCAPED = new Map(
  Object.entries({ a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" }),
);
const CONSTANTS = new Map<string, Value>([
  ["True", true],
  ["False", false],
  ["None", null],
]);

class NoLiteral extends Error {}

export function literalOrText(text: string): Value {
  try {
    return new Reader(text).whole();
  } catch (error) {
    if (error instanceof NoLiteral) return text;
    throw error;
  }
}

/** What Python's backslashes stand for. */
export function unescaped(text: string): string {
  return text.replace(ESCAPE, (whole, ...[x, u, long, octal, other]: (string | undefined)[]) => {
    if (other !== undefined) return ESCAPED.get(other) ?? (/["'\\]/.test(other) ? other : whole);
    return String.fromCodePoint(Number.parseInt(octal ?? x ?? u ?? long ?? "", octal ? 8 : 16));
  });
}

class Reader {
  private readonly text: string;
  private offset = 0;
  private depth = 0;

  constructor(text: string) {
    this.text = text;
  }

  whole(): Value {
    const value = this.tuple(/(?:#.*)?$/y);
    if (Array.isArray(value) && /^\s*(?:#|$)/.test(this.text)) throw new NoLiteral();
    return value;
  }

  /** Only a comma makes one. It becomes a list. */
  private tuple(end: RegExp): Value {
    if (this.take(end)) return [];
    const first = this.value();
    if (this.take(end)) return first;
    this.expect(/,/y);
    return [first, ...this.items(end, () => this.value())];
  }

  private items<Item>(end: RegExp, read: () => Item): Item[] {
    const items: Item[] = [];
    while (!this.take(end)) {
      items.push(read());
      if (this.take(end)) break;
      this.expect(/,/y);
    }
    return items;
  }

  private value(): Value {
    const [bracket] = this.take(/[[({]/y) ?? [];
    if (bracket === undefined) return this.scalar();
    if (++this.depth > LIMITS.nestingDepth) throw new NoLiteral();
    const value = bracket === "{" ? this.map() : this.sequence(bracket);
    this.depth -= 1;
    return value;
  }

  private sequence(bracket: string): Value {
    return bracket === "(" ? this.tuple(/\)/y) : this.items(/\]/y, () => this.value());
  }

  private map(): ValueMap {
    const entry = (): [string, Value] => {
      const key = toText(this.scalar());
      this.expect(/:/y);
      return [key, this.value()];
    };
    return new Map(this.items(/\}/y, entry));
  }

  private scalar(): Value {
    const pieces: string[] = [];
    for (let found = this.take(STRING); found; found = this.take(STRING)) {
      const content = found[3] ?? found[5] ?? "";
      pieces.push(found[1]?.toLowerCase() === "r" ? content : unescaped(content));
    }
    if (pieces.length > 0) return pieces.join("");

    const [constant] = this.take(/True|False|None/y) ?? [];
    if (constant !== undefined) return CONSTANTS.get(constant) ?? null;
    const isNegative = this.take(/[-+]/y)?.[0] === "-";
    const float = this.take(FLOAT)?.[0].replaceAll("_", "");
    const number = float ? Number(float) : BigInt(this.expect(INTEGER).replaceAll("_", ""));
    return isNegative ? -number : number;
  }

  private expect(pattern: RegExp): string {
    const found = this.take(pattern);
    if (!found) throw new NoLiteral();
    return found[0];
  }

  private take(pattern: RegExp): RegExpExecArray | undefined {
    while (/[ \t]/.test(this.text.charAt(this.offset))) this.offset += 1;
    pattern.lastIndex = this.offset;
    const found = pattern.exec(this.text) ?? undefined;
    if (found) this.offset = pattern.lastIndex;
    return found;
  }
}
