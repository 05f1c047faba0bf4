// What apt's tools print.
import type { Effect } from "./model.ts";

export interface Policy {
  candidate: string | undefined;
  /** Those that a repository has, and the one that is installed. */
  versions: string[];
  securityVersions: string[];
}

/** Of `apt-cache policy`. A name that apt has never heard of is left out. */
export function parsePolicies(text: string): Map<string, Policy> {
  const policies = new Map<string, Policy>();
  for (const paragraph of text.split(/^(?=\S)/m)) {
    const id = /^(\S+):\n/.exec(paragraph)?.[1];
    if (id === undefined) continue;
    const table = paragraph.matchAll(/^ (\*{3}| {3}) (\S+) -?\d+.*\n((?: {6,}.*\n)*)/gm);
    // A package that was removed keeps a row for as long as its settings are there.
    const rows = Array.from(table, ([, mark, version = "", places = ""]) => {
      return { version, places, canBeHad: mark === "***" || / Packages$/m.test(places) };
    }).filter(({ canBeHad }) => canBeHad);
    policies.set(id, {
      candidate: /^ {2}Candidate: ([^(\s]+)$/m.exec(paragraph)?.[1],
      versions: rows.map(({ version }) => version),
      securityVersions: rows.filter((it) => /security/.test(it.places)).map((it) => it.version),
    });
  }
  return policies;
}

/** Of `apt-cache showpkg`. */
export function parseProviders(text: string): Map<string, string[]> {
  const providers = new Map<string, string[]>();
  for (const paragraph of text.split(/^Package: /m).slice(1)) {
    const [head = "", rows = ""] = paragraph.split(/^Reverse Provides:.*$/m);
    providers.set(head.slice(0, head.indexOf("\n")), [...new Set(rows.match(/^\S+/gm))].sort());
  }
  return providers;
}

/** Of `apt-get --simulate`. */
export function parseEffects(text: string): Effect[] {
  const lines = text.matchAll(/^(?:Inst (\S+) (?:\[\S+\] )?\((\S+)|(?:Remv|Purg) (\S+))/gm);
  return Array.from(lines, ([, installed, version, removed = ""]) => {
    return { id: installed ?? removed, version };
  });
}
