// An inventory in YAML or JSON.
import { Problem } from "../../../apis/problem.ts";
import type { Sourced } from "../../../apis/values/source.ts";
import { describeType, isMap, quoted } from "../../../apis/values/value.ts";
import { remarkAt, type Remark } from "../remarks.ts";
import type { Report } from "../report.ts";
import { addGroupVariables, addHosts, mapAt, placed } from "./entries.ts";
import type { Group, Roster } from "./roster.ts";

const SECTIONS = ["hosts", "children", "vars"];

export function readYamlInventory(document: Sourced, roster: Roster, report: Report): void {
  const readGroups = (groups: Sourced): Group[] =>
    groups.entries().map(([name, body]) => {
      const group = roster.group(name, body.keyAt);
      group.remark ??= remarkIn(groups, name);
      const sections = mapIn(body, `the group ${quoted(name)}`);
      for (const [key, section] of sections.entries()) {
        if (SECTIONS.includes(key)) readSection(group, key, section, remarkIn(sections, key));
        else {
          const message = `${quoted(key)} is none of hosts, children and vars, so it is left out, as in Ansible`;
          report.note("difference", section.keyAt, message);
        }
      }
      return group;
    });

  const readSection = (group: Group, key: string, given: Sourced, remark?: Remark): void => {
    const { value, at } = given;
    const section =
      typeof value === "string" ? mapAt([[value, placed(null, at)]], at) : mapIn(given, key);
    if (key === "vars") addGroupVariables(roster, group, section, remark);
    else if (key === "hosts") readHosts(section, group, roster);
    else for (const child of readGroups(section)) roster.adopt(group, child, at);
  };

  readGroups(mapIn(document, "an inventory"));
}

function readHosts(hosts: Sourced, group: Group, roster: Roster): void {
  for (const [pattern, body] of hosts.entries()) {
    const variables = mapIn(body, `the host ${quoted(pattern)}`);
    addHosts(roster, group, {
      pattern,
      at: body.keyAt,
      variables: variables.entries().length > 0 ? variables : undefined,
      remark: remarkIn(hosts, pattern),
    });
  }
}

function remarkIn({ value }: Sourced, key: string): Remark | undefined {
  const remark = isMap(value) ? remarkAt(value, key) : undefined;
  return (remark?.before ?? remark?.beside) ? { ...remark, isApart: false } : undefined;
}

function mapIn(part: Sourced, what: string): Sourced {
  if (part.value === null || isMap(part.value)) return part;
  throw new Problem({
    code: "InvalidValue",
    at: part.at,
    message: `${what}: expected a map, found ${describeType(part.value)}`,
    remedy: 'End each name with a colon, and use no "-", as "ansible-inventory --list -y" does.',
  });
}
