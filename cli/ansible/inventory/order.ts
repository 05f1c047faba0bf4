// Ansible takes hosts in the inventory's order, and tend by name. The first is often a primary or a canary.
import { amountOf } from "../../../apis/kinds/rollout.ts";
import { mapFromPlain } from "../../../apis/values/plain.ts";
import type { ValueMap } from "../../../apis/values/value.ts";
import { objectOf } from "../output/output.ts";
import { comment, setRemark } from "../remarks.ts";
import { entry } from "../templates/code.ts";
import { AS_LISTED } from "../templates/groups.ts";
import { expressionOf } from "../templates/index.ts";
import type { Naming } from "./objects.ts";
import type { Roster } from "./roster.ts";

export function isSorted(names: string[]): boolean {
  return names.every((name, index) => (names[index - 1] ?? "") < name);
}

export function nodesOf(group: string, roster: Roster, naming: Naming): string[] {
  return [...roster.hostsOf(group)].map((host) => naming.nodes.of(host));
}

/** Those that a template would not find in `groups` as it did. */
export function alteredGroups(roster: Roster, naming: Naming): string[] {
  return [...roster.groups.keys()].filter(
    (name) => naming.groups.of(name) !== name || !isSorted(nodesOf(name, roster, naming)),
  );
}

/** It goes on following the NodeGroups: a node that is added comes last. */
export function groupsAsListed(groups: string[], roster: Roster, naming: Naming): ValueMap {
  const lists = groups.map((name) => {
    const members = entry("groups", naming.groups.of(name)).text;
    const listed = expressionOf(nodesOf(name, roster, naming));
    return [
      name,
      `{{ (${listed} | select('in', ${members}) | list + ${members}) | unique }}`,
    ] as const;
  });
  const values = new Map([[AS_LISTED, new Map(lists)]]);
  const why =
    "As Ansible's inventory named and ordered them. `groups` has its nodes sorted by name.";
  setRemark(values, AS_LISTED, { before: comment(why) });
  return objectOf("Variable", AS_LISTED, { values });
}

/** The `order` of a rollout whose batches are to be Ansible's. It ends where the rest are sorted. */
export function orderOf(nodes: string[], batches: string[]): ValueMap[] {
  const sizes = batches.map((text) => {
    const number = Number.parseFloat(text);
    const amount = text.endsWith("%") ? { percent: number } : { count: Math.trunc(number) };
    return Math.max(1, amountOf(amount, nodes.length));
  });
  const end = nodes.findLastIndex((node, index) => index > 0 && (nodes[index - 1] ?? "") > node);
  const order: ValueMap[] = [];
  for (let start = 0; start < end;) {
    const size = sizes[order.length] ?? sizes.at(-1) ?? nodes.length;
    order.push(mapFromPlain({ nodes: nodes.slice(start, start + size) }));
    start += size;
  }
  return order;
}
