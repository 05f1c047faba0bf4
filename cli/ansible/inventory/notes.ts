// What the report says of an inventory's hosts and groups.
import type { Location } from "../../../apis/problem.ts";
import { quoted } from "../../../apis/values/value.ts";
import type { Site } from "../importing.ts";
import { wordsIn } from "../knowledge.ts";
import type { Naming } from "./objects.ts";
import type { Roster } from "./roster.ts";

/** What makes the order of hosts count, besides a template that reads a group. */
const ORDERED = ["ansible_play_hosts", "ansible_play_hosts_all", "play_hosts"];

export function noteDifferences(roster: Roster, naming: Naming, { importing }: Site): void {
  const { knowledge, report } = importing;
  const note = (at: Location | undefined, message: string): void =>
    report.note("difference", at, message);

  for (const [host, at] of roster.hosts) {
    const node = naming.nodes.of(host);
    if (node !== host) note(at, `no node can be called ${quoted(host)}, so this one is ${node}`);
  }
  for (const { name, at } of roster.groups.values()) {
    const own = naming.groups.of(name);
    if (own !== name) {
      note(
        at,
        `no NodeGroup can be called ${quoted(name)}, so this one is ${own}; change any template that names it`,
      );
    }
    const isRead =
      ORDERED.some((word) => knowledge.isMentioned(word)) ||
      ["groups", ...wordsIn(name)].every((word) => knowledge.isMentioned(word));
    if (isRead && !isSorted([...roster.hostsOf(name)].map((host) => naming.nodes.of(host)))) {
      note(
        at,
        `templates see the nodes of ${own} sorted by name, and not in the inventory's order`,
      );
    }
  }
}

export function isSorted(names: string[]): boolean {
  return names.every((name, index) => (names[index - 1] ?? "") < name);
}
