// The reference as `tend docs` shows it.
import { colors, indent } from "../output/terminal.ts";
import { byType, fieldsHeading, formatDefault, PAGE_TYPES } from "./page.ts";
import type { Entry, Field, Page } from "./page.ts";

const MAX_WIDTH = 100;
const MARGIN = 2;
/** How much further in a field's description, and its own fields, stand. */
const NESTING = 4;

export function indexLines(pages: readonly Page[]): string[] {
  return [
    ...byType(pages).flatMap((group) => section(group.heading, summaryLines(group.pages, pages))),
    "",
    'Read one with "tend docs NAME".',
  ].slice(1);
}

export function pageLines(page: Page, all: readonly Page[]): string[] {
  const { name, type, summary, example, fields, rules, result, status, notes, namesakes } = page;
  const controlSteps = type === "steps" ? all.filter((it) => it.type === "controlStep") : [];
  const others = namesakes.map(
    (other) => `For the ${PAGE_TYPES[other.type].noun}, see "tend docs ${other.name}".`,
  );
  return [
    `${colors.bold(name)} (${PAGE_TYPES[type].noun})`,
    ...wrap([summary, ...others].join(" "), MARGIN),
    ...section("Example", indent(example, MARGIN).split("\n")),
    ...section(fieldsHeading(page), fieldLines(fields, MARGIN)),
    ...(rules.length > 0 ? ["", ...wrap(rules.join(" "), MARGIN)] : []),
    ...section(PAGE_TYPES.controlStep.heading, summaryLines(controlSteps)),
    ...section("Result", entryLines(result)),
    ...section("Status", entryLines(status)),
    ...section("Notes", notes.flatMap((note) => ["", ...wrap(note, MARGIN)]).slice(1)),
  ];
}

function section(heading: string, lines: string[]): string[] {
  return lines.length > 0 ? ["", colors.bold(`${heading}:`), ...lines] : [];
}

function fieldLines(fields: readonly Field[], margin: number): string[] {
  return fields.flatMap((field) => {
    const traits = [
      field.type.replaceAll("`", ""),
      ...(field.required ? ["required"] : []),
      ...(field.default === undefined ? [] : [`default ${formatDefault(field.default)}`]),
    ];
    return [
      indent(`${colors.cyan(field.name)}  ${colors.dim(`(${traits.join("; ")})`)}`, margin),
      ...wrap(field.description, margin + NESTING),
      ...fieldLines(field.fields ?? [], margin + NESTING),
    ];
  });
}

function summaryLines(pages: readonly Page[], alignedWith = pages): string[] {
  const entries = pages.map(({ name, summary }) => ({ name, description: summary }));
  return entryLines(entries, alignedWith);
}

function entryLines(
  entries: readonly Entry[],
  alignedWith: readonly { name: string }[] = entries,
): string[] {
  const column = Math.max(...alignedWith.map(({ name }) => name.length)) + 2 * MARGIN;
  return entries.flatMap(({ name, description }) => {
    const [first = "", ...rest] = wrap(description, column);
    return [indent(colors.cyan(name), MARGIN) + first.slice(MARGIN + name.length), ...rest];
  });
}

/** Breaks lines between words, but not inside `code`. */
function wrap(text: string, margin: number): string[] {
  const room = Math.min(process.stdout.columns || MAX_WIDTH, MAX_WIDTH) - margin;
  const lines: string[] = [];
  for (const [word] of text.matchAll(/(?:`[^`]*`|\S)+/g)) {
    const joined = `${lines.at(-1) ?? ""} ${word}`;
    if (lines.length > 0 && joined.length <= room) lines[lines.length - 1] = joined;
    else lines.push(word);
  }
  return lines.map((line) => indent(line, margin));
}
