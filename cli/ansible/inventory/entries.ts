// What the INI and the YAML form of an inventory both come to.
import { Problem, type Location } from "../../../apis/problem.ts";
import { Sourced, type Positions } from "../../../apis/values/source.ts";
import { isMap, textOf, type Value } from "../../../apis/values/value.ts";
import { withRemarksOf, type Remark } from "../remarks.ts";
import { addressOf, expandRanges } from "./host-names.ts";
import type { Group, Roster } from "./roster.ts";

const PRIORITY = "ansible_group_priority";

export interface HostEntry {
  pattern: string;
  at: Location | undefined;
  variables?: Sourced;
  remark?: Remark;
}

export function addHosts(roster: Roster, group: Group, entry: HostEntry): void {
  const { pattern, at, variables, remark } = entry;
  const { host, port } = addressOf(pattern);
  const hosts = expandRanges(host, at);
  const label = host.replace(/\[(\w*):(\w+)[^\]]*\]/g, "$1-$2");

  // A port counts only where a host is first named.
  const newcomers = hosts.filter((name) => !roster.hosts.has(name));
  if (port !== undefined && newcomers.length > 0) {
    const given = mapAt([["ansible_port", placed(port, at)]], at);
    roster.layers.push({ owner: { hosts: newcomers }, label, variables: given });
  }
  for (const [index, name] of hosts.entries()) {
    roster.addHost(name, group, at, index === 0 ? remark : undefined);
  }
  if (!variables) return;

  // Ansible gives the variables of a host to a group of the same name, if there is one by then.
  for (const namesake of hosts.flatMap((name) => roster.groups.get(name) ?? [])) {
    addGroupVariables(roster, namesake, variables);
  }
  const others = hosts.filter((name) => !roster.groups.has(name));
  if (others.length > 0) roster.layers.push({ owner: { hosts: others }, label, variables });
}

export function addGroupVariables(
  roster: Roster,
  group: Group,
  given: Sourced,
  remark?: Remark,
): void {
  const priority = given.get(PRIORITY);
  if (priority) {
    group.priority = Math.trunc(Number(textOf(priority.value) || Number.NaN));
    if (Number.isNaN(group.priority)) {
      const [message, remedy] = [`${PRIORITY} is not a number`, "Write a whole number."];
      throw new Problem({ code: "InvalidValue", at: priority.at, message, remedy });
    }
  }
  const variables = withEntries(
    given,
    given.entries().filter(([name]) => name !== PRIORITY),
  );
  roster.layers.push({ owner: { group: group.name }, label: group.name, variables, remark });
}

export function placed(value: Value, at: Location | undefined): Sourced {
  return new Sourced(value, at && { file: at.file, positions: [at.line, at.column] }, at);
}

/** A map of values that were written in one file. Of two with one name, the later counts. */
export function mapAt(entries: Iterable<[string, Sourced]>, at: Location | undefined): Sourced {
  const parts = [...new Map(entries)];
  const map = new Map(parts.map(([name, { value }]) => [name, value]));
  if (!at) return new Sourced(map);
  const positions = parts.flatMap(([, { keyAt = at, source }]): Positions[] => [
    [keyAt.line, keyAt.column],
    source?.positions ?? [keyAt.line, keyAt.column],
  ]);
  return new Sourced(map, { file: at.file, positions: [at.line, at.column, ...positions] });
}

/** The same map and comments, with other entries. */
export function withEntries(map: Sourced, entries: Iterable<[string, Sourced]>): Sourced {
  const made = mapAt(entries, map.at);
  if (isMap(map.value) && isMap(made.value)) withRemarksOf(map.value, made.value);
  return made;
}
