import { repr, str } from "../python/print.ts";
import { replaceEach } from "../python/text.ts";
import { compilePattern, type Pattern } from "../regex/pattern.ts";
import { groupNumber, substitute } from "../regex/substitution.ts";
import type { Builtins } from "../runtime/builtin.ts";
import { asCount, asItems, asText } from "../runtime/expect.ts";
import { isTruthy, type Item, tuple } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";

export function patternOf(source: Item, ignoreCase: Item, multiline: Item): Pattern {
  const flags = { ignoreCase: isTruthy(ignoreCase), multiline: isTruthy(multiline) };
  return compilePattern(asText(source), flags);
}

function replace(
  value: Item,
  source: Item = "",
  replacement: Item = "",
  ignoreCase: Item = false,
  multiline: Item = false,
  count: Item = 0n,
): string {
  const pattern = patternOf(source, ignoreCase, multiline);
  return substitute(pattern, str(value), asText(replacement), asCount(count) || Infinity);
}

function search(
  value: Item,
  source: Item,
  groups: Item,
  ignoreCase: Item = false,
  multiline: Item = false,
): Item {
  const names = asItems(groups).map((group) => {
    const [, number, name = number] = /^\\(?:(\d+)|g<(\S+)>)/.exec(asText(group)) ?? [];
    if (name !== undefined) return name;
    throw fault(`${repr(group)} names no group`, "Write it like \\1 or \\g<name>.");
  });
  const pattern = patternOf(source, ignoreCase, multiline);
  const match = pattern.search(str(value));
  if (!match) return null;
  if (names.length === 0) return match.text;
  return names.map((name) => match.groups[groupNumber(pattern, name)] ?? null);
}

function findAll(
  value: Item,
  source: Item,
  multiline: Item = false,
  ignoreCase: Item = false,
): Item {
  return Array.from(patternOf(source, ignoreCase, multiline).matches(str(value)), (match) => {
    const groups = match.groups.slice(1).map((group) => group ?? "");
    return groups.length > 1 ? tuple(groups) : (groups[0] ?? match.text);
  });
}

const SPECIALS = new Map([
  ["python", /[()[\]{}?*+\-|^$\\.&~# \t-\r]/g],
  ["posix_basic", /[[\].^$*\\]/g],
]);

function escape(value: Item, dialect: Item = "python"): string {
  const specials = SPECIALS.get(asText(dialect));
  if (!specials) throw fault(`unknown re_type ${repr(dialect)}`, "Use python or posix_basic.");
  return replaceEach(str(value), specials, ([sign]) => `\\${sign}`);
}

export const PATTERN_FILTERS: Builtins = {
  regex_replace: ["value, pattern?, replacement?, ignorecase?, multiline?, count?", replace],
  regex_search: ["value, regex, *groups, ignorecase?, multiline?", search],
  regex_findall: ["value, regex, multiline?, ignorecase?", findAll],
  regex_escape: ["string, re_type?", escape],
};
