import { mapFromPlain } from "../../../apis/values/plain.ts";
import type { ValueMap } from "../../../apis/values/value.ts";
import { LOCALHOST, LOCALHOST_SELECTOR } from "../../local/inventory.ts";
import type { Naming } from "./objects.ts";
import type { Selection } from "./patterns.ts";
import { isController } from "./play-hosts.ts";
import { ALL, type Layer, type Roster } from "./roster.ts";

/** Writes targets. With an inventory `all` is a NodeGroup, since a cluster may have other nodes too. */
export class Targets {
  /** Those that targets have named. */
  readonly groups = new Set<string>();
  private readonly roster: Roster;
  private readonly naming: Naming;
  private readonly isGiven: boolean;
  /** Whether any play is for the controller. */
  private hasController = false;

  constructor(roster: Roster, naming: Naming, { isGiven }: { isGiven: boolean }) {
    this.roster = roster;
    this.naming = naming;
    this.isGiven = isGiven;
  }

  ofPlay(selection: Selection): ValueMap {
    this.hasController ||= selection.hosts.some((host) => isController(host, this.roster));
    return this.of(selection);
  }

  /** Whether its variables are for any node at all. */
  reaches({ owner }: Layer): boolean {
    if ("group" in owner || this.hasController) return true;
    return !owner.hosts.some((host) => isController(host, this.roster));
  }

  /** The controller is in no group, and has the variables of `all` nonetheless. */
  ofLayer({ owner }: Layer): ValueMap | undefined {
    if ("hosts" in owner) return this.of({ groups: [], hosts: owner.hosts });
    if (owner.group !== ALL) return this.of({ groups: [owner.group], hosts: [] });
    const hosts = this.hasController ? [LOCALHOST] : [];
    return this.isGiven ? this.of({ groups: [ALL], hosts }) : undefined;
  }

  private of(selection: Selection): ValueMap {
    const { roster, naming } = this;
    const hasAll = selection.groups.includes(ALL);
    if (hasAll && !this.isGiven) return mapFromPlain({ all: true });
    const groups = hasAll ? [ALL] : selection.groups;
    for (const name of groups) this.groups.add(name);
    const listed = selection.hosts.filter((host) => !isController(host, roster));
    const selector = listed.length < selection.hosts.length ? LOCALHOST_SELECTOR : undefined;
    const nodes = hasAll ? [] : listed.map((host) => naming.nodes.of(host));
    return mapFromPlain({
      groups: groups.length > 0 ? groups.map((name) => naming.groups.of(name)) : undefined,
      nodes: nodes.length > 0 || (groups.length === 0 && !selector) ? nodes : undefined,
      selector,
    });
  }
}
