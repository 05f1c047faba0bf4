// Python's `pprint.pformat`.
import { joinText } from "../runtime/budget.ts";
import { asDict } from "../runtime/expect.ts";
import { bare, isMapping, type Item, Markup, Tuple } from "../runtime/item.ts";
import { repr } from "./print.ts";
import { compareText, lengthOf, repeat, SPACE, splitLines } from "./text.ts";

const WIDTH = 80;
const WORD = new RegExp(`[^${SPACE}]+[${SPACE}]*|[${SPACE}]+`, "g");

function sortedEntries(map: Item): [string, Item][] {
  return [...asDict(map)].sort(([a], [b]) => compareText(a, b));
}

function bracketsOf(list: Item[]): [open: string, close: string] {
  if (!(list instanceof Tuple)) return ["[", "]"];
  return ["(", list.length === 1 ? ",)" : ")"];
}

function isPlainList(item: Item): item is Item[] {
  return Array.isArray(item) && !(item instanceof Tuple && item.fields);
}

function onOneLine(item: Item): string {
  if (isMapping(item)) {
    const entries = sortedEntries(item).map(([key, value]) => `${repr(key)}: ${onOneLine(value)}`);
    return `{${joinText(entries, ", ")}}`;
  }
  if (!isPlainList(item)) return repr(item);
  const [open, close] = bracketsOf(item);
  return open + joinText(item.map(onOneLine), ", ") + close;
}

function stacked(parts: string[], separator: string, column: number): string {
  return joinText(parts, `${separator}\n${repeat(" ", column)}`);
}

/** Literals that each fit a line, broken after a newline or between words. */
function literalsOf(text: string, room: number, closers: number): string[] {
  const lines = splitLines(text, true);
  return lines.flatMap((line, row) => {
    const words = line.match(WORD) ?? [];
    const pieces: string[] = [];
    words.forEach((word, index) => {
      const isLast = row === lines.length - 1 && index === words.length - 1;
      const longer = (pieces.at(-1) ?? "") + word;
      const fits = index > 0 && lengthOf(repr(longer)) <= room - (isLast ? closers : 0);
      if (fits) pieces[pieces.length - 1] = longer;
      else pieces.push(word);
    });
    return pieces.map(repr);
  });
}

/** The item starts at `column`, and `closers` characters follow it on its last line. */
function layOut(item: Item, column: number, closers: number): string {
  const line = onOneLine(item);
  if (column + lengthOf(line) + closers <= WIDTH) return line;

  const inner = column + 1;
  if (isMapping(item)) {
    const entries = sortedEntries(item).map(([key, value], index, { length }) => {
      const label = `${repr(key)}: `;
      return label + layOut(value, inner + lengthOf(label), index === length - 1 ? closers + 1 : 1);
    });
    return `{${stacked(entries, ",", inner)}}`;
  }
  if (isPlainList(item)) {
    const [open, close] = bracketsOf(item);
    const parts = item.map((part, index) =>
      layOut(part, inner, index === item.length - 1 ? closers + close.length : 1),
    );
    return open + stacked(parts, ",", inner) + close;
  }

  const text = bare(item);
  if (typeof text !== "string" || text === "" || item instanceof Markup) return line;
  if (column > 0) return stacked(literalsOf(text, WIDTH - column, closers), "", column);
  const literals = literalsOf(text, WIDTH - 1, 1);
  return literals.length === 1 ? line : `(${stacked(literals, "", 1)})`;
}

export function prettyPrint(item: Item): string {
  return layOut(item, 0, 0);
}
