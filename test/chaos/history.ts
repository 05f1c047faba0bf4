// All that a run did and saw, one JSON object a line. The checkers go by nothing else.
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";

/** Times are the machine's, in milliseconds. The hosts share its clock, and no fault sets it. */
export type Entry = { at: number } & (
  | { kind: "start"; seed: number; minutes: number; budget: number; without: string[] }
  /** From `at` until it was mended. `others` are the nodes at the far end of a broken link. */
  | { kind: "fault"; fault: string; node: string; others: string[]; until: number }
  /** Without an acknowledgement, it may or may not have taken effect. */
  | { kind: "operation"; workload: string; id: string; isAcknowledged: boolean; error?: string }
  /** A set of objects that one apply was to write. */
  | { kind: "write"; set: string; size: number; isAcknowledged: boolean }
  /** Whether another peer had an acknowledged set straight afterwards. */
  | { kind: "read"; set: string; isFound: boolean }
  /** An object of a set, as the store had it in the end. */
  | { kind: "stored"; set: string; name: string; revision: number }
  /** A watch begins from a listing at this revision. */
  | { kind: "listed"; watcher: string; revision: number }
  | { kind: "seen"; watcher: string; name: string; revision: number }
  /** `cause` is the due time of a CronJob's Run, or the token in the Event of a Trigger's. */
  | { kind: "run"; name: string; starter: "cron" | "trigger"; cause: string }
  | { kind: "death"; node: string }
  | { kind: "release"; node: string; until: number }
  /** A line that a step has appended to its host's diary. */
  | { kind: "diary"; node: string; run: string; word: string; details: string[] }
  | { kind: "secret"; value: string }
  | { kind: "output"; source: string; text: string }
  /** How something stood once all was healed and had had its time. */
  | { kind: "state"; subject: string; wanted: string; found: string }
  | { kind: "end"; settlingMs: number }
);

export type EntryOf<Kind extends Entry["kind"]> = Extract<Entry, { kind: Kind }>;
export type Undated<Each = Entry> = Each extends Entry ? Omit<Each, "at"> & { at?: number } : never;

export class History {
  readonly file: string;

  constructor(file: string) {
    this.file = file;
    writeFileSync(file, "");
  }

  add(entry: Undated) {
    appendFileSync(this.file, `${JSON.stringify({ at: Date.now(), ...entry })}\n`);
  }
}

export function readHistory(file: string): Entry[] {
  const lines = readFileSync(file, "utf8").split("\n").filter(Boolean);
  return lines.map((line) => JSON.parse(line));
}

export function entriesOf<Kind extends Entry["kind"]>(history: Entry[], kind: Kind) {
  return history.filter((entry): entry is EntryOf<Kind> => entry.kind === kind);
}
