// Python's `re.sub`.
import { spend, spendOnText } from "../runtime/budget.ts";
import { fault } from "../runtime/problems.ts";
import { unescape } from "../syntax/string-literal.ts";
import type { Pattern } from "./pattern.ts";

const PIECE = /[^\\]+|\\(?:g<([^>]+)>|0[0-7]{0,2}|[0-7]{3}|(\d\d?)|[^]?)/g;

/** The number of the group that `name` names or numbers. */
export function groupNumber(pattern: Pattern, name: string): number {
  const group = /^\d+$/.test(name) ? Number(name) : pattern.groupNames.get(name);
  if (group !== undefined && group <= pattern.groupCount) return group;
  throw fault(
    `the pattern has no group ${name}`,
    "Groups are numbered from 1, by their opening bracket.",
  );
}

/** Text, and the numbers of the groups that `\1` and `\g<name>` stand for. */
function readReplacement(pattern: Pattern, replacement: string): (string | number)[] {
  return Array.from(replacement.matchAll(PIECE), ([whole, name, number]) => {
    const group = name ?? number;
    if (group !== undefined) return groupNumber(pattern, group);
    if (/^\\[0-3abfnrtv\\]/.test(whole)) return unescape(whole) ?? whole;
    if (!/^\\([a-z\d]|$)/i.test(whole)) return whole;
    throw fault(`bad escape ${whole} in a replacement`, "Write a backslash twice for itself.");
  });
}

export function substitute(
  pattern: Pattern,
  text: string,
  replacement: string,
  limit = Infinity,
): string {
  const pieces = readReplacement(pattern, replacement);
  let left = limit;
  let result = "";
  let end = 0;
  for (const match of pattern.matches(text)) {
    if (left-- <= 0) break;
    spend(pieces.length);
    result += text.slice(end, match.start);
    for (const piece of pieces) {
      const added = typeof piece === "string" ? piece : (match.groups[piece] ?? "");
      spendOnText(added.length);
      result += added;
    }
    end = match.end;
  }
  return result + text.slice(end);
}

/** The replacement for the first match alone, as Python's `Match.expand` gives it. */
export function expand(pattern: Pattern, text: string, replacement: string): string | undefined {
  const groups = pattern.search(text)?.groups;
  if (!groups) return undefined;
  const pieces = readReplacement(pattern, replacement);
  return pieces.map((it) => (typeof it === "string" ? it : (groups[it] ?? ""))).join("");
}
