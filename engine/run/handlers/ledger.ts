// What a node owes a TaskBook. It is on disk before the change that causes it.
import type { PendingFile } from "../../journal/pending.ts";

export type Debt =
  | { kind: "own"; name: string }
  /** One inclusion's copy of a handler. */
  | { kind: "included"; path: string; name: string; lineage: string }
  | Broadcast
  /** A group that has changed something, and whose `validate` has yet to pass. */
  | { kind: "validation"; key: string; lineage: string }
  /** The notification of a command in such a group, which waits for that to pass. */
  | { kind: "parked"; validation: string; id: string }
  /** To a handler or a validation as it was recorded, by repair, prune or revert. */
  | { kind: "recorded"; id: string };

/** A notification for handlers that are not all known yet. */
export interface Broadcast {
  kind: "broadcast";
  name: string;
  /** Whether handlers of that name hear it, besides those that listen to it. */
  isByName: boolean;
  /** Whether the TaskBook's own handlers have heard it already. */
  isForIncluded: boolean;
  /** Whether none has answered to it yet, so that it must not be forgotten. */
  isAwaited: boolean;
}

/** No name has this character, so a TaskBook's own handler can go by its name as written. */
const PREFIX = "\0";

export function idOf(debt: Debt): string {
  return debt.kind === "own" ? debt.name : PREFIX + JSON.stringify(debt);
}

export function debtOf(id: string): Debt {
  return id.startsWith(PREFIX) ? (JSON.parse(id.slice(1)) as Debt) : { kind: "own", name: id };
}

export interface Entry {
  /** When it was last notified, on the ledger's clock. Zero for one that an earlier run left. */
  notifiedAt: number;
  /** In a plan, set if only steps of unknown outcome notify it. */
  doubt?: string;
}

export class Ledger {
  /** Counts notifications. */
  clock = 0;
  /** Those of the entries that are broadcasts. */
  readonly broadcasts = new Map<string, Broadcast>();
  private readonly entries = new Map<string, Entry>();
  private readonly file: PendingFile | undefined;
  private readonly isReplaying: () => boolean;

  /** While a run replays, the file says already what its steps have come to owe and to pay. */
  constructor(file: PendingFile, isPlan: boolean, isReplaying = (): boolean => false) {
    this.isReplaying = isReplaying;
    this.file = isPlan ? undefined : file;
    for (const id of file.read()) this.enter(id, { notifiedAt: 0 });
  }

  get(id: string): Entry | undefined {
    return this.entries.get(id);
  }

  ids(): string[] {
    return [...this.entries.keys()];
  }

  /** Returns those that were not owed already. A doubt never weakens what is sure. */
  add(all: readonly string[], { doubt, notifiedAt = ++this.clock }: Partial<Entry> = {}): string[] {
    const ids = this.isReplaying() ? all.filter((id) => this.entries.has(id)) : all;
    const added = [...new Set(ids)].filter((id) => !this.entries.has(id));
    if (added.length > 0) this.file?.write([...this.ids(), ...added]);
    for (const id of ids) {
      const old = this.entries.get(id) ?? { notifiedAt, doubt };
      this.enter(id, {
        notifiedAt: Math.max(notifiedAt, old.notifiedAt),
        doubt: old.doubt && doubt,
      });
    }
    return added;
  }

  remove(ids: readonly string[]): void {
    if (this.isReplaying()) return;
    for (const id of ids) this.broadcasts.delete(id);
    const removed = ids.filter((id) => this.entries.delete(id));
    if (removed.length > 0) this.file?.write(this.ids());
  }

  private enter(id: string, entry: Entry): void {
    const debt = debtOf(id);
    this.entries.set(id, entry);
    if (debt.kind === "broadcast") this.broadcasts.set(id, debt);
  }
}
