import type { SpecOf } from "./kinds/kind.ts";
import type { NodeGroup } from "./kinds/node-group.ts";
import type { Target } from "./kinds/target.ts";
import { selects, type Labels } from "./selector.ts";

export interface FleetNode {
  name: string;
  address: string;
  labels: Labels;
  zone?: string;
}

/** How narrowly a target names a node. The narrower wins between Variables. */
export const SPECIFICITY = { all: 0, group: 1, named: 2 } as const;

/** The nodes and their groups at one moment, against which targets are resolved. */
export class Fleet {
  /** Sorted by name. */
  readonly nodes: readonly FleetNode[];
  /** Each group's node names, sorted. */
  readonly groups: ReadonlyMap<string, ReadonlySet<string>>;
  private byName: Map<string, FleetNode> | undefined;

  private constructor(nodes: readonly FleetNode[], groups: Iterable<[string, string[]]>) {
    this.nodes = nodes.toSorted((a, b) => compareText(a.name, b.name));
    const sortedGroups = [...groups].sort(([a], [b]) => compareText(a, b));
    this.groups = new Map(
      sortedGroups.map(([name, members]) => [name, new Set(members.toSorted())]),
    );
  }

  static withMembers(nodes: readonly FleetNode[], groups: Iterable<[string, string[]]>): Fleet {
    return new Fleet(nodes, groups);
  }

  /** Works out the members of each group from its spec. */
  static withGroups(
    nodes: readonly FleetNode[],
    groups: [string, SpecOf<typeof NodeGroup>][],
  ): Fleet {
    const ungrouped = new Fleet(nodes, []);
    return new Fleet(
      nodes,
      groups.map(([name, spec]) => [name, ungrouped.resolve(spec)]),
    );
  }

  /** Puts each node in the first by name of the Zones that target it. */
  inZones(zones: [name: string, target: Target][]): Fleet {
    if (zones.length === 0) return this;
    const sorted = zones.toSorted(([a], [b]) => compareText(a, b));
    const zoneOf = (node: FleetNode): string | undefined =>
      sorted.find(([, target]) => this.specificity(target, node) !== undefined)?.[0];
    return new Fleet(
      this.nodes.map((node) => ({ ...node, zone: zoneOf(node) })),
      [...this.groups].map(([group, members]) => [group, [...members]]),
    );
  }

  /** Only the nodes that a target names, in the groups that they were in. */
  within(target: Target): Fleet {
    if (target.all) return this;
    const names = new Set(this.resolve(target));
    return new Fleet(
      this.nodes.filter(({ name }) => names.has(name)),
      [...this.groups].map(([group, members]) => [
        group,
        [...members].filter((it) => names.has(it)),
      ]),
    );
  }

  has(name: string): boolean {
    return this.named(name) !== undefined;
  }

  named(name: string): FleetNode | undefined {
    this.byName ??= new Map(this.nodes.map((node) => [node.name, node]));
    return this.byName.get(name);
  }

  /** The names of the nodes that a target names, sorted. */
  resolve(target: Target): string[] {
    const named = this.nodes.filter((node) => this.specificity(target, node) !== undefined);
    return named.map((node) => node.name);
  }

  /** Undefined if the target does not name the node at all. */
  specificity(target: Target, node: FleetNode): number | undefined {
    if (target.nodes?.includes(node.name)) return SPECIFICITY.named;
    if (target.selector && selects(target.selector, node.labels)) return SPECIFICITY.group;
    if (target.groups?.some((group) => this.groups.get(group)?.has(node.name))) {
      return SPECIFICITY.group;
    }
    return target.all ? SPECIFICITY.all : undefined;
  }
}

/** Orders text the same on every host, whatever its locale. */
export function compareText(a: string, b: string): number {
  if (a === b) return 0;
  return a < b ? -1 : 1;
}
