import { Problem } from "../apis/problem.ts";
import { flag } from "../apis/schema/fields.ts";
import { compilePattern, defineResource, expand, pattern } from "../engine/module/index.ts";
import { FILE_PARAMETERS } from "./paths/editing.ts";
import { PATH } from "./paths/kind.ts";
import type { Lines } from "./paths/lines.ts";
import { ON_ATTRIBUTES, ON_LINKS, ON_TEXT, ON_WRITING } from "./paths/notes.ts";
import { claimEdit, filled, matches, oneLine, placeAmong } from "./paths/text-edits.ts";
import { PLACING_PARAMETERS, reachOfEdit, wantEdited } from "./paths/text-edits.ts";
import type { Anchors, EditWish } from "./paths/text-edits.ts";

interface Wish extends EditWish, Anchors {
  line: string;
  match: string | undefined;
  containing: string | undefined;
  backrefs: boolean;
}

type Test = (text: string) => boolean;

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
    "With `state: absent`, all lines that are found, or else equal `line`, are removed.",
    ON_TEXT,
    ON_ATTRIBUTES,
    ON_WRITING,
    ON_LINKS,
  ],
  kind: PATH,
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

  claims(spec, host) {
    const { line = "", match, containing, backrefs, after, before } = spec;
    if (backrefs && match === undefined) {
      throw new Problem({
        code: "InvalidValue",
        message: '"backrefs" has no groups to refer to',
        remedy: 'Add a "match".',
      });
    }
    const details = { line, match, containing, backrefs, after, before };
    return claimEdit(spec, host, `line ${match ?? containing ?? line}`, details);
  },

  want: wantEdited((lines, wish: Wish, path) => {
    if (wish.state === "absent") lines.remove(lines.find(searchOf(wish) ?? equals(wish.line)));
    else if (wish.backrefs) expandLines(lines, wish, path);
    else ensureLine(lines, wish);
  }),
});

function ensureLine(lines: Lines, wish: Wish): void {
  const { line } = wish;
  const isMatch = searchOf(wish);
  if (isMatch) {
    const found = lines.find(isMatch);
    const last = found.at(-1);
    if (last !== undefined && isMatch(line)) return lines.replace(last, line);
    // The line does not match its own pattern, so a match left behind would be the next run's.
    const isThere = lines.find(equals(line)).length > 0;
    if (last !== undefined && !isThere) lines.replace(last, line);
    lines.remove(isThere ? found : found.slice(0, -1));
  }
  if (lines.find(equals(line)).length === 0) lines.insert(placeAmong(lines, wish), line);
}

function expandLines(lines: Lines, { line, match = "" }: Wish, path: string): void {
  const expression = compilePattern(match);
  const expanded = (text: string): string => expand(expression, text, line) ?? text;
  for (const [index, text] of lines.texts().entries()) {
    const result = expanded(text);
    if (result === text) continue;
    if (/[\r\n\0]/.test(result) || expanded(result) !== result) {
      throw new Problem({
        code: "Refused",
        message: `line ${index + 1} of ${path} would not settle as one line: each run would change it`,
        remedy: 'Make "match" pass over a line that is done, with a look-ahead such as (?!.*new).',
      });
    }
    lines.replace(index, result);
  }
}

function searchOf({ match, containing }: Wish): Test | undefined {
  if (containing !== undefined) return (text) => text.includes(containing);
  return match === undefined ? undefined : matches(match);
}

function equals(line: string): Test {
  return (text) => text === line;
}
