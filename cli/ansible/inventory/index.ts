// Hosts, groups and their variables, which become NodeGroups and Variables.
import type { Sourced } from "../../../apis/values/source.ts";
import type { ValueMap } from "../../../apis/values/value.ts";
import { LOCALHOST } from "../../local/inventory.ts";
import type { Site } from "../importing.ts";
import { AS_LISTED } from "../templates/groups.ts";
import { isTemplate, translateVariables } from "../templates/index.ts";
import { withoutConnection } from "./connection.ts";
import { LOCALHOSTS } from "./host-names.ts";
import { layersOf, ownersIn } from "./layers.ts";
import { Names } from "./names.ts";
import { noteDifferences } from "./notes.ts";
import { nodeGroupOf, variablesOf, type Converted, type Naming } from "./objects.ts";
import { alteredGroups, groupsAsListed } from "./order.ts";
import { hostsIn } from "./patterns.ts";
import { selectionFor } from "./play-hosts.ts";
import { ALL, Roster, UNGROUPED } from "./roster.ts";
import { readSource } from "./sources.ts";
import { Targets } from "./targets.ts";

const FILE = "inventory.yaml";

/** `paths` are those of `-i`. `group_vars` and `host_vars` are also read in `playbookFolder`. */
export function readInventory(
  paths: readonly string[],
  playbookFolder: string | undefined,
  site: Site,
): Inventory {
  const roster = new Roster();
  const folders = paths.flatMap((path) => readSource(path, roster, site) ?? []);
  if (playbookFolder !== undefined) folders.push(playbookFolder);
  // Without an inventory, the names of these files are all that is known of it.
  for (const folder of paths.length === 0 ? folders : []) {
    for (const [name] of ownersIn(folder, "group_vars")) roster.group(name);
    for (const [name] of ownersIn(folder, "host_vars")) {
      if (name !== LOCALHOST) roster.addHost(name, roster.group(ALL));
    }
  }
  roster.close();
  return new Inventory(roster, folders, site, { isGiven: paths.length > 0 });
}

export class Inventory {
  private readonly roster: Roster;
  private readonly site: Site;
  private readonly isGiven: boolean;
  private readonly naming: Naming;
  private readonly layers: Converted[];
  private readonly targets: Targets;

  constructor(roster: Roster, folders: string[], site: Site, { isGiven }: { isGiven: boolean }) {
    this.roster = roster;
    this.site = site;
    this.isGiven = isGiven;
    this.naming = {
      groups: new Names(roster.groups.keys()),
      nodes: new Names(roster.hosts.keys()),
    };
    this.targets = new Targets(roster, this.naming, { isGiven });
    for (const name of isGiven ? alteredGroups(roster, this.naming) : []) {
      site.importing.knowledge.alteredGroups.add(name);
    }
    const hosts = [...new Set([...roster.hosts.keys(), LOCALHOST])];
    this.layers = layersOf(roster, hosts, folders, site).map((layer) => {
      const own = { ...site, at: layer.variables.at };
      const variables = withoutConnection(layer.variables, own);
      return { ...layer, variables, values: translateVariables(variables, own) };
    });
    if (isGiven) this.defineHosts();
  }

  /** For a play's `hosts`, given its `vars`. Throws a `Gap` for a pattern that has no target. */
  castOf(hosts: Sourced, variables?: Sourced): { target: ValueMap; nodes: string[] } {
    const { roster, naming, targets, site } = this;
    const selection = selectionFor(hosts, variables, { roster, site, isGiven: this.isGiven });
    const listed = hostsIn(selection, roster).filter((host) => roster.hosts.has(host));
    return { target: targets.ofPlay(selection), nodes: listed.map((it) => naming.nodes.of(it)) };
  }

  /** The node's name for a host's, as `delegate_to` gives it. Undefined for the controller. */
  nodeOf(host: string): string | undefined {
    if (LOCALHOSTS.includes(host)) return undefined;
    return isTemplate(host) ? host : this.naming.nodes.of(host);
  }

  /** Adds its objects to the output. Called after the plays have been converted. */
  finish(): void {
    const { roster, naming, targets, site } = this;
    const { knowledge, output } = site.importing;
    const used = this.layers.filter((layer) => layer.values.size > 0 && targets.reaches(layer));
    const variables = variablesOf(used, (layer) => targets.ofLayer(layer));
    const isNeeded = (name: string): boolean =>
      name !== UNGROUPED || targets.groups.has(name) || knowledge.isMentioned(name);
    const groups = [...roster.groups.values()].filter(({ name }) => this.isGiven && isNeeded(name));
    const altered = [...knowledge.alteredGroups].filter(isNeeded);
    if (knowledge.isMentioned(AS_LISTED)) variables.push(groupsAsListed(altered, roster, naming));
    for (const object of [...groups.map((it) => nodeGroupOf(it, roster, naming)), ...variables]) {
      output.addDocument(FILE, object);
    }
    if (this.isGiven) noteDifferences(roster, naming, site);
  }

  /** For templates that read another host's variables. */
  private defineHosts(): void {
    const { roster } = this;
    const winners = new Map([...roster.hosts.keys()].map((it) => [it, new Map<string, Sourced>()]));
    for (const { owner, variables } of this.layers) {
      const entries = variables.entries();
      for (const host of "hosts" in owner ? owner.hosts : roster.hostsOf(owner.group)) {
        for (const [name, value] of entries) winners.get(host)?.set(name, value);
      }
    }
    for (const [host, values] of winners) {
      this.site.importing.knowledge.defineHost(this.naming.nodes.of(host), values);
    }
  }
}
