import { entities } from "../libraries.cjs";
import { escapeHtml } from "../python/markup.ts";
import { repr, str } from "../python/print.ts";
import { lengthOf, replaceEach, split, WORD } from "../python/text.ts";
import { compilePattern } from "../regex/pattern.ts";
import { substitute } from "../regex/substitution.ts";
import { joinText, spendOnText } from "../runtime/budget.ts";
import type { Builtin, Builtins } from "../runtime/builtin.ts";
import { asCount, asDict, asItems, asText } from "../runtime/expect.ts";
import { isTruthy, type Item, Markup, Undefined } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";

function stripTags(item: Item): string {
  const uncommented = substitute(compilePattern("(?s)<!--.*?-->"), str(item), "");
  const text = substitute(compilePattern("<[^>]*+>"), uncommented, "");
  return entities().decodeHTML(split(text, undefined, -1).join(" "));
}

function attributes(map: Item, startsWithSpace: Item = true): string {
  const parts = [...asDict(map)]
    .filter(([, value]) => value !== null && !(value instanceof Undefined))
    .map(([name, value]) => {
      if (!/[\t-\r />=]/.test(name)) return `${escapeHtml(name).text}="${escapeHtml(value).text}"`;
      throw fault(`${repr(name)} cannot name an attribute`, 'Remove any space, "/", ">" or "=".');
    });
  return (parts.length > 0 && isTruthy(startsWithSpace) ? " " : "") + joinText(parts, " ");
}

const HOSTS = [
  String.raw`(?:https?://|www\.)(?:[\w%-]+\.)*(?:[a-z]{2,63}|xn--[\w%]{2,59})`,
  String.raw`(?:[\w%-]{2,63}\.)+(?:com|edu|gov|info|int|mil|net|org)`,
  String.raw`https?://(?:\d{1,3}\.){3}\d{1,3}`,
  String.raw`https?://\[(?:[\da-f]{0,4}:){2}(?:[\da-f]{0,4}:?){1,6}\]`,
];
const WEB_ADDRESS = String.raw`(?i)(?:${HOSTS.join("|")})(?::\d{1,5})?(?:[/?#].*)?`;
const MAIL_ADDRESS = String.raw`.+@\w[\w.-]*\.\w+`;
const PUNCTUATED = String.raw`((?:\(|&lt;|<)*+)(.*?)((?:[).,>]|&gt;)*)`;
const BRACKETS = [
  ["(", ")"],
  ["<", ">"],
  ["&lt;", "&gt;"],
] as const;

function isWhole(pattern: string, text: string): boolean {
  return compilePattern(pattern).fullMatch(text) !== null;
}

/** Takes the punctuation off a word, but for the brackets that close some inside it. */
function unpunctuated(word: string): [before: string, core: string, after: string] {
  const groups = compilePattern(PUNCTUATED).fullMatch(word)?.groups ?? [];
  const before = groups[1] ?? "";
  let end = before.length + (groups[2]?.length ?? 0);
  for (const [open, close] of BRACKETS) {
    const count = (sign: string): number => split(word.slice(before.length, end), sign, -1).length;
    let wanted = count(open) > count(close) ? count(open) - 1 : 0;
    while (wanted-- > 0 && word.includes(close, end)) end = word.indexOf(close, end) + close.length;
  }
  return [before, word.slice(before.length, end), word.slice(end)];
}

function linkUp(
  item: Item,
  limit: Item = null,
  noFollow: Item = false,
  target: Item = null,
  rel: Item = null,
  extraSchemes: Item = null,
): string {
  const relations = `${asText(rel ?? "")} noopener ${isTruthy(noFollow) ? "nofollow" : ""}`;
  const extra = attributes(
    new Map([
      ["rel", [...new Set(split(relations, undefined, -1))].sort().join(" ")],
      ["target", isTruthy(target) ? target : null],
    ]),
  );
  const schemes = asItems(extraSchemes ?? []).map(asText);
  const room = limit === null ? Infinity : asCount(limit);

  function link(text: string): string {
    if (isWhole(WEB_ADDRESS, text)) {
      const label = lengthOf(text) > room ? `${Array.from(text).slice(0, room).join("")}...` : text;
      return `<a href="${/^https?:\/\//.test(text) ? "" : "https://"}${text}"${extra}>${label}</a>`;
    }
    const mailbox = text.replace(/^mailto:/, "");
    const mayBeMail = mailbox !== text || !/^www\.|:/.test(text);
    if (mayBeMail && isWhole(MAIL_ADDRESS, mailbox)) {
      return `<a href="mailto:${mailbox}">${mailbox}</a>`;
    }
    spendOnText(schemes.length * text.length);
    const isListed = schemes.some((scheme) => text !== scheme && text.startsWith(scheme));
    return isListed ? `<a href="${text}"${extra}>${text}</a>` : text;
  }

  return replaceEach(escapeHtml(item).text, WORD, ([word]) => {
    const [before, core, after] = unpunctuated(word);
    return before + link(core) + after;
  });
}

const ESCAPE: Builtin = ["s", escapeHtml];

export const HTML_FILTERS: Builtins = {
  escape: ESCAPE,
  e: ESCAPE,
  forceescape: ["value", (value) => escapeHtml(str(value))],
  safe: ["value", (value) => new Markup(str(value))],
  striptags: ["value", stripTags],
  xmlattr: ["d, autospace?", attributes],
  urlize: ["value, trim_url_limit?, nofollow?, target?, rel?, extra_schemes?", linkUp],
};
