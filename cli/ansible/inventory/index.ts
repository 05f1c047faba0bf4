// Hosts, groups and their variables, which become NodeGroups and Variables.
import { mapFromPlain } from "../../../apis/values/plain.ts";
import type { Sourced } from "../../../apis/values/source.ts";
import { quoted, textsIn, type ValueMap } from "../../../apis/values/value.ts";
import { LOCALHOST, LOCALHOST_SELECTOR } from "../../local/inventory.ts";
import type { Site } from "../importing.ts";
import { Gap } from "../report.ts";
import { isTemplate, translateVariables } from "../templates/index.ts";
import { withoutConnection } from "./connection.ts";
import { LOCALHOSTS } from "./host-names.ts";
import { patternsOf } from "./host-template.ts";
import { layersOf, ownersIn } from "./layers.ts";
import { Names } from "./names.ts";
import { noteDifferences } from "./notes.ts";
import { nodeGroupOf, variablesOf, type Converted, type Naming } from "./objects.ts";
import { hostsIn, isName, select, termsOf, type Selection } from "./patterns.ts";
import { ALL, Roster, UNGROUPED, type Layer } from "./roster.ts";
import { readSource } from "./sources.ts";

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
  /** The groups that targets name. */
  private readonly targeted = new Set<string>();
  /** Whether a play is for the machine that ran Ansible, which the inventory does not list. */
  private hasLocalhost = false;

  constructor(roster: Roster, folders: string[], site: Site, { isGiven }: { isGiven: boolean }) {
    this.roster = roster;
    this.site = site;
    this.isGiven = isGiven;
    this.naming = {
      groups: new Names(roster.groups.keys()),
      nodes: new Names(roster.hosts.keys()),
    };
    const hosts = [...new Set([...roster.hosts.keys(), LOCALHOST])];
    this.layers = layersOf(roster, hosts, folders, site).map((layer) => {
      const own = { ...site, at: layer.variables.at };
      const variables = withoutConnection(layer.variables, own);
      return { ...layer, variables, values: translateVariables(variables, own) };
    });
    if (isGiven) this.defineHosts();
  }

  /** The target for a play's `hosts`, given its `vars`. Throws a `Gap` for a pattern that has none. */
  targetOf(hosts: Sourced, variables?: Sourced): ValueMap {
    const { roster } = this;
    const note = (message: string): void =>
      this.site.importing.report.note("difference", hosts.at, message);
    const terms = patternsOf(hosts, roster, variables).flatMap(termsOf);
    const pattern = quoted(terms.join(":"));
    if (terms.length === 0) throw new Gap("this play names no hosts", hosts.at);
    if (textsIn(hosts.value).some(isTemplate))
      note(`a target is no template, so this one is fixed as ${pattern}`);

    const selection = this.isGiven ? select(terms, roster) : this.guess(terms, hosts);
    if (selection.hosts.some((host) => this.isUnlisted(host))) {
      this.hasLocalhost = true;
      note(
        `no machine controls the others, so this play runs with --local, or on the node that you choose by "tend label node NAME ${LOCALHOST_SELECTOR}"`,
      );
    } else if (this.isGiven && hostsIn(selection, roster).length === 0) {
      note(`no host of the inventory matches ${pattern}, so this play runs nowhere`);
    } else if (this.isGiven && !terms.every((term) => isName(term) || term === "*")) {
      note(`the target lists what matches ${pattern} today, and will not follow later changes`);
    }
    const strangers = selection.groups.filter((name) => !this.isGiven && name !== ALL);
    if (strangers.length > 0) {
      note(
        `no inventory was given, so a cluster needs a NodeGroup for ${strangers.join(" and ")}; write it, or import again with -i`,
      );
    }
    return this.targetFor(selection);
  }

  /** The node's name for a host's, as `delegate_to` gives it. Undefined for the controller. */
  nodeOf(host: string): string | undefined {
    if (LOCALHOSTS.includes(host)) return undefined;
    return isTemplate(host) ? host : this.naming.nodes.of(host);
  }

  /** Adds its objects to the output. Called after the plays have been converted. */
  finish(): void {
    const { roster, naming, site } = this;
    const isUsed = ({ owner, values }: Converted): boolean =>
      values.size > 0 &&
      ("group" in owner || this.hasLocalhost || !owner.hosts.some((it) => this.isUnlisted(it)));
    const variables = variablesOf(this.layers.filter(isUsed), (it) => this.targetOfLayer(it));
    const isNeeded = (name: string): boolean =>
      name !== UNGROUPED || this.targeted.has(name) || site.importing.knowledge.isMentioned(name);
    const groups = [...roster.groups.values()].filter(({ name }) => this.isGiven && isNeeded(name));
    for (const object of [...groups.map((it) => nodeGroupOf(it, roster, naming)), ...variables]) {
      site.importing.output.addDocument(FILE, object);
    }
    if (this.isGiven) noteDifferences(roster, naming, site);
  }

  /** Without an inventory a name is taken for a group's, unless it looks like a host's. */
  private guess(terms: string[], { at }: Sourced): Selection {
    const names = terms.map((it) => (it === "*" ? ALL : LOCALHOSTS.includes(it) ? LOCALHOST : it));
    if (!names.every(isName)) {
      throw new Gap(`the hosts of ${quoted(terms.join(":"))} cannot be told without -i`, at);
    }
    const isHost = (name: string): boolean =>
      name === LOCALHOST || name.includes(".") || this.roster.hosts.has(name);
    return { groups: names.filter((name) => !isHost(name)), hosts: names.filter(isHost) };
  }

  private isUnlisted(host: string): boolean {
    return host === LOCALHOST && !this.roster.hosts.has(host);
  }

  private targetOfLayer({ owner }: Layer): ValueMap | undefined {
    if ("hosts" in owner) return this.targetFor({ groups: [], hosts: owner.hosts });
    if (owner.group !== ALL) return this.targetFor({ groups: [owner.group], hosts: [] });
    const hosts = this.hasLocalhost ? [LOCALHOST] : [];
    return this.isGiven ? this.targetFor({ groups: [ALL], hosts }) : undefined;
  }

  private targetFor(selection: Selection): ValueMap {
    const hasAll = selection.groups.includes(ALL);
    if (hasAll && !this.isGiven) return mapFromPlain({ all: true });
    const groups = hasAll ? [ALL] : selection.groups;
    for (const name of groups) this.targeted.add(name);
    const listed = selection.hosts.filter((host) => !this.isUnlisted(host));
    const selector = listed.length < selection.hosts.length ? LOCALHOST_SELECTOR : undefined;
    const nodes = hasAll ? [] : listed.map((host) => this.naming.nodes.of(host));
    return mapFromPlain({
      groups: groups.length > 0 ? groups.map((name) => this.naming.groups.of(name)) : undefined,
      nodes: nodes.length > 0 || (groups.length === 0 && !selector) ? nodes : undefined,
      selector,
    });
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
