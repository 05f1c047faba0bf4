// A Secret's value is never a template. So an encrypted template is split: its text and its literals
// become secrets, and only Jinja's own structure stays in the open.
import { unescaped } from "../inventory/python-literal.ts";

const STRING = String.raw`"(?:[^"\\]|\\[^])*"|'(?:[^'\\]|\\[^])*'`;
const RAW = String.raw`\{%[-+]?\s*raw\s*[-+]?%\}([^]*?)\{%[-+]?\s*endraw\s*[-+]?%\}`;
const TAG = String.raw`\{\{(?:${STRING}|[^"'])*?\}\}|\{%(?:${STRING}|[^"'])*?%\}`;
const COMMENT = String.raw`\{#([-+]?)[^]*?([-+]?)#\}`;
const MARKUP = new RegExp(`^#jinja2:.*|${RAW}|${COMMENT}|${TAG}`, "g");
const LITERAL = new RegExp(String.raw`${STRING}|(?<![\w.])\d{4,}(?![\w.])`, "g");
/** A literal after these names a key, a file, a filter or the like, which the import has to see. */
const NAMING =
  /(?:[\w\])]\[|\b(?:lookup|query|q|map|(?:select|reject)(?:attr)?|(?:password_)?hash)\(|\(["'][\w.]*(?:file|template|vars)["'],|\battribute\s*=|\b(?:include|import|extends|from))\s*$/;
const LONGEST_NAMING = 40;

/** `hide` takes a secret, and gives the expression that reads it. */
export function skeletonOf(
  template: string,
  hide: (text: string) => string,
  { isFile }: { isFile: boolean },
): string {
  // The spaces at its ends stay outside, where Jinja's rules about them still apply.
  const hideText = (text: string): string => {
    const core = text.trim();
    if (!isTelling(core) && !core.includes("{")) return text;
    const start = text.indexOf(core);
    return `${text.slice(0, start)}{{ ${hide(core)} }}${text.slice(start + core.length)}`;
  };
  const hideLiterals = (tag: string): string =>
    tag.replace(LITERAL, (literal: string, offset: number) => {
      const lead = tag.slice(Math.max(0, offset - LONGEST_NAMING), offset);
      if (!isTelling(literal) || NAMING.test(lead)) return literal;
      if (/^\d/.test(literal)) return `(${hide(literal)} | int)`;
      // Between the braces of a variable's value, Ansible takes a backslash for itself.
      const content = literal.slice(1, -1);
      return hide(isFile || tag.startsWith("{%") ? unescaped(content) : content);
    });

  let [skeleton, end] = ["", 0];
  for (const { 0: markup, 1: raw, 2: opening, 3: closing, index } of template.matchAll(MARKUP)) {
    skeleton += hideText(template.slice(end, index));
    if (raw !== undefined) skeleton += hideRaw(markup, raw, hideText);
    else if (opening !== undefined) skeleton += `{#${opening} ${closing}#}`;
    else skeleton += markup.startsWith("#") ? markup : hideLiterals(markup);
    end = index + markup.length;
  }
  return skeleton + hideText(template.slice(end));
}

/** The tags stay for their effect on spaces, with nothing between them. */
function hideRaw(markup: string, raw: string, hideText: (text: string) => string): string {
  const start = markup.indexOf("%}") + 2;
  const [opening, closing] = [markup.slice(0, start), markup.slice(start + raw.length)];
  const hidden = hideText(opening.endsWith("-%}") ? raw.trimStart() : raw);
  return `${opening.replace(/[-+]?%\}$/, "%}")}{% endraw +%}${hidden}${closing.replace(/^\{%(-?)/, "{%$1 raw %}{%")}`;
}

function isTelling(text: string): boolean {
  return /[\p{L}\p{N}]/u.test(text) || text.length > 8;
}
