import { Problem } from "../apis/problem.ts";
import { because, flag } from "../apis/schema/fields.ts";
import { defineResource, printable } from "../engine/module/index.ts";
import { DIRECTORY } from "./paths/attributes.ts";
import { FILE_PARAMETERS } from "./paths/editing.ts";
import { PATH } from "./paths/kind.ts";
import type { Lines } from "./paths/lines.ts";
import { ON_ATTRIBUTES, ON_LINKS, ON_TEXT, ON_WRITING } from "./paths/notes.ts";
import { claimEdit, oneLine, placeAmong, PLACING_PARAMETERS } from "./paths/text-edits.ts";
import { reachOfEdit, wantEdited, type Anchors, type EditWish } from "./paths/text-edits.ts";

interface Wish extends EditWish, Anchors {
  begin: string;
  end: string;
  content: string[];
  isDropped?: boolean;
}

const MARK = "{mark}";

export const block = defineResource({
  name: "block",
  summary: "Some lines of a file, between two marker lines.",
  example: `
    - block:
        path: /etc/ssh/sshd_config
        marker: "# {mark} backups"
        content: |
          Match User backup
            ForceCommand internal-sftp
        validate: sshd -t -f %s
    - block: { path: /etc/hosts, marker: old cluster, state: absent }
  `,
  notes: [
    "Each block of a file needs a marker of its own. A marker without `{mark}` gets it after " +
      "its comment sign, or gets `# {mark}` in front if it starts with a word.",
    "A block stays where it is found, and further copies are removed. If a marker line has " +
      "lost its partner, the step fails rather than guess which lines are the block's.",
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
    content: printable()
      .refine((text) => !text.includes("\0"), because("this holds a NUL character", "Remove it."))
      .optional()
      .describe("The lines between the markers."),
    marker: oneLine()
      .refine((text) => text.trim() !== "", because("the marker is empty", "Name the block."))
      .default(`# ${MARK} managed by tend`)
      .describe("The line before and after it. `{mark}` tells the two apart."),
    begin: oneLine().default("BEGIN").describe("What `{mark}` becomes before it."),
    end: oneLine().default("END").describe("What `{mark}` becomes after it."),
    keepEmpty: flag().default(true).describe("With `false`, empty `content` removes the markers."),
    ...PLACING_PARAMETERS,
  },
  syntax: { marker: "path", validate: "words" },
  exclusive: [["after", "before"]],
  needs: [{ anyOf: ["content"], state: "present" }],
  reach: reachOfEdit,
  isSelfContained: () => true,

  claims(spec, host) {
    const marker = withMark(spec.marker);
    const [begin, end] = [marker.split(MARK).join(spec.begin), marker.split(MARK).join(spec.end)];
    if (isMarker(begin, end)) {
      const message = "the block's two marker lines are the same";
      throw new Problem({
        code: "InvalidValue",
        message,
        remedy: 'Make "begin" and "end" differ.',
      });
    }
    const content = spec.content ? spec.content.replace(/\r*\n?$/, "").split(/\r*\n/) : [];
    if (content.some((line) => isMarker(line, begin) || isMarker(line, end))) {
      throw new Problem({
        code: "InvalidValue",
        message: "the block's content holds one of its own marker lines",
        remedy: 'Remove that line, or choose another "marker".',
      });
    }
    const details = {
      ...{ begin, end, content, after: spec.after, before: spec.before },
      ...(spec.atStart && { atStart: true }),
      ...(!spec.keepEmpty && content.length === 0 && { isDropped: true }),
    };
    return claimEdit(spec, host, `block ${marker.trim()}`, details);
  },

  want: wantEdited((lines, wish: Wish, path) => {
    const copies = copiesIn(lines, wish, path);
    const isWanted = wish.state === "present" && !wish.isDropped;
    const kept = isWanted ? copies.shift() : undefined;
    for (const [first, last] of copies.reverse()) lines.splice(first, last - first + 1, []);

    const { begin, content, end } = wish;
    if (kept) lines.splice(kept[0] + 1, kept[1] - kept[0] - 1, content);
    else if (isWanted) lines.splice(placeAmong(lines, wish), 0, [begin, ...content, end]);
  }),
});

function withMark(marker: string): string {
  if (marker.includes(MARK)) return marker;
  const sign = /^\s*[^\p{L}\p{N}\s]+/u.exec(marker)?.[0] ?? "";
  return `${sign || "#"} ${MARK} ${marker.slice(sign.length).trim()}`.trimEnd();
}

/** Editors indent lines, and trim them. */
function isMarker(line: string, marker: string): boolean {
  return line.trim() === marker.trim();
}

/** The indexes of the two marker lines of each copy. */
function copiesIn(lines: Lines, { begin, end }: Wish, path: string): [number, number][] {
  const begins = lines.find((line) => isMarker(line, begin));
  const ends = lines.find((line) => isMarker(line, end));
  const copies: [number, number][] = [];
  for (let copy = 0; copy < Math.max(begins.length, ends.length); copy++) {
    const [first = Infinity, next = Infinity] = begins.slice(copy, copy + 2);
    const last = ends[copy] ?? Infinity;
    if (last < first || last >= next) {
      const [index, missing] = last < first ? [last, begin] : [first, end];
      throw new Problem({
        code: "Refused",
        message: `the marker on line ${index + 1} of ${path} has no "${missing}" to go with it`,
        remedy: "Put that line back, or remove what is left of the block.",
      });
    }
    copies.push([first, last]);
  }
  return copies;
}
