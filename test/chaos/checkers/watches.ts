import { entriesOf, type Entry, type EntryOf } from "../history.ts";
import type { Checker } from "./checker.ts";

interface Watch {
  watcher: string;
  from: number;
  seen: EntryOf<"seen">[];
  /** Whether it went on to the end, and so has to have seen all. */
  isLast: boolean;
}

/** From its listing on, a watch sees what ends up stored: each once, in order, and nothing else. */
export const watches: Checker = (history) => {
  const stored = new Map(entriesOf(history, "stored").map((it) => [it.name, it.revision]));
  const all = watchesIn(history);
  return {
    observations: all.reduce((sum, { seen }) => sum + seen.length, 0),
    of: `changes in ${all.length} watches`,
    violations: all.flatMap((watch) =>
      faultsOf(watch, stored).map((fault) => `the watch through ${watch.watcher} ${fault}`),
    ),
  };
};

function watchesIn(history: Entry[]) {
  const all: Watch[] = [];
  for (const entry of history) {
    if (entry.kind !== "listed" && entry.kind !== "seen") continue;
    const current = all.findLast(({ watcher }) => watcher === entry.watcher);
    if (entry.kind === "seen") {
      current?.seen.push(entry);
      continue;
    }
    if (current) current.isLast = false;
    all.push({ watcher: entry.watcher, from: entry.revision, seen: [], isLast: true });
  }
  return all;
}

function faultsOf({ from, seen, isLast }: Watch, stored: Map<string, number>) {
  const faults: string[] = [];
  const names = new Set<string>();
  let reached = from;
  for (const { name, revision } of seen) {
    if (names.has(name) || revision <= from) faults.push(`saw ${name} twice`);
    else if (revision < reached) faults.push(`saw ${name} out of order`);
    if (stored.get(name) !== revision) faults.push(`saw ${name}, which is not stored so`);
    names.add(name);
    reached = Math.max(reached, revision);
  }
  for (const [name, revision] of stored) {
    const isOwed = revision > from && (isLast || revision < reached);
    if (isOwed && !names.has(name)) faults.push(`missed ${name}`);
  }
  return faults;
}
