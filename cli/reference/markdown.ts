// The reference as the manual has it. `npm run docs` lays these texts out and writes them.
import { byType, fieldsHeading, formatDefault, PAGE_TYPES } from "./page.ts";
import type { Entry, Field, Page } from "./page.ts";

const BANNER = "<!-- Written by `npm run docs` from the definitions in the source. Edit those. -->";

/** The text of each file, by its path in the reference's folder. */
export function referenceFiles(pages: readonly Page[]): Map<string, string> {
  const files = new Map([["README.md", [BANNER, ...indexBlocks(pages)]]]);
  for (const page of pages) {
    const [file = ""] = linkTo(page).split("#");
    const earlier = files.get(file);
    files.set(file, [...(earlier ?? [BANNER]), ...pageBlocks(page, earlier ? 2 : 1)]);
  }
  return new Map([...files].map(([file, blocks]) => [file, `${blocks.join("\n\n")}\n`]));
}

/** Kinds and modules are kept apart, as some file systems take `User.md` for `user.md`. */
function linkTo({ type, name }: Pick<Page, "type" | "name">): string {
  if (type === "kind" || type === "module") return `${type}s/${name}.md`;
  return type === "steps" ? "steps.md" : `steps.md#${name.toLowerCase()}`;
}

function indexBlocks(pages: readonly Page[]): string[] {
  return [
    "# Reference",
    "`tend docs NAME` shows any of these pages in the terminal. [Manifests](../manifests.md) has " +
      "what all kinds share, and [Editors](../editors.md) how to have them checked as you type.",
    ...byType(pages).flatMap((group) => {
      const rows = group.pages.map((page) => [`[${page.name}](${linkTo(page)})`, page.summary]);
      return [`## ${group.heading}`, ...table(["Name", "Summary"], rows)];
    }),
  ];
}

function pageBlocks(page: Page, level: number): string[] {
  const section = (heading: string, blocks: string[]): string[] => {
    // A page within a page is too short to need headings.
    const isHeaded = level === 1 && blocks.length > 0;
    return isHeaded ? [`## ${heading}`, ...blocks] : blocks;
  };
  const root = linkTo(page).includes("/") ? "../" : "";
  const others = page.namesakes.map(
    (other) =>
      `See also the ${PAGE_TYPES[other.type].noun} [${other.name}](${root}${linkTo(other)}).`,
  );
  const fields = table(["Name", "Type", "Default", "Meaning"], fieldRows(page.fields));
  return [
    `${"#".repeat(level)} ${page.name}`,
    [page.summary, ...others].join(" "),
    `\`\`\`yaml\n${page.example}\n\`\`\``,
    ...(fields.length > 0 ? section(fieldsHeading(page), fields) : []),
    ...(page.rules.length > 0 ? [page.rules.join(" ")] : []),
    ...section("Result", entryTable(page.result)),
    ...section("Status", entryTable(page.status)),
    ...section("Notes", page.notes),
  ];
}

function fieldRows(fields: readonly Field[], prefix = ""): string[][] {
  return fields.flatMap((field) => {
    const path = prefix + field.name;
    const preset = field.default === undefined ? "" : `\`${formatDefault(field.default)}\``;
    const eachItem = /^(map|list) of /.test(field.type) ? "*." : "";
    return [
      [`\`${path}\``, field.type, field.required ? "required" : preset, field.description],
      ...fieldRows(field.fields ?? [], `${path}.${eachItem}`),
    ];
  });
}

function entryTable(entries: readonly Entry[]): string[] {
  const rows = entries.map(({ name, description }) => [`\`${name}\``, description]);
  return table(["Name", "Meaning"], rows);
}

/** One block, or none if there are no rows. */
function table(header: string[], rows: string[][]): string[] {
  const line = (cells: string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return rows.length > 0 ? [[header, header.map(() => "-"), ...rows].map(line).join("\n")] : [];
}
