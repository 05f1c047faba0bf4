// Python's view of text: code points, and its own idea of space and of lines.
import { joinText, spend, spendOnItems, spendOnText } from "../runtime/budget.ts";

export const SPACE = String.raw`\t-\r\x1c-\x20\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000`;
const IS_SPACE = new RegExp(`[${SPACE}]`);
export const WORD = new RegExp(`[^${SPACE}]+`, "g");
const BREAKS = String.raw`\n-\r\x1c-\x1e\x85\u2028\u2029`;
const LINE = new RegExp(`([^${BREAKS}]*)(?:\\r\\n|[${BREAKS}])|([^${BREAKS}]+)`, "g");
const SHORT_PART = 16;
const SURROGATE = /[\ud800-\udfff]/;

/** Something to index by code point: the text itself where that is the same. */
export function charactersOf(text: string): string | string[] {
  spendOnText(text.length);
  if (!SURROGATE.test(text)) return text;
  spendOnItems(text.length);
  return Array.from(text);
}

export function lengthOf(text: string): number {
  return charactersOf(text).length;
}

export function escapePattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
}

/** Like `text.replace`, but pays for each match before it looks for the next. */
export function replaceEach(
  text: string,
  pattern: RegExp,
  replacement: (match: RegExpExecArray) => string,
): string {
  let result = "";
  let end = 0;
  for (const match of text.matchAll(pattern)) {
    spend(2);
    const added = replacement(match);
    spendOnText(added.length);
    result += text.slice(end, match.index) + added;
    end = match.index + match[0].length;
  }
  return result + text.slice(end);
}

/** V8's own search may compare all of a long `part` at every place, so that is paid for. */
export function indexIn(text: string, part: string, from = 0): number {
  const head = part.slice(0, SHORT_PART);
  for (let at = text.indexOf(head, from); at >= 0; at = text.indexOf(head, at + 1)) {
    spend(part.length / SHORT_PART);
    if (text.startsWith(part, at)) return at;
  }
  return -1;
}

export function lastIndexIn(text: string, part: string): number {
  const index = indexIn(reverse(text), reverse(part));
  return index < 0 ? -1 : text.length - index - part.length;
}

function isStripped(character: string, characters: string | undefined): boolean {
  spendOnText(8 + (characters?.length ?? 0));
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

/** A negative `limit` is none. Without a separator, runs of space divide and none is at the ends. */
export function split(text: string, separator: string | undefined, limit: number): string[] {
  const parts: string[] = [];
  if (separator === undefined) {
    for (const { 0: word, index } of text.matchAll(WORD)) {
      spend(1);
      if (parts.length === limit) return [...parts, text.slice(index)];
      parts.push(word);
    }
    return parts;
  }

  let start = 0;
  for (let at = indexIn(text, separator); at >= 0; at = indexIn(text, separator, start)) {
    if (parts.length === limit) break;
    spend(1);
    parts.push(text.slice(start, at));
    start = at + separator.length;
  }
  return [...parts, text.slice(start)];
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

/** Title case is upper case, but for letters that stand for two. */
function titleCase(character: string): string {
  const isDigraph = /[\u01c4-\u01cc\u01f1-\u01f3]/.test(character);
  if (isDigraph) return String.fromCharCode(character.toUpperCase().charCodeAt(0) + 1);
  const [initial = "", ...rest] = character.toUpperCase();
  return initial + rest.join("").toLowerCase();
}

export function capitalize(text: string): string {
  const [first = ""] = text;
  // The whole is lowered, because a sigma's form depends on what comes before it.
  return titleCase(first) + text.toLowerCase().slice(first.toLowerCase().length);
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
