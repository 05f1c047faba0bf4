import { because, flag, matching, oneOrMany } from "../apis/schema/fields.ts";
import { defineResource } from "../engine/module/index.ts";
import { DIRECTORY } from "./paths/attributes.ts";
import { FILE_PARAMETERS, MAKING_PARAMETERS } from "./paths/editing.ts";
import { readSections, type Entry, type Section, type Span } from "./paths/ini-format.ts";
import { editUniformly, type UniformWish } from "./paths/ini-uniform.ts";
import { PATH } from "./paths/kind.ts";
import type { Lines } from "./paths/lines.ts";
import { ON_ATTRIBUTES, ON_LINKS, ON_WRITING } from "./paths/notes.ts";
import { claimEdit, oneLine, reachOfEdit, wantEdited, type EditWish } from "./paths/text-edits.ts";

interface Wish extends EditWish, UniformWish {
  isUniform?: boolean;
}

const SECTION = /^[^\0\r\n[\]]*$/;
const KEY = /^(?!.*\S:(?:\s|$))[^\0\s=[#;](?:[^\0\r\n=]*[^\0\s=])?$/;

const value = oneLine()
  .transform((text) => text.trim())
  .refine(
    (text) => !text.endsWith("\\"),
    because("a final backslash would join the next line to this value", "Put the value in quotes."),
  );

export const ini = defineResource({
  name: "ini",
  summary: "One key of an INI file, whose other lines are left as they are.",
  example: `
    - ini: { path: /etc/php/php.ini, section: PHP, key: memory_limit, value: 256M }
    - ini: { path: /etc/php/php.ini, section: PHP, key: extension, value: [curl, intl] }
    - ini: { path: /etc/mysql/my.cnf, section: mysqld, key: skip-networking, bare: true }
    - ini: { path: /etc/samba/smb.conf, section: printers, state: absent }
  `,
  notes: [
    "A key keeps its place, indentation and spacing. All that follows its `=` is its value, a " +
      "comment too, as many programs read it so. Further copies of the key are removed, also " +
      "from a second section of the same name. Letter case matters.",
    "A new key is spaced like its neighbours. It goes after a comment that shows it, such as " +
      "`;key = default`, or else last in its section. A new section goes last in the file.",
    "With `uniform`, a key is written unindented and with `separator`, whatever the file's " +
      "style, and takes the place of comments that show it. Each line stands for itself, only " +
      "the first section of a name counts, a section reaches to the next, and no blank line is " +
      "added but the one that a new file starts with. This gives the same bytes as Ansible's " +
      "`ini_file`.",
    "With `state: absent` the key is removed, or only its copies that have `value`. Without " +
      "`key`, the section is removed.",
    "Line endings, a byte-order mark and bytes that are not UTF-8 are kept.",
    ON_ATTRIBUTES,
    ON_WRITING,
    ON_LINKS,
  ],
  kind: PATH,
  facets: { directory: DIRECTORY },
  subject: ["path"],
  parameters: {
    ...FILE_PARAMETERS,
    section: matching(SECTION, "a section's name", "Write it on one line, without its brackets.")
      .optional()
      .describe("Its section. Without one, the key comes before all sections."),
    key: matching(KEY, "a key", 'Write it on one line, with no "=", and start it with a word.')
      .optional()
      .describe("The key."),
    value: oneOrMany(value).optional().describe("Its value, or a list for a key that is repeated."),
    bare: flag().optional().describe("The key stands alone, with no `=` and no value."),
    separator: matching(/^[ \t]*=[ \t]*$|^: +$/, "a separator", 'Write "=", " = " or ": ".')
      .optional()
      .describe('Goes between a new key and its value. In an empty file the default is `" = "`.'),
    create: flag().default(true).describe("Makes the file if it does not exist."),
    uniform: flag().optional().describe("Does not follow the file's style."),
    keepOthers: flag().optional().describe("Copies of the key with other values stay."),
    ...MAKING_PARAMETERS,
  },
  syntax: { section: "path", key: "path", value: "path", validate: "words" },
  exclusive: [["value", "bare"]],
  needs: [
    { anyOf: ["key"], state: "present" },
    { anyOf: ["value", "bare"], state: "present" },
    { anyOf: ["key", "section"], state: "absent" },
  ],
  reach: reachOfEdit,
  isSelfContained: () => true,

  claims(spec, host) {
    const { key, separator } = spec;
    const section = spec.section?.trim() ?? "";
    const values = spec.bare === false ? [] : spec.value;
    const own = spec.keepOthers ? (values ?? []).join(" ") : "";
    const part = `ini [${section}] ${key ?? ""} ${own}`.trimEnd();
    return claimEdit(spec, host, part, {
      ...{ section, key, values, separator },
      ...(spec.uniform && { isUniform: true }),
      ...(spec.keepOthers && { keepsOthers: true }),
    });
  },

  want: wantEdited((lines, wish: Wish) => {
    if (wish.isUniform) return editUniformly(lines, wish);
    const all = readSections(lines.texts());
    const own = all.filter(({ name }) => name === wish.section);
    const { key, values } = wish;
    if (key === undefined) return removeSections(lines, wish.section === "" ? [] : own);

    const copies = own.flatMap(({ entries }) => entries).filter((entry) => entry.key === key);
    if (wish.state === "present") return setKey(lines, { ...wish, key }, { all, own, copies });
    remove(
      lines,
      copies.filter((entry) => values?.includes(entry.value) ?? true),
    );
  }),
});

interface Found {
  all: Section[];
  own: Section[];
  copies: Entry[];
}

function setKey(lines: Lines, wish: Wish & { key: string }, found: Found): void {
  const { own, copies } = found;
  const { key, values: asked = [undefined] } = wish;
  const kept = copies.map((it) => (it.separator === "" ? undefined : it.value));
  const values = wish.keepsOthers ? [...kept, ...asked.filter((it) => !kept.includes(it))] : asked;
  const style = styleOf(wish, found);
  const lineOf = (value: string | undefined, like?: Entry): string => {
    const separator = like && showsSpacing(like) ? like.separator : style.separator;
    const assignment = value === undefined ? "" : separator + value;
    return `${like?.indent ?? style.indent}${key}${assignment}`.trimEnd();
  };

  // From the end backwards, so that the indexes still to be used stay right.
  const added = values.slice(copies.length).map((value) => lineOf(value, copies.at(-1)));
  const section = own.at(-1);
  if (section) {
    const shown = own
      .flatMap(({ examples }) => examples)
      .findLast((it) => it.key === key && (it.separator !== "" || wish.values === undefined));
    lines.splice((copies.at(-1) ?? shown ?? section).end, 0, added);
  } else if (added.length > 0) {
    const gap = lines.texts().at(-1)?.trim() ? [""] : [];
    lines.splice(lines.length, 0, [...gap, `[${wish.section}]`, ...added]);
  }
  remove(lines, copies.slice(values.length));
  for (const [index, entry] of [...copies.slice(0, values.length).entries()].reverse()) {
    const isRight = values[index] === (entry.separator === "" ? undefined : entry.value);
    if (!isRight)
      lines.splice(entry.start, entry.end - entry.start, [lineOf(values[index], entry)]);
  }
}

/** `key =` does not show whether a space would follow. */
function showsSpacing({ value }: Entry): boolean {
  return /^./.test(value);
}

/** How the nearest keys are written, without the spaces that only align them. */
function styleOf(wish: Wish, { all, own }: Found): Pick<Entry, "indent" | "separator"> {
  const models = [...all, ...own].flatMap(({ entries }) => entries).filter(showsSpacing);
  const model = models.at(-1);
  const theirs = model?.separator.replace(/\s+/g, " ");
  const isUsable = theirs?.includes("=") === true || theirs === ": ";
  const separator = wish.separator ?? (theirs && isUsable ? theirs : " = ");
  return { indent: model?.indent ?? "", separator };
}

/** Each goes with the blank line that set it off. */
function removeSections(lines: Lines, sections: Section[]): void {
  const texts = lines.texts();
  const isBlank = (index: number): boolean => (texts[index] ?? "").trim() === "";
  const withGap = ({ start, end }: Span): Span => {
    if (!isBlank(start - 1) || !isBlank(end)) return { start, end };
    return end < texts.length ? { start, end: end + 1 } : { start: Math.max(start - 1, 0), end };
  };
  remove(lines, sections.map(withGap));
}

function remove(lines: Lines, spans: Span[]): void {
  const indexesOf = ({ start, end }: Span): number[] =>
    Array.from({ length: end - start }, (_, offset) => start + offset);
  lines.remove(spans.flatMap(indexesOf));
}
