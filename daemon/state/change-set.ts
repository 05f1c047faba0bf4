// A change set takes effect whole or not at all. One that fits a transaction is that transaction.
// A larger one is staged as a blob, committed by a write to the head, and rolled forward.
import { messageOf, Problem } from "../../apis/problem.ts";
import { pause } from "../../apis/waiting.ts";
import type { Log } from "../log.ts";
import type { Term } from "../store/election.ts";
import { TRANSACTION_LIMITS, type Guard, type Operation } from "../store/store.ts";
import { ONLY } from "./cache.ts";
import { parseRecord, serializeRecord, type HeadRecord } from "./records.ts";
import { TICK, type State } from "./state.ts";
import { nameOf } from "./table.ts";

/** Leaves room for the head, the clock, and what is written beside a set. */
const OPERATIONS_AT_ONCE = TRANSACTION_LIMITS.operations - 8;
const BYTES_AT_ONCE = TRANSACTION_LIMITS.bytes / 2;
const IDLE_CHECK_MS = 10_000;
const RETRY_PAUSE_MS = 200;

type StagedOperation =
  Exclude<Operation, { kind: "put" }> | { kind: "put"; key: string; text: string };

export interface ChangeSet {
  /** The head as it was when the set was worked out, and anything else that must still hold. */
  guards: Guard[];
  operations: Operation[];
  /** A few writes that are made at the instant of the commit. */
  beside: Operation[];
}

/** Returns false if a guard failed. Otherwise returns once the cache shows all of the set. */
export async function commitChangeSet(state: State, set: ChangeSet): Promise<boolean> {
  const { guards, operations, beside } = set;
  const { head } = state.cache;
  operations.forEach(refuseIfTooLarge);
  if (firstTransaction(operations).length === operations.length) {
    return state.commit({ guards, operations: [...operations, ...beside, head.put(ONLY, {})] });
  }
  const staged = await state.blobs.put(serializeRecord(operations.map(toStaged)));
  return state.commit({ guards, operations: [...beside, head.put(ONLY, { staged, done: 0 })] });
}

/** The leader's duty: finishes each committed set, whoever began it. */
export async function rollForward(state: State, term: Term, log: Log): Promise<void> {
  const { cache } = state;
  while (!term.signal.aborted) {
    if (!(await cache.changed.until(() => cache.isRolling, IDLE_CHECK_MS, term.signal))) continue;
    try {
      await state.catchUp(await finishStagedSet(state, term, log));
    } catch (error) {
      log.warn({ reason: messageOf(error) }, "rolling a change set forward was interrupted");
      await pause(RETRY_PAUSE_MS, term.signal);
    }
  }
}

/** Returns the revision at which the head was last seen free. */
async function finishStagedSet(state: State, { fence }: Term, log: Log): Promise<number> {
  const { store, blobs, cache } = state;
  const key = cache.head.prefix + ONLY;
  const entry = await store.get(key);
  const { staged, done: doneBefore = 0 } = entry ? parseRecord<HeadRecord>(entry.value) : {};
  let modRevision = entry?.modRevision ?? 0;
  if (staged === undefined) return modRevision;

  const operations = parseRecord<StagedOperation[]>(await blobs.get(staged)).map(fromStaged);
  log.info({ operations: operations.length, done: doneBefore }, "rolling a change set forward");
  let done = doneBefore;
  for (const next of inTransactions(operations.slice(doneBefore))) {
    done += next.length;
    const head = cache.head.put(ONLY, done < operations.length ? { staged, done } : {});
    const outcome = await store.commit({
      guards: [fence, { key, modRevision }],
      operations: [...next, head, TICK],
    });
    if (!outcome.committed) throw new Error("another leader has taken over");
    modRevision = outcome.revision;
  }
  return modRevision;
}

/** Found out after the commit, this would leave a set that nobody can finish. */
function refuseIfTooLarge(operation: Operation): void {
  if (operation.kind !== "put" || operation.value.length <= BYTES_AT_ONCE) return;
  throw new Problem({
    code: "LimitExceeded",
    message: `the metadata of ${nameOf(operation.key)} is too large to store`,
    remedy: "Give it fewer labels.",
  });
}

export function* inTransactions(operations: Operation[]): Generator<Operation[]> {
  for (let done = 0; done < operations.length;) {
    const next = firstTransaction(operations.slice(done, done + OPERATIONS_AT_ONCE));
    done += next.length;
    yield next;
  }
}

/** As many operations from the start as fit in one transaction, and at least one. */
function firstTransaction(operations: Operation[]): Operation[] {
  let bytes = 0;
  const tooMany = operations.findIndex((operation, index) => {
    bytes += operation.kind === "put" ? operation.key.length + operation.value.length : 0;
    return index >= OPERATIONS_AT_ONCE || (index > 0 && bytes > BYTES_AT_ONCE);
  });
  return tooMany < 0 ? operations : operations.slice(0, tooMany);
}

function toStaged(operation: Operation): StagedOperation {
  if (operation.kind !== "put") return operation;
  return { kind: "put", key: operation.key, text: operation.value.toString() };
}

function fromStaged(operation: StagedOperation): Operation {
  if (operation.kind !== "put") return operation;
  return { kind: "put", key: operation.key, value: Buffer.from(operation.text) };
}
