// Finds the sections and entries of an INI file, in any of the dialects that programs read.

export interface Span {
  /** The index of its first line, and of the line after its last. */
  start: number;
  end: number;
}

export interface Entry extends Span {
  indent: string;
  key: string;
  /** With the spaces around it. Empty for a key that stands alone. */
  separator: string;
  value: string;
}

/** It ends with its last entry: comments after that may be about the next section. */
export interface Section extends Span {
  /** Empty for what comes before the first header. */
  name: string;
  entries: Entry[];
  /** The comments that look like entries, as a packaged file lists its defaults. */
  examples: Entry[];
}

const HEADER = /^\s*\[(.+?)\]\s*(?:[#;].*)?$/s;
const COMMENT = /^\s*[#;]+/;
const ASSIGNMENT = /^\s*[^\s=<>!~][^=<>!~]*=(?!=)/;

export function readSections(lines: string[]): Section[] {
  let section: Section = { name: "", start: 0, end: 0, entries: [], examples: [] };
  const sections = [section];
  for (const [index, line] of lines.entries()) {
    const last = section.entries.at(-1);
    const name = HEADER.exec(line)?.[1]?.trim();
    if (line.trim() === "") continue;
    if (COMMENT.test(line)) section.examples.push(readEntry(line.replace(COMMENT, ""), index));
    else if (name !== undefined) {
      section = { name, start: index, end: index + 1, entries: [], examples: [] };
      sections.push(section);
    } else {
      const isNext = last && lines.slice(last.end, index).every((it) => COMMENT.test(it));
      if (isNext && continues(last, line)) {
        last.value += `\n${line.trim()}`;
        last.end = index + 1;
      } else section.entries.push(readEntry(line, index));
      section.end = index + 1;
    }
  }
  return sections;
}

/** systemd goes on after a backslash, and Python's programs in a line that is indented further. */
function continues(entry: Entry, line: string): boolean {
  if (entry.value.endsWith("\\")) return true;
  const isDeeper = indentOf(line).length > entry.indent.length;
  return isDeeper && entry.separator !== "" && !ASSIGNMENT.test(line);
}

function readEntry(line: string, index: number): Entry {
  const indent = indentOf(line);
  // A colon may be part of a key, as in Samba's `fruit:metadata = stream`.
  const signs = [line.indexOf("="), line.search(/\S:\s/) + 1].filter((it) => it > 0);
  const sign = signs.length > 0 ? Math.min(...signs) : line.indexOf(":");
  const key = (sign > 0 ? line.slice(0, sign) : line).trim();
  const rest = sign > 0 ? line.slice(sign + 1).trimStart() : "";
  const separator =
    sign > 0 ? line.slice(indent.length + key.length, line.length - rest.length) : "";
  return { start: index, end: index + 1, indent, key, separator, value: rest.trimEnd() };
}

function indentOf(line: string): string {
  return line.slice(0, line.length - line.trimStart().length);
}
