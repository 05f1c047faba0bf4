// An inventory in INI's form. Its problems quote no line, which may hold a password.
import { Problem, type Location } from "../../../apis/problem.ts";
import type { Sourced } from "../../../apis/values/source.ts";
import { isMap, quoted, textOf } from "../../../apis/values/value.ts";
import { setRemark, type Remark } from "../remarks.ts";
import type { Report } from "../report.ts";
import { addGroupVariables, addHosts, mapAt, placed } from "./entries.ts";
import { literalOrText } from "./python-literal.ts";
import { UNGROUPED, type Group, type Roster } from "./roster.ts";

const HEADING = /^\[([^:\]\s]+)(?::(\w+))?\]\s*(?:#(.*))?$/;
const CHILD = /^([^:\]\s]+)\s*(?:#.*)?$/;
const WORD = /\s*((?:[^\s#"'\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+)/gy;
const QUOTING = /\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*)"/g;

interface Line {
  text: string;
  at: Location;
  remark: Remark | undefined;
}

interface Section {
  heading: Line;
  name: string;
  kind: string;
  lines: Line[];
}

export function readIni(text: string, file: string, roster: Roster, report: Report): void {
  const sections = sectionsOf(text, file);
  const declared = sections.filter(({ kind }) => kind !== "vars").map(({ name }) => name);
  const known = new Set([...roster.groups.keys(), ...declared]);
  const requireGroup = (name: string, at: Location): void => {
    if (known.has(name)) return;
    throw slip(at, `there is no group ${quoted(name)}`, `Add a section [${name}], even if empty.`);
  };

  const adoptions: [parent: Group, child: string, at: Location][] = [];
  for (const { heading, name, kind, lines } of sections) {
    requireGroup(name, heading.at);
    const group = roster.group(name, heading.at);
    if (kind === "vars") {
      addGroupVariables(roster, group, variablesOf(lines, heading.at, report), heading.remark);
      continue;
    }
    group.remark ??= heading.remark;
    for (const line of lines) {
      if (kind === "hosts") readHosts(line, group, roster, report);
      else adoptions.push([group, childOf(line), line.at]);
    }
  }
  for (const [parent, child, at] of adoptions) {
    requireGroup(child, at);
    roster.adopt(parent, roster.group(child), at);
  }
}

function sectionsOf(text: string, file: string): Section[] {
  const top = { text: "", at: { file, line: 1, column: 1 }, remark: undefined };
  const sections: Section[] = [{ heading: top, name: UNGROUPED, kind: "hosts", lines: [] }];
  let comments: string[] = [];
  for (const [index, written] of text.split(/\r?\n/).entries()) {
    const content = written.trim();
    if (/^[#;]/.test(content)) comments.push(content.slice(1) || " ");
    if (/^(?:[#;]|$)/.test(content)) continue;

    const at = { file, line: index + 1, column: written.search(/\S/) + 1 };
    const [, name, kind = "hosts", beside] = HEADING.exec(content) ?? [];
    const before = [...comments, ...(beside ? [beside] : [])].join("\n");
    const line = { text: content, at, remark: before === "" ? undefined : { before } };
    comments = [];
    if (name !== undefined && ["hosts", "children", "vars"].includes(kind)) {
      sections.push({ heading: line, name, kind, lines: [] });
    } else if (name !== undefined || /^\[.*\]$/.test(content)) {
      const remedy = "Write [NAME], [NAME:children] or [NAME:vars], without spaces.";
      throw slip(at, "this is not the heading of a section", remedy);
    } else sections.at(-1)?.lines.push(line);
  }
  return sections;
}

function childOf({ text, at }: Line): string {
  const [, name] = CHILD.exec(text) ?? [];
  if (name === undefined) throw slip(at, "this is not a group's name", "Write one name a line.");
  return name;
}

function readHosts({ text, at, remark }: Line, group: Group, roster: Roster, report: Report): void {
  const found = [...text.matchAll(WORD)];
  const rest = text.slice(found.reduce((sum, [whole]) => sum + whole.length, 0)).trim();
  if (rest !== "" && !rest.startsWith("#")) {
    throw slip(at, "a quote on this line is not closed", "Close it, or put a backslash before it.");
  }
  const [pattern = "", ...settings] = found.map(([, word = ""]) => withoutQuotes(word));
  if (/^$|=|[^:]:$/.test(pattern)) {
    const remedy = "Start the line with a host, or move it to a section [NAME:vars].";
    throw slip(at, "this is not a host's name", remedy);
  }
  const entries = settings.map((setting) => entryOf(setting, at, report));
  const variables = entries.length > 0 ? mapAt(entries, at) : undefined;
  const comments = rest.length > 1 ? { ...remark, beside: rest.slice(1) } : remark;
  addHosts(roster, group, { pattern, at, variables, remark: comments });
}

function withoutQuotes(word: string): string {
  return word.replace(
    QUOTING,
    (_, escaped?: string, single?: string, double?: string) =>
      escaped ?? single ?? double?.replace(/\\(["\\])/g, "$1") ?? "",
  );
}

function variablesOf(lines: Line[], at: Location, report: Report): Sourced {
  const entries = lines.map((line) => entryOf(line.text.replace(/\s*=\s*/, "="), line.at, report));
  const variables = mapAt(entries, at);
  for (const [index, [name]] of entries.entries()) {
    if (isMap(variables.value)) setRemark(variables.value, name, lines[index]?.remark);
  }
  return variables;
}

function entryOf(setting: string, at: Location, report: Report): [string, Sourced] {
  const [, name, text = ""] = /^([^=]+)=(.*)$/s.exec(setting) ?? [];
  if (name === undefined) {
    throw slip(at, "expected NAME=VALUE here", "Quote a host's value that has spaces in it.");
  }
  const value = literalOrText(text);
  const isNumber = typeof value === "bigint" || typeof value === "number";
  if (isNumber && textOf(value) !== text.replace(/\s*#.*/, "")) {
    const message = `Ansible reads ${name} as a number, which prints otherwise than it is written; quote it if you meant text`;
    report.note("difference", at, message);
  }
  return [name, placed(value, at)];
}

function slip(at: Location, message: string, remedy: string): Problem {
  return new Problem({ code: "Syntax", at, message, remedy });
}
