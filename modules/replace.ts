import { Problem } from "../apis/problem.ts";
import { compilePattern, defineResource, pattern } from "../engine/module/index.ts";
import { printable, substitute } from "../engine/module/index.ts";
import { FILE_PARAMETERS } from "./paths/editing.ts";
import { PATH } from "./paths/kind.ts";
import { ON_ATTRIBUTES, ON_LINKS, ON_TEXT, ON_WRITING } from "./paths/notes.ts";
import { claimEdit, filled, FORCE, reachOfEdit } from "./paths/text-edits.ts";
import { wantEdited, type EditWish } from "./paths/text-edits.ts";

interface Wish extends EditWish {
  match: string;
  replacement: string;
  after?: string;
  before?: string;
  force?: boolean;
}

const want = wantEdited((lines, wish: Wish, path) => {
  const expression = compilePattern(wish.match, { multiline: true });
  const edit = (text: string): string => {
    const [start, end] = stretchOf(text, wish) ?? [];
    if (start === undefined) return text;
    const edited = substitute(expression, text.slice(start, end), wish.replacement);
    return text.slice(0, start) + edited + text.slice(end);
  };
  lines.rewrite((text) => {
    const edited = edit(text);
    if (edited.includes("\0")) throw makesBinary(path);
    if (!wish.force && edited !== text && edit(edited) !== edited) throw unsettled(path);
    return edited;
  });
});

export const replace = defineResource({
  name: "replace",
  summary: "Replaces every match of a regular expression in a file.",
  example: String.raw`
    - replace: { path: /etc/web/web.conf, match: 'old\.example\.com', with: new.example.com }
    - replace: { path: /etc/fstab, match: '^([^#\n].*\sswap\s.*)$', with: '# \1' }
  `,
  notes: [
    "A match may span lines. `^` and `$` match at each line, and every line is seen to end " +
      "in `\\n`, also in a file with CRLF. In `after` and `before`, `.` matches a newline too, and `^` and " +
      "`$` only at the file's ends. If one of them is not found, nothing is replaced.",
    "A replacement that the next run would change again, such as `a` with `aa`, is refused, " +
      "and the file is left as it was, unless `force` is given. With `state: absent`, the matches are removed.",
    ON_TEXT,
    ON_ATTRIBUTES,
    ON_WRITING,
    ON_LINKS,
  ],
  kind: PATH,
  subject: ["path"],
  parameters: {
    ...FILE_PARAMETERS,
    match: filled(pattern()).describe("A regular expression for the text to replace."),
    with: printable()
      .optional()
      .describe("What takes its place. `\\1` and `\\g<name>` stand for its groups."),
    after: pattern().optional().describe("Only after the first match of this."),
    before: pattern()
      .optional()
      .describe("Only before this: its next match after `after`, or else its last."),
    force: FORCE,
  },
  syntax: { match: "path", validate: "words" },
  needs: [{ anyOf: ["with"], state: "present" }],
  reach: reachOfEdit,
  isSelfContained: () => true,

  claims(spec, host) {
    const { match, after, before, force } = spec;
    const replacement = spec.state === "present" ? (spec.with ?? "") : "";
    const details = {
      ...{ match, replacement },
      ...(after && { after }),
      ...(before && { before }),
      ...(force && { force }),
    };
    return claimEdit(spec, host, `replace ${match}`, details, force ? want : undefined);
  },

  want,
});

/** Where in the text it may replace. */
function stretchOf(text: string, { after, before }: Wish): [number, number] | undefined {
  const flags = { dotAll: true };
  const start = after === undefined ? 0 : compilePattern(after, flags).search(text)?.end;
  if (start === undefined) return undefined;
  if (before === undefined) return [start, text.length];

  const matches = [...compilePattern(before, flags).matches(text)];
  const closing = after === undefined ? matches.at(-1) : matches.find((it) => it.start >= start);
  return closing && [start, closing.start];
}

function unsettled(path: string): Problem {
  return new Problem({
    code: "Refused",
    message: `this replacement matches its own result, so the next run would change ${path} again`,
    remedy: 'Make "match" pass over text that is done, with ^, $ or a look-ahead such as (?!new).',
  });
}

function makesBinary(path: string): Problem {
  return new Problem({
    code: "Refused",
    message: `this replacement would put a NUL character into ${path}`,
    remedy: "For the whole match, write \\g<0> and not \\0.",
  });
}
