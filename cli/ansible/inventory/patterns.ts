// A play's `hosts`: `web:&eu:!web3`, `web[0]`, `*.example.com`, `~db\d+`.
import { isIPv6 } from "node:net";
import { quoted } from "../../../apis/values/value.ts";
import { compilePattern, globPattern } from "../../../engine/template/index.ts";
import { Gap } from "../report.ts";
import { LOCALHOSTS } from "./host-names.ts";
import { ALL, type Roster } from "./roster.ts";

const SUBSCRIPT = /^([^~].*)\[(?:(-?\d+)|(\d+)[:-](\d*))\]$/;

/** Hosts by Ansible's names. */
export interface Selection {
  /** Those that are meant whole, whoever is in them. */
  groups: string[];
  /** The others. */
  hosts: string[];
}

export function termsOf(pattern: string): string[] {
  if (isIPv6(pattern)) return [pattern];
  const terms = pattern.includes(",")
    ? pattern.split(",")
    : (pattern.match(/(?:[^\s:[\]]|\[[^[\]]*\])+/g) ?? []);
  return terms.flatMap((term) => term.trim() || []);
}

export function isName(term: string): boolean {
  return !/^[~!&]|[*?[]/.test(term);
}

/** Wherever they stand, intersections count after all unions, and exclusions last. */
export function select(terms: string[], roster: Roster): Selection {
  const plain = terms.filter((term) => !/^[!&]/.test(term));
  const parts = (plain.length > 0 ? plain : [ALL]).map((term) =>
    roster.hosts.has(term) ? { groups: [], hosts: [term] } : match(term, roster),
  );
  const union = {
    groups: [...new Set(parts.flatMap(({ groups }) => groups))],
    hosts: [...new Set(parts.flatMap(({ hosts }) => hosts))],
  };
  if (plain.length === terms.length) return union;

  let hosts = hostsIn(union, roster);
  for (const term of terms.filter((it) => !plain.includes(it))) {
    const named = new Set(hostsIn(match(term.slice(1), roster), roster));
    hosts = hosts.filter((host) => named.has(host) === term.startsWith("&"));
  }
  return { groups: [], hosts };
}

export function hostsIn({ groups, hosts }: Selection, roster: Roster): string[] {
  return [...new Set([...groups.flatMap((group) => [...roster.hostsOf(group)]), ...hosts])];
}

function match(term: string, roster: Roster): Selection {
  const [, base, index, first, last] = SUBSCRIPT.exec(term) ?? [];
  if (base === undefined) return matchNames(term, roster);
  const { groups, hosts } = matchNames(base, roster);
  const all = [...groups.flatMap((group) => [...roster.hostsOf(group)]), ...hosts];
  if (index === undefined && last !== "0") {
    return { groups: [], hosts: all.slice(Number(first), last ? Number(last) + 1 : undefined) };
  }
  const host = all.at(Number(index ?? first));
  if (host === undefined && all.length > 0) throw new Gap(`there is no host ${quoted(term)}`);
  return { groups: [], hosts: host === undefined ? [] : [host] };
}

function matchNames(term: string, roster: Roster): Selection {
  const matches = matcherOf(term);
  const groups = [...roster.groups.keys()].filter(matches);
  const seesHosts = groups.length === 0 || /^~|[.*?[]/.test(term);
  const hosts = seesHosts ? [...roster.hosts.keys()].filter(matches) : [];
  if (groups.length + hosts.length > 0 || !LOCALHOSTS.includes(term)) return { groups, hosts };
  return { groups, hosts: [LOCALHOSTS.find((name) => roster.hosts.has(name)) ?? "localhost"] };
}

function matcherOf(term: string): (name: string) => boolean {
  if (isName(term)) return (name) => name === term;
  try {
    const pattern = compilePattern(term.startsWith("~") ? term.slice(1) : `${globPattern(term)}$`);
    return (name) => pattern.match(name) !== null;
  } catch {
    throw new Gap(`${quoted(term)} is not a pattern of hosts`);
  }
}
