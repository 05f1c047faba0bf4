// Who changed or ran what. An entry is stored before the deed is done, so none goes unrecorded.
import { randomBytes } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Settings } from "../../apis/kinds/config.ts";
import { hasCode, messageOf, type Problem } from "../../apis/problem.ts";
import type { Log } from "../log.ts";
import { AUDIT, parseRecord, referenceOf, serializeRecord } from "../state/records.ts";
import type { Operation, Store } from "../store/store.ts";
import { describeProof, type Caller } from "./caller.ts";

const MOST_OBJECTS = 100;
const LONGEST_TEXT = 1000;
const LONGEST_ID = 200;
/** What comes in floods is recorded once in this time, so that it cannot push the rest out. */
const ROUTINE_MS = 60_000;
const DAY_LENGTH = "2030-01-31".length;

export interface Deed {
  action: string;
  /** The ids of objects. */
  objects: string[];
  detail?: string;
  isRoutine?: boolean;
  /** It is done even if the store is too full for its entry. */
  isUrgent?: boolean;
}

/** Its key is `audit/TIME-RANDOM USER`. A change to this shape needs a new STORE_FORMAT. */
export interface AuditRecord extends Pick<Deed, "action" | "objects" | "detail"> {
  time: string;
  user: string;
  via: string;
  address?: string;
  outcome: "begun" | "done" | "failed" | "denied";
  problem?: string;
}

export interface AuditQuery {
  user?: string;
  namespace?: string;
  since?: string;
  limit: number;
}

export type Conclusion = (outcome: Problem | Partial<Deed>) => void;

export class AuditLog {
  private readonly store: Store;
  private readonly log: Log;
  private readonly recent = new LRUCache<string, true>({ max: 10_000, ttl: ROUTINE_MS });

  constructor(store: Store, log: Log) {
    this.store = store;
    this.log = log;
  }

  isWorthRecording(caller: Caller, { action, objects, isRoutine }: Deed): boolean {
    return !isRoutine || this.isFirst([caller.name, action, ...objects].join(" "));
  }

  /** Returns what records how it went. */
  async begin(caller: Caller, deed: Deed): Promise<Conclusion> {
    const record = recordOf(caller, deed, "begun");
    const key = keyOf(record);
    try {
      await this.store.commit({ guards: [], operations: [putOf(key, record)] });
    } catch (error) {
      if (!deed.isUrgent || !hasCode(error, "Environment")) throw error;
    }
    return (outcome) => {
      const ending =
        outcome instanceof Error
          ? ({ outcome: "failed", problem: outcome.message } as const)
          : ({ ...outcome, outcome: "done" } as const);
      this.note(key, { ...record, ...ending });
    };
  }

  deny(caller: Caller, deed: Deed, { message: problem }: Problem): void {
    if (!this.isFirst(`denied ${caller.name} ${deed.action}`)) return;
    const record = { ...recordOf(caller, deed, "denied"), problem };
    this.note(keyOf(record), record);
  }

  /** The latest that match, oldest first. It reads a day at a time, and stops when it has enough. */
  async read({ user, namespace, since = "", limit }: AuditQuery): Promise<AuditRecord[]> {
    const { entries: keys } = await this.store.list(AUDIT, { keysOnly: true });
    const days = new Set(keys.map(({ key }) => key.slice(0, AUDIT.length + DAY_LENGTH)));
    const isWanted = (record: AuditRecord): boolean =>
      record.time >= since &&
      record.user === (user ?? record.user) &&
      (!namespace || record.objects.some((id) => referenceOf(id).namespace === namespace));
    let found: AuditRecord[] = [];
    for (const day of [...days].reverse()) {
      if (found.length >= limit || day < AUDIT + since.slice(0, DAY_LENGTH)) break;
      const { entries } = await this.store.list(day);
      found = entries
        .map(({ value }) => parseRecord<AuditRecord>(value))
        .filter(isWanted)
        .concat(found);
    }
    return found.slice(-limit);
  }

  private isFirst(what: string): boolean {
    if (this.recent.has(what)) return false;
    this.recent.set(what, true);
    return true;
  }

  /** The daemon's own log has it too, from where it can be shipped out of an intruder's reach. */
  private note(key: string, record: AuditRecord): void {
    this.log.info({ audit: bounded(record) }, "audit");
    this.store.commit({ guards: [], operations: [putOf(key, record)] }).catch((error: unknown) => {
      this.log.warn({ reason: messageOf(error) }, "cannot store the outcome of an audit entry");
    });
  }
}

/** For what the cluster does on another's word, in the same change set. */
export function auditEntry(entry: Omit<AuditRecord, "time" | "outcome">): Operation {
  const record = { time: new Date().toISOString(), ...entry, outcome: "done" } as const;
  return putOf(keyOf(record), record);
}

/**
 * The keys of the entries that are no longer to be kept. Whoever has most loses theirs first, so
 * that nobody can push another's out.
 */
export async function surplusOfAudit(store: Store, terms: Settings["audit"]): Promise<string[]> {
  const { entries } = await store.list(AUDIT, { keysOnly: true });
  const oldest = AUDIT + new Date(Math.max(0, Date.now() - terms.maxAge)).toISOString();
  const counts = new Map<string | undefined, number>();
  const ranked = entries.toReversed().map(({ key }) => {
    const user = key.split(" ")[1];
    const newerOfItsUser = counts.get(user) ?? 0;
    counts.set(user, newerOfItsUser + 1);
    return { key, rank: key < oldest ? Number.MAX_SAFE_INTEGER : newerOfItsUser };
  });
  return ranked
    .sort((a, b) => a.rank - b.rank)
    .map(({ key }) => key)
    .filter((key, index) => index >= terms.keep || key < oldest);
}

function recordOf(caller: Caller, deed: Deed, outcome: AuditRecord["outcome"]): AuditRecord {
  const { action, objects, detail } = deed;
  const { kind, name, address } = caller;
  const user = kind === "user" ? name : `${kind}:${name}`;
  const via = kind === "user" ? describeProof(caller) : caller.via;
  return { time: new Date().toISOString(), user, via, address, action, objects, detail, outcome };
}

function keyOf({ time, user }: AuditRecord): string {
  return `${AUDIT}${time}-${randomBytes(4).toString("hex")} ${user}`;
}

function putOf(key: string, record: AuditRecord): Operation {
  return { kind: "put", key, value: serializeRecord(bounded(record)) };
}

function bounded({ objects, detail, problem, ...rest }: AuditRecord): AuditRecord {
  const more = objects.length > MOST_OBJECTS ? [`and ${objects.length - MOST_OBJECTS} more`] : [];
  return {
    ...rest,
    objects: [...objects.slice(0, MOST_OBJECTS).map((id) => id.slice(0, LONGEST_ID)), ...more],
    detail: detail?.slice(0, LONGEST_TEXT) || undefined,
    problem: problem?.slice(0, LONGEST_TEXT),
  };
}
