// An inventory's hosts and groups, under Ansible's names, and the variables that its own files give.
import { Problem, type Location } from "../../../apis/problem.ts";
import type { Sourced } from "../../../apis/values/source.ts";
import { quoted } from "../../../apis/values/value.ts";
import type { Remark } from "../remarks.ts";

export const ALL = "all";
export const UNGROUPED = "ungrouped";
const MOST_HOSTS = 100_000;

export interface Group {
  name: string;
  at?: Location;
  remark?: Remark;
  /** Its own, each with the comment that stood by it. */
  hosts: Map<string, Remark | undefined>;
  children: Set<Group>;
  priority: number;
}

/** Variables that were written in one place, for a group or for some hosts. */
export interface Layer {
  owner: { group: string } | { hosts: string[] };
  /** What to call it. */
  label: string;
  variables: Sourced;
  remark?: Remark;
}

export class Roster {
  /** Both are in the order in which they were first named. */
  readonly hosts = new Map<string, Location | undefined>();
  readonly groups = new Map<string, Group>();
  readonly layers: Layer[] = [];
  private readonly members = new Map<string, Set<string>>();

  constructor() {
    this.adopt(this.group(ALL), this.group(UNGROUPED));
  }

  /** Makes it if it is new. */
  group(name: string, at?: Location): Group {
    const known = this.groups.get(name);
    const group = known ?? { name, hosts: new Map(), children: new Set<Group>(), priority: 1 };
    this.groups.set(name, Object.assign(group, { at: known?.at ?? at }));
    return group;
  }

  adopt(parent: Group, child: Group, at?: Location): void {
    if (child.name === ALL || familyOf(child).has(parent)) {
      throw new Problem({
        code: "InvalidValue",
        at,
        message: `the group ${quoted(child.name)} would be inside itself, by way of ${quoted(parent.name)}`,
        remedy: "Remove it from these children.",
      });
    }
    parent.children.add(child);
  }

  addHost(name: string, group: Group, at?: Location, remark?: Remark): void {
    if (!this.hosts.has(name)) this.hosts.set(name, at);
    if (this.hosts.size > MOST_HOSTS) throw tooManyHosts(at);
    group.hosts.set(name, group.hosts.get(name) ?? remark);
  }

  /** After the last file: every group is in `all`, and `ungrouped` has the hosts that no other has. */
  close(): void {
    const [all, ungrouped] = [this.group(ALL), this.group(UNGROUPED)];
    const groups = [...this.groups.values()];
    const adopted = new Set(groups.flatMap(({ children }) => [...children]));
    for (const group of groups) if (group !== all && !adopted.has(group)) all.children.add(group);

    const others = groups.filter((group) => group !== all && group !== ungrouped);
    const placed = new Set(others.flatMap(({ hosts }) => [...hosts.keys()]));
    for (const host of this.hosts.keys()) {
      if (placed.has(host)) ungrouped.hosts.delete(host);
      else if (!ungrouped.hosts.has(host)) ungrouped.hosts.set(host, undefined);
    }
  }

  /** With those of its children, in Ansible's order. */
  hostsOf(name: string): ReadonlySet<string> {
    const group = this.groups.get(name);
    if (group && !this.members.has(name)) {
      const family = [...familyOf(group)];
      this.members.set(name, new Set(family.flatMap(({ hosts }) => [...hosts.keys()])));
    }
    return this.members.get(name) ?? new Set();
  }

  /** Weakest first: by the longest way down from `all`, then by priority, then by name. */
  groupsByStrength(): string[] {
    const depths = new Map<Group, number>();
    let level = new Set([this.group(ALL)]);
    for (let depth = 0; level.size > 0; depth++) {
      for (const group of level) depths.set(group, depth);
      level = new Set([...level].flatMap(({ children }) => [...children]));
    }
    return [...depths]
      .sort(([a, x], [b, y]) => x - y || a.priority - b.priority || (a.name < b.name ? -1 : 1))
      .map(([{ name }]) => name);
  }
}

/** A group and all that are below it, level by level. */
export function familyOf(group: Group): Set<Group> {
  const family = new Set([group]);
  for (const { children } of family) for (const child of children) family.add(child);
  return family;
}

export function refuseTooMany(count: number, at: Location | undefined): void {
  if (count > MOST_HOSTS) throw tooManyHosts(at);
}

function tooManyHosts(at: Location | undefined): Problem {
  const message = `an inventory may have at most ${MOST_HOSTS} hosts`;
  return new Problem({ code: "LimitExceeded", at, message, remedy: "Check its ranges." });
}
