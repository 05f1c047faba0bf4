// What a regular expression can ask of one character, or of one place between two.
import { SPACE } from "../python/text.ts";

const UNICODE_CLASSES = { d: "\\p{Nd}", s: SPACE, w: "\\p{L}\\p{N}_" };
const ASCII_CLASSES = { d: "0-9", s: "\\t-\\r ", w: "A-Za-z0-9_" };
const ASCII_SIZE = 128;

export type Range = readonly [first: number, last: number];
/** A range, or the letter of a class such as `\d` or `\W`. */
export type Member = Range | string;

export class CharacterSet {
  /** What an answer beyond ASCII takes, in moves of the matcher. */
  readonly cost: number;
  /** Answers for ASCII: 0 if not yet asked, 1 for no and 2 for yes. */
  private readonly known = new Uint8Array(ASCII_SIZE);
  private readonly test: (codePoint: number) => boolean;

  constructor(test: (codePoint: number) => boolean, cost = 0) {
    this.test = test;
    this.cost = cost;
  }

  has(codePoint: number): boolean {
    if (codePoint >= ASCII_SIZE) return this.test(codePoint);
    return (this.known[codePoint] ||= this.test(codePoint) ? 2 : 1) === 2;
  }
}

export const ANY = new CharacterSet(() => true);
export const ANY_BUT_NEWLINE = new CharacterSet((codePoint) => codePoint !== 0x0a);

function classTest(letter: string, isAscii: boolean): (codePoint: number) => boolean {
  const name = letter.toLowerCase() as keyof typeof ASCII_CLASSES;
  const members = (isAscii ? ASCII_CLASSES : UNICODE_CLASSES)[name];
  const pattern = new RegExp(`[${name === letter ? "" : "^"}${members}]`, "u");
  return (codePoint) => pattern.test(String.fromCodePoint(codePoint));
}

function rangesTest(ranges: Range[], flags: string): (codePoint: number) => boolean {
  const isInside = (codePoint: number): boolean =>
    ranges.some(([first, last]) => first <= codePoint && codePoint <= last);
  if (!flags.includes("i")) return isInside;
  if (flags.includes("a")) {
    return (codePoint) =>
      isInside(codePoint) ||
      (/[a-z]/i.test(String.fromCodePoint(codePoint)) && isInside(codePoint ^ 0x20));
  }
  const spans = ranges.map((range) => range.map((end) => `\\u{${end.toString(16)}}`).join("-"));
  const folded = new RegExp(`[${spans.join("")}]`, "iu");
  // Python also takes the Turkish dotted and dotless letters for cases of "i".
  const cases = [0x49, 0x69, 0x130, 0x131];
  return (codePoint) =>
    cases.includes(codePoint) ? cases.some(isInside) : folded.test(String.fromCodePoint(codePoint));
}

export function setOf(members: Member[], flags: string, isNegated = false): CharacterSet {
  const ranges = members.filter((member) => typeof member !== "string");
  const letters = new Set(members.filter((member) => typeof member === "string"));
  const tests = Array.from(letters, (letter) => classTest(letter, flags.includes("a")));
  tests.push(rangesTest(ranges, flags));
  const has = (codePoint: number): boolean => tests.some((test) => test(codePoint)) !== isNegated;
  return new CharacterSet(has, members.length + 3);
}

export function widthAt(text: string, index: number): number {
  return (text.codePointAt(index) ?? 0) > 0xffff ? 2 : 1;
}

/** The index of the character before `index`, which is -1 at the start. */
export function stepBack(text: string, index: number): number {
  return index - (index > 1 ? widthAt(text, index - 2) : 1);
}

export type Anchor = (text: string, index: number) => boolean;

export const TEXT_START: Anchor = (_, index) => index === 0;
export const TEXT_END: Anchor = (text, index) => index === text.length;
export const LINE_START: Anchor = (text, index) => index === 0 || text[index - 1] === "\n";
export const LINE_END: Anchor = (text, index) => index === text.length || text[index] === "\n";
export const LAST_LINE_END: Anchor = (text, index) =>
  index >= text.length - 1 && LINE_END(text, index);

/** `\b`, or its opposite. Neither holds in empty text. */
export function wordBoundary(flags: string, isWanted: boolean): Anchor {
  const word = setOf(["w"], flags);
  const isWordAt = (text: string, index: number): boolean => word.has(text.codePointAt(index) ?? 0);
  return (text, index) =>
    text !== "" && (isWordAt(text, stepBack(text, index)) !== isWordAt(text, index)) === isWanted;
}
