// Python's `re.finditer` and the replacement text of `re.sub`.
import { spend, spendOnText } from "../runtime/budget.ts";
import { isTruthy, type Item } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";
import { unescape } from "../syntax/string-literal.ts";
import { compilePattern } from "./regex.ts";
import { lengthOf } from "./text.ts";

export function patternOf(pattern: string, ignoreCase: Item, multiline: Item): RegExp {
  const flags = { ignoreCase: isTruthy(ignoreCase), multiline: isTruthy(multiline) };
  return compilePattern(pattern, flags);
}

export function* matchesOf(pattern: RegExp, text: string): Generator<RegExpExecArray> {
  const search = new RegExp(pattern, `${pattern.flags}g`);
  // Only a choice or a lazy quantifier can prefer an empty match to a longer one.
  const mayPreferEmpty = /\||[*+?}]\?/.test(pattern.source);
  for (let match = search.exec(text); match; match = search.exec(text)) {
    spend(1);
    yield match;
    if (match[0] !== "") continue;

    // After an empty match Python looks for a longer one at the same place.
    const longer = mayPreferEmpty ? nonEmptyMatchAt(pattern, text, match.index) : null;
    if (longer) yield longer;
    search.lastIndex +=
      longer?.[0].length ?? ((text.codePointAt(match.index) ?? 0) > 0xffff ? 2 : 1);
  }
}

function nonEmptyMatchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  spend(100);
  const before = lengthOf(text.slice(0, index));
  const sticky = new RegExp(`(?:${pattern.source})(?<!^[^]{${before}})`, `${pattern.flags}y`);
  sticky.lastIndex = index;
  return sticky.exec(text);
}

/** Null for a group that took no part in the match. */
export function groupOf(match: RegExpExecArray, name: string): string | null {
  const isNumber = /^\d+$/.test(name);
  if (isNumber ? Number(name) >= match.length : !Object.hasOwn(match.groups ?? {}, name)) {
    throw fault(
      `the pattern has no group ${name}`,
      "Groups are numbered from 1, by their opening bracket.",
    );
  }
  return (isNumber ? match[Number(name)] : match.groups?.[name]) ?? null;
}

const REPLACEMENT_ESCAPE = /\\(?:g<(\w+)>|0[0-7]{0,2}|[0-7]{3}|(\d\d?)|[^]?)/g;

/** Fills in `\1` and `\g<name>`. */
export function expand(replacement: string, match: RegExpExecArray): string {
  return replacement.replace(REPLACEMENT_ESCAPE, (whole, name?: string, number?: string) => {
    const group = name ?? number;
    if (group !== undefined) {
      const text = groupOf(match, group) ?? "";
      spendOnText(text.length);
      return text;
    }
    if (/^\\[0-7abfnrtv\\]/.test(whole)) return unescape(whole) ?? whole;
    if (/^\\[^a-z]/i.test(whole)) return whole;
    throw fault(`bad escape ${whole} in a replacement`, "Write a backslash twice for itself.");
  });
}
