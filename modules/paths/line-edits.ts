// What a `line` step does to a file's lines.
import { Problem } from "../../apis/problem.ts";
import { compilePattern, expand } from "../../engine/module/index.ts";
import type { Lines } from "./lines.ts";
import {
  matches,
  placeAmong,
  wantEdited,
  type Anchors,
  type EditWish,
  type Test,
} from "./text-edits.ts";

interface Wish extends EditWish, Anchors {
  line: string;
  match: string | undefined;
  containing: string | undefined;
  backrefs: boolean;
  only?: "first" | "last";
  force?: boolean;
}

export const wantLine = wantEdited((lines, wish: Wish, path) => {
  if (wish.state === "absent") lines.remove(lines.find(searchOf(wish) ?? equals(wish.line)));
  else if (wish.backrefs) expandLines(lines, wish, path);
  else if (wish.only) replaceOne(lines, wish);
  else ensureLine(lines, wish);
});

function chosenLine(lines: Lines, wish: Wish): number | undefined {
  const isMatch = searchOf(wish);
  return isMatch && lines.find(isMatch).at(wish.only === "first" ? 0 : -1);
}

function replaceOne(lines: Lines, wish: Wish): void {
  const index = chosenLine(lines, wish) ?? lines.find(equals(wish.line)).at(-1);
  if (index === undefined) return lines.insert(placeAmong(lines, wish), wish.line);
  lines.replace(index, wish.line);
  if (index === lines.length - 1) lines.endLast();
}

function ensureLine(lines: Lines, wish: Wish): void {
  const { line } = wish;
  const isMatch = searchOf(wish);
  if (isMatch) {
    const found = lines.find(isMatch);
    const last = found.at(-1);
    if (last !== undefined && isMatch(line, "")) return lines.replace(last, line);
    // The line does not match its own pattern, so a match left behind would be the next run's.
    const isThere = lines.find(equals(line)).length > 0;
    if (last !== undefined && !isThere) lines.replace(last, line);
    lines.remove(isThere ? found : found.slice(0, -1));
  }
  if (lines.find(equals(line)).length === 0) lines.insert(placeAmong(lines, wish), line);
}

function expandLines(lines: Lines, wish: Wish, path: string): void {
  const { line, match = "", only, force } = wish;
  const chosen = only && chosenLine(lines, wish);
  const expression = compilePattern(match);
  const expanded = (text: string): string => {
    if (!only) return expand(expression, text, line) ?? text;
    return expand(expression, `${text}\n`, line)?.replace(/\n$/, "") ?? text;
  };
  for (const [index, text] of lines.texts().entries()) {
    if (only && index !== chosen) continue;
    if (only && index === lines.length - 1) lines.endLast();
    const result = expanded(text);
    if (result === text) continue;
    const isUnsettled = /[\r\n]/.test(result) || expanded(result) !== result;
    if (result.includes("\0") || (isUnsettled && !force)) {
      throw new Problem({
        code: "Refused",
        message: `line ${index + 1} of ${path} would not settle as one line: each run would change it`,
        remedy: 'Make "match" pass over a line that is done, with a look-ahead such as (?!.*new).',
      });
    }
    lines.replace(index, result);
  }
}

function searchOf({ match, containing, only }: Wish): Test | undefined {
  if (containing !== undefined) return (text) => text.includes(containing);
  return match === undefined ? undefined : matches(match, only !== undefined);
}

function equals(line: string): Test {
  return (text) => text === line;
}
