import { expand, groupOf, matchesOf, patternOf } from "../python/matching.ts";
import { repr, str } from "../python/print.ts";
import { spendOnText } from "../runtime/budget.ts";
import type { Builtins } from "../runtime/builtin.ts";
import { asCount, asItems, asText } from "../runtime/expect.ts";
import { type Item, tuple } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";

function replace(
  value: Item,
  pattern: Item = "",
  replacement: Item = "",
  ignoreCase: Item = false,
  multiline: Item = false,
  count: Item = 0n,
): string {
  const text = str(value);
  let left = asCount(count) || Infinity;
  let result = "";
  let end = 0;
  for (const match of matchesOf(patternOf(asText(pattern), ignoreCase, multiline), text)) {
    if (left-- <= 0) break;
    const expanded = expand(asText(replacement), match);
    spendOnText(expanded.length);
    result += text.slice(end, match.index) + expanded;
    end = match.index + match[0].length;
  }
  return result + text.slice(end);
}

function search(
  value: Item,
  pattern: Item,
  groups: Item,
  ignoreCase: Item = false,
  multiline: Item = false,
): Item {
  const names = asItems(groups).map((group) => {
    const [, number, name = number] = /^\\(?:(\d+)|g<(\w+)>)/.exec(asText(group)) ?? [];
    if (name !== undefined) return name;
    throw fault(`${repr(group)} names no group`, "Write it like \\1 or \\g<name>.");
  });
  const match = patternOf(asText(pattern), ignoreCase, multiline).exec(str(value));
  if (!match) return null;
  return names.length === 0 ? match[0] : names.map((name) => groupOf(match, name));
}

function findAll(
  value: Item,
  pattern: Item,
  multiline: Item = false,
  ignoreCase: Item = false,
): Item {
  const matches = matchesOf(patternOf(asText(pattern), ignoreCase, multiline), str(value));
  return Array.from(matches, (match) => {
    const groups = match.slice(1).map((group: string | undefined) => group ?? "");
    return groups.length > 1 ? tuple(groups) : (groups[0] ?? match[0]);
  });
}

const SPECIALS = new Map([
  ["python", /[()[\]{}?*+\-|^$\\.&~# \t-\r]/g],
  ["posix_basic", /[[\].^$*\\]/g],
]);

function escape(value: Item, dialect: Item = "python"): string {
  const specials = SPECIALS.get(asText(dialect));
  if (!specials) throw fault(`unknown re_type ${repr(dialect)}`, "Use python or posix_basic.");
  return str(value).replace(specials, "\\$&");
}

export const PATTERN_FILTERS: Builtins = {
  regex_replace: ["value, pattern?, replacement?, ignorecase?, multiline?, count?", replace],
  regex_search: ["value, regex, *groups, ignorecase?, multiline?", search],
  regex_findall: ["value, regex, multiline?, ignorecase?", findAll],
  regex_escape: ["string, re_type?", escape],
};
