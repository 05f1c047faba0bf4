// What the report says of an inventory's hosts and groups.
import type { Location } from "../../../apis/problem.ts";
import { quoted } from "../../../apis/values/value.ts";
import type { Site } from "../importing.ts";
import type { Naming } from "./objects.ts";
import { isSorted, nodesOf } from "./order.ts";
import type { Roster } from "./roster.ts";

const PLAY_HOSTS = [
  "ansible_play_batch",
  "ansible_play_hosts",
  "ansible_play_hosts_all",
  "play_hosts",
];

export function noteDifferences(roster: Roster, naming: Naming, { importing }: Site): void {
  const { knowledge, report } = importing;
  const note = (at: Location | undefined, message: string): void =>
    report.note("difference", at, message);
  const seesPlayHosts = PLAY_HOSTS.some((word) => knowledge.isMentioned(word));

  for (const [host, at] of roster.hosts) {
    const node = naming.nodes.of(host);
    if (node !== host) note(at, `no node can be called ${quoted(host)}, so this one is ${node}`);
  }
  for (const { name, at } of roster.groups.values()) {
    const own = naming.groups.of(name);
    if (own !== name) note(at, `no NodeGroup can be called ${quoted(name)}, so this one is ${own}`);
    if (seesPlayHosts && !isSorted(nodesOf(name, roster, naming))) {
      note(
        at,
        `a play's own list of hosts has those of ${own} sorted by name, and not in this order`,
      );
    }
  }
}
