import { Problem } from "../apis/problem.ts";
import { flag, oneOf } from "../apis/schema/fields.ts";
import { defineResource, pattern } from "../engine/module/index.ts";
import { DIRECTORY } from "./paths/attributes.ts";
import { FILE_PARAMETERS } from "./paths/editing.ts";
import { PATH } from "./paths/kind.ts";
import { wantLine } from "./paths/line-edits.ts";
import { ON_ATTRIBUTES, ON_LINKS, ON_TEXT, ON_WRITING } from "./paths/notes.ts";
import { claimEdit, filled, oneLine } from "./paths/text-edits.ts";
import { FORCE, PLACING_PARAMETERS, reachOfEdit } from "./paths/text-edits.ts";

export const line = defineResource({
  name: "line",
  summary: "One line of a file, whose other lines are left as they are.",
  example: String.raw`
    - line: { path: /etc/hosts, match: " db$", line: 10.0.0.5 db }
    - line: { path: /etc/hosts, containing: old-db.example.com, state: absent }
    - line: { path: /etc/web/env, match: '^(.*)-Xmx\w+(.*)$', line: '\1-Xmx2g\2', backrefs: true }
  `,
  notes: [
    "The last line that `match` or `containing` finds is replaced. If they would not find " +
      "`line` itself, the other lines that they find are removed, so that one copy stands and a " +
      "second run changes nothing. A new line goes at the end, unless `after` or `before` finds " +
      "it a place.",
    "With `backrefs`, every line that matches is replaced, and none is added. A `line` that " +
      "would change again at the next run is refused.",
    "With `only`, that one of the lines that are found is replaced, and the others are left. " +
      "Patterns then see each line with its final newline, and `first` holds for `after` and " +
      "`before` too.",
    "With `state: absent`, all lines that are found, or else equal `line`, are removed.",
    ON_TEXT,
    ON_ATTRIBUTES,
    ON_WRITING,
    ON_LINKS,
  ],
  kind: PATH,
  facets: { directory: DIRECTORY },
  subject: ["path"],
  parameters: {
    ...FILE_PARAMETERS,
    line: oneLine()
      .optional()
      .describe("The whole line. A final newline is dropped, and any other is an error."),
    match: filled(pattern())
      .optional()
      .describe("A regular expression for the line to replace, or for all lines to remove."),
    containing: filled(oneLine()).optional().describe("Like `match`, but plain text."),
    backrefs: flag()
      .default(false)
      .describe("In `line`, `\\1` and `\\g<name>` stand for the groups of `match`."),
    only: oneOf("first", "last").optional().describe("Which of the lines found is replaced."),
    force: FORCE,
    ...PLACING_PARAMETERS,
  },
  syntax: { match: "path", containing: "path", validate: "words" },
  exclusive: [
    ["after", "before"],
    ["match", "containing"],
  ],
  needs: [
    { anyOf: ["line"], state: "present" },
    { anyOf: ["line", "match", "containing"], state: "absent" },
  ],
  reach: reachOfEdit,
  isSelfContained: () => true,

  claims(spec, host) {
    const { line = "", match, containing, backrefs, after, before } = spec;
    if (backrefs && match === undefined) {
      throw new Problem({
        code: "InvalidValue",
        message: '"backrefs" has no groups to refer to',
        remedy: 'Add a "match".',
      });
    }
    const { only, force, atStart } = spec;
    const details = {
      ...{ line, match, containing, backrefs, after, before },
      ...(only && { only, isFirst: only === "first" }),
      ...(force && { force }),
      ...(atStart && { atStart }),
    };
    const unsure = (only ?? force) ? wantLine : undefined;
    return claimEdit(spec, host, `line ${match ?? containing ?? line}`, details, unsure);
  },

  want: wantLine,
});
