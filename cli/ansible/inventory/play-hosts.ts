// The hosts that a play is for, and what the report says of them.
import type { Sourced } from "../../../apis/values/source.ts";
import { quoted, textsIn } from "../../../apis/values/value.ts";
import { LOCALHOST, LOCALHOST_SELECTOR } from "../../local/inventory.ts";
import type { Site } from "../importing.ts";
import { Gap } from "../report.ts";
import { isTemplate } from "../templates/index.ts";
import { LOCALHOSTS } from "./host-names.ts";
import { patternsOf } from "./host-template.ts";
import { hostsIn, isName, select, termsOf, type Selection } from "./patterns.ts";
import { ALL, type Roster } from "./roster.ts";

interface Setting {
  roster: Roster;
  site: Site;
  /** Whether there is an inventory. */
  isGiven: boolean;
}

export function selectionFor(
  hosts: Sourced,
  variables: Sourced | undefined,
  { roster, site, isGiven }: Setting,
): Selection {
  const note = (message: string): void =>
    site.importing.report.note("difference", hosts.at, message);
  const terms = patternsOf(hosts, roster, variables).flatMap(termsOf);
  const pattern = quoted(terms.join(":"));
  if (terms.length === 0) throw new Gap("this play names no hosts", hosts.at);
  if (textsIn(hosts.value).some(isTemplate)) {
    note(`a target is no template, so this one is fixed as ${pattern}`);
  }

  const selection = isGiven ? select(terms, roster) : guess(terms, roster, hosts);
  if (selection.hosts.some((host) => isController(host, roster))) {
    note(
      `no machine controls the others, so this play runs with --local, or on the node that you choose by "tend label node NAME ${LOCALHOST_SELECTOR}"`,
    );
  } else if (isGiven && hostsIn(selection, roster).length === 0) {
    note(`no host of the inventory matches ${pattern}, so this play runs nowhere`);
  } else if (isGiven && !terms.every((term) => isName(term) || term === "*")) {
    note(`the target lists what matches ${pattern} today, and will not follow later changes`);
  }
  const strangers = isGiven ? "" : selection.groups.filter((name) => name !== ALL).join(" and ");
  if (strangers !== "") {
    note(
      `no inventory was given, so a cluster needs a NodeGroup for ${strangers}; write it, or import again with -i`,
    );
  }
  return selection;
}

/** The machine that ran Ansible, unless the inventory lists it as a host like any other. */
export function isController(host: string, roster: Roster): boolean {
  return host === LOCALHOST && !roster.hosts.has(host);
}

/** Without an inventory a name is taken for a group's, unless it looks like a host's. */
function guess(terms: string[], roster: Roster, { at }: Sourced): Selection {
  const names = terms.map((it) => (it === "*" ? ALL : LOCALHOSTS.includes(it) ? LOCALHOST : it));
  if (!names.every(isName)) {
    throw new Gap(`the hosts of ${quoted(terms.join(":"))} cannot be told without -i`, at);
  }
  const isHost = (name: string): boolean =>
    name === LOCALHOST || name.includes(".") || roster.hosts.has(name);
  return { groups: names.filter((name) => !isHost(name)), hosts: names.filter(isHost) };
}
