import { parsedText, type Schema } from "../../apis/schema/fields.ts";

/** Exact bits, or symbolic edits to the bits that are there. */
export type Mode = number | Edit[];

interface Edit {
  operator: string;
  /** The bits of the classes that it speaks of. */
  who: number;
  letters: string;
}

const OCTAL = /^(?:0o|0)?([0-7]{1,4})$/;
const CLAUSE = /^([ugoa]*)((?:[-+=](?:[ugo]|[rwxXst]*))+)$/;
const CLASSES: Record<string, number> = { u: 0o4700, g: 0o2070, o: 0o1007, a: 0o7777 };
/** In `g=u`, a class stands for the permissions that it has. */
const SHIFTS: Record<string, number | undefined> = { u: 6, g: 3, o: 0 };
const LETTERS: Record<string, number> = { r: 0o444, w: 0o222, x: 0o111, s: 0o6000, t: 0o1000 };

/** A number is read from its digits as they were typed, so it is never decimal. */
export function mode(): Schema<Mode> {
  return parsedText("a mode", 'Write it in octal, like "0644", or like "u=rw,go=r".', parseMode);
}

export function parseMode(text: string): Mode | undefined {
  const digits = OCTAL.exec(text)?.[1];
  if (digits !== undefined) return parseInt(digits, 8);

  const edits: Edit[] = [];
  for (const clause of text.split(",")) {
    const [, classes, operations] = CLAUSE.exec(clause) ?? [];
    if (classes === undefined || operations === undefined) return undefined;
    const who = bitsOf(classes || "a", CLASSES);
    for (const operation of operations.split(/(?=[-+=])/)) {
      edits.push({ operator: operation.charAt(0), who, letters: operation.slice(1) });
    }
  }
  return edits;
}

export function applyMode(wanted: Mode, current: number, isDirectory: boolean): number {
  if (typeof wanted === "number") return wanted;
  return wanted.reduce((bits, { operator, who, letters }) => {
    const isSearchable = isDirectory || (bits & 0o111) !== 0;
    const shift = SHIFTS[letters];
    const spelt = bitsOf(isSearchable ? letters.replaceAll("X", "x") : letters, LETTERS);
    const named = who & (shift === undefined ? spelt : ((bits >> shift) & 0o7) * 0o111);
    if (operator === "-") return bits & ~named;
    return (operator === "=" ? bits & ~who : bits) | named;
  }, current);
}

/** The mode of a file that was brought here. A program stays one for whoever may read it. */
export function applyFileMode(wanted: Mode | undefined, own: number): number {
  const bits = applyMode(wanted ?? own, own, false);
  return typeof wanted === "number" && own & 0o100 ? executable(bits) : bits;
}

export function executable(bits: number): number {
  return bits | ((bits & 0o444) >> 2);
}

function bitsOf(letters: string, meanings: Record<string, number>): number {
  return Array.from(letters).reduce((bits, letter) => bits | (meanings[letter] ?? 0), 0);
}

export function formatMode(bits: number): string {
  return bits.toString(8).padStart(4, "0");
}
