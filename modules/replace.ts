import { Problem } from "../apis/problem.ts";
import { compilePattern, defineResource, pattern } from "../engine/module/index.ts";
import { printable, substitute } from "../engine/module/index.ts";
import { FILE_PARAMETERS } from "./paths/editing.ts";
import { PATH } from "./paths/kind.ts";
import { ON_ATTRIBUTES, ON_LINKS, ON_TEXT, ON_WRITING } from "./paths/notes.ts";
import { claimEdit, filled, reachOfEdit, wantEdited, type EditWish } from "./paths/text-edits.ts";

interface Wish extends EditWish {
  match: string;
  replacement: string;
}

export const replace = defineResource({
  name: "replace",
  summary: "Replaces every match of a regular expression in a file.",
  example: String.raw`
    - replace: { path: /etc/web/web.conf, match: 'old\.example\.com', with: new.example.com }
    - replace: { path: /etc/fstab, match: '^([^#\n].*\sswap\s.*)$', with: '# \1' }
  `,
  notes: [
    "A match may span lines. `^` and `$` match at each line, and every line is seen to end " +
      "in `\\n`, also in a file with CRLF.",
    "A replacement that the next run would change again, such as `a` with `aa`, is refused, " +
      "and the file is left as it was. With `state: absent`, the matches are removed.",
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
  },
  syntax: { match: "path", validate: "words" },
  needs: [{ anyOf: ["with"], state: "present" }],
  reach: reachOfEdit,

  claims(spec, host) {
    const { match } = spec;
    const replacement = spec.state === "present" ? (spec.with ?? "") : "";
    return claimEdit(spec, host, `replace ${match}`, { match, replacement });
  },

  want: wantEdited((lines, { match, replacement }: Wish, path) => {
    const edit = (text: string): string =>
      substitute(compilePattern(match, { multiline: true }), text, replacement);
    lines.rewrite((text) => {
      const edited = edit(text);
      if (edited.includes("\0")) throw makesBinary(path);
      if (edited !== text && edit(edited) !== edited) throw unsettled(path);
      return edited;
    });
  }),
});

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
