import { Problem } from "../apis/problem.ts";
import { because, flag } from "../apis/schema/fields.ts";
import { compilePattern, defineResource, pattern, printable } from "../engine/module/index.ts";
import type { Claim, Presence } from "../engine/module/index.ts";
import type { AttributeWish } from "./paths/attributes.ts";
import { asFile, FILE_PARAMETERS, prepareEdit, wantFile } from "./paths/editing.ts";
import { PATH } from "./paths/kind.ts";
import { Lines } from "./paths/lines.ts";
import { locateToChange, reachOfPath, requireParent } from "./paths/locate.ts";
import { ON_ATTRIBUTES, ON_LINKS, ON_WRITING } from "./paths/notes.ts";
import type { WriteOptions } from "./paths/state.ts";

interface Wish {
  state: Presence;
  line: string;
  match: string | undefined;
  after: string | undefined;
  before: string | undefined;
  create: boolean;
  attributes: AttributeWish;
}

/** YAML's block scalars end in a newline, which is no part of the line. */
const oneLine = printable()
  .transform((text) => text.replace(/[\r\n]+$/, ""))
  .refine(
    (text) => !/[\r\n\0]/.test(text),
    because("this is more than one line of text", 'Use a step for each line, or a "loop".'),
  );

export const line = defineResource({
  name: "line",
  summary: "One line of a file, whose other lines are left as they are.",
  example: `
    - line: { path: /etc/hosts, match: " db$", line: 10.0.0.5 db }
    - line: { path: /etc/hosts, match: " old-db$", state: absent }
  `,
  notes: [
    "Regular expressions are in Python's syntax. The last line that matches `match` is " +
      "replaced. If `line` does not itself match, the other lines that do are removed, so that " +
      "one copy stands and a second run changes nothing. A new line goes at the end, unless " +
      "`after` or `before` finds it a place.",
    "With `state: absent`, all lines that match `match`, or else equal `line`, are removed.",
    "Line endings, a byte-order mark and bytes that are not UTF-8 are kept. A `line` and a " +
      "`file` with content undo each other if they share a path.",
    ON_ATTRIBUTES,
    ON_WRITING,
    ON_LINKS,
  ],
  kind: PATH,
  subject: ["path"],
  parameters: {
    ...FILE_PARAMETERS,
    line: oneLine
      .optional()
      .describe("The whole line. A final newline is dropped, and any other is an error."),
    match: pattern()
      .refine(
        (source) => source !== "",
        because("an empty pattern matches every line", "Fill it in."),
      )
      .optional()
      .describe("A regular expression for the line to replace, or for all lines to remove."),
    after: pattern().optional().describe("A new line goes after the last line that matches this."),
    before: pattern().optional().describe("A new line goes before the last that matches this."),
    create: flag().default(false).describe("Makes the file if it does not exist."),
  },
  syntax: { validate: "words" },
  exclusive: [["after", "before"]],
  needs: [
    { anyOf: ["line"], state: "present" },
    { anyOf: ["line", "match"], state: "absent" },
  ],
  reach: ({ path }, host) => reachOfPath({ path }, host),

  async claims(spec, host): Promise<Claim<Wish, WriteOptions>[]> {
    const { state, line = "", match, after, before, create } = spec;
    const place = locateToChange(spec.path, host, { follow: true });
    if (state === "present") requireParent(place);
    const { attributes, options } = await prepareEdit(spec, place, host);
    const wish = { state, line, match, after, before, create, attributes };
    return [{ id: place.id, part: `line ${match ?? line}`, wish, options }];
  },

  want(wish: Wish, current, id) {
    const file = asFile(current, id);
    if (!file && wish.state === "absent") return null;
    if (!file && !wish.create) throw noFile(id);

    const lines = new Lines(file ? file.content : Buffer.alloc(0), id);
    if (wish.state === "present") ensureLine(lines, wish);
    else
      lines.remove(lines.find(wish.match === undefined ? equals(wish.line) : matches(wish.match)));
    return wantFile(lines.toBuffer(), wish.attributes, file);
  },
});

function ensureLine(lines: Lines, { line, match, after, before }: Wish): void {
  if (match !== undefined) {
    const isMatch = matches(match);
    const found = lines.find(isMatch);
    const last = found.at(-1);
    if (last !== undefined && isMatch(line)) return lines.replace(last, line);
    // The line does not match its own pattern, so a match left behind would be the next run's.
    const isThere = lines.find(equals(line)).length > 0;
    if (last !== undefined && !isThere) lines.replace(last, line);
    lines.remove(isThere ? found : found.slice(0, -1));
  }
  if (lines.find(equals(line)).length > 0) return;

  const anchor = after ?? before;
  const index = anchor === undefined ? undefined : lines.find(matches(anchor)).at(-1);
  lines.insert(index === undefined ? lines.length : index + (after === undefined ? 0 : 1), line);
}

function equals(line: string): (text: string) => boolean {
  return (text) => text === line;
}

function matches(source: string): (text: string) => boolean {
  const expression = compilePattern(source);
  return (text) => expression.test(text);
}

function noFile(path: string): Problem {
  return new Problem({
    code: "NotFound",
    message: `there is no file ${path}`,
    remedy: 'Add "create: true", or make the file in an earlier step.',
  });
}
