// Python's view of text: code points, and its own idea of space and of lines.
import { joinText, spend, spendOnText } from "../runtime/budget.ts";

export const SPACE = String.raw`\t-\r\x1c-\x20\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000`;
const IS_SPACE = new RegExp(`[${SPACE}]`);
const BREAKS = String.raw`\n-\r\x1c-\x1e\x85\u2028\u2029`;
const LINE = new RegExp(`([^${BREAKS}]*)(?:\\r\\n|[${BREAKS}])|([^${BREAKS}]+)`, "g");
const SURROGATE = /[\ud800-\udfff]/;

/** Something to index by code point: the text itself where that is the same. */
export function charactersOf(text: string): string | string[] {
  spendOnText(text.length);
  return SURROGATE.test(text) ? Array.from(text) : text;
}

export function lengthOf(text: string): number {
  return charactersOf(text).length;
}

export function escapePattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
}

function isStripped(character: string, characters: string | undefined): boolean {
  return characters === undefined ? IS_SPACE.test(character) : characters.includes(character);
}

export function stripStart(text: string, characters?: string): string {
  let start = 0;
  for (const character of text) {
    if (!isStripped(character, characters)) break;
    start += character.length;
  }
  return text.slice(start);
}

export function stripEnd(text: string, characters?: string): string {
  let end = text.length;
  while (end > 0) {
    const width = (text.codePointAt(end - 2) ?? 0) > 0xffff ? 2 : 1;
    if (!isStripped(text.slice(end - width, end), characters)) break;
    end -= width;
  }
  return text.slice(0, end);
}

export function strip(text: string, characters?: string): string {
  return stripEnd(stripStart(text, characters), characters);
}

export function splitLines(text: string, keepEnds = false): string[] {
  return Array.from(text.matchAll(LINE), ([whole, line]) => {
    spend(1);
    return keepEnds ? whole : (line ?? whole);
  });
}

/** A negative `limit` is none. */
export function split(text: string, separator: string | undefined, limit: number): string[] {
  const parts: string[] = [];
  const pattern = new RegExp(
    separator === undefined ? `[${SPACE}]+` : escapePattern(separator),
    "g",
  );
  const source = separator === undefined ? stripStart(text) : text;
  let start = 0;
  for (const match of source.matchAll(pattern)) {
    if (parts.length === limit) break;
    spend(1);
    parts.push(source.slice(start, match.index));
    start = match.index + match[0].length;
  }
  if (separator !== undefined || start < source.length) parts.push(source.slice(start));
  return parts;
}

export function replace(text: string, old: string, replacement: string, limit: number): string {
  if (old !== "") return joinText(split(text, old, limit), replacement);
  spend(text.length);
  const parts = ["", ...Array.from(text), ""];
  if (limit < 0) return joinText(parts, replacement);
  return joinText(parts.slice(0, limit + 1), replacement) + parts.slice(limit + 1).join("");
}

export function reverse(text: string): string {
  spend(text.length);
  return Array.from(text).reverse().join("");
}

export function repeat(text: string, count: number): string {
  if (count <= 0 || text === "") return "";
  spendOnText(text.length * count);
  return text.repeat(count);
}

export function capitalize(text: string): string {
  const [first = ""] = text;
  const [initial = "", ...expansion] = first.toUpperCase();
  return initial + (expansion.join("") + text.slice(first.length)).toLowerCase();
}

export function center(text: string, width: number, fill: string): string {
  const margin = width - lengthOf(text);
  // Where the margin is odd, Python's choice of side depends on the width.
  const left = Math.floor(margin / 2) + (margin & width & 1);
  return margin <= 0 ? text : repeat(fill, left) + text + repeat(fill, margin - left);
}

/** Orders by code point, where JavaScript orders by UTF-16 unit. */
export function compareText(a: string, b: string): number {
  let index = 0;
  while (index < a.length && a[index] === b[index]) index++;
  spendOnText(index);
  return (a.codePointAt(index) ?? -1) - (b.codePointAt(index) ?? -1);
}
