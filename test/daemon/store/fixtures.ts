import { onTestFinished } from "vitest";
import { openEmbeddedStore } from "../../../daemon/store/embedded-store.ts";
import type { Batch, Operation, Store } from "../../../daemon/store/store.ts";
import { temporaryFolder } from "../../support/temporary.ts";

/** A log that keeps its messages. */
export function recordingLog() {
  const messages: string[] = [];
  const record = (_fields: object, message: string) => void messages.push(message);
  return { messages, debug: record, info: record, warn: record, error: record };
}

/** Closed when the current test ends. */
export async function embeddedStore(folder = temporaryFolder()) {
  const store = await openEmbeddedStore(folder);
  onTestFinished(() => store.close());
  return store;
}

/** Fires when the current test ends. */
export function testSignal() {
  const controller = new AbortController();
  onTestFinished(() => controller.abort());
  return controller.signal;
}

export function put(key: string, value: string | Buffer = "", lease?: string): Operation {
  return { kind: "put", key, value: Buffer.from(value), lease };
}

/** Commits without guards, and returns the revision. */
export async function write(store: Store, ...operations: Operation[]) {
  const outcome = await store.commit({ guards: [], operations });
  if (!outcome.committed) throw new Error("a write without guards was rejected");
  return outcome.revision;
}

export async function read(store: Store, key: string) {
  return (await store.get(key))?.value.toString();
}

export async function keysOf(store: Store, prefix = "") {
  return (await store.list(prefix, { keysOnly: true })).entries.map((entry) => entry.key);
}

/** The first batches of a watch. */
export async function take(store: Store, prefix: string, afterRevision: number, count: number) {
  const batches: Batch[] = [];
  for await (const batch of store.watch(prefix, afterRevision, testSignal())) {
    if (batches.push(batch) === count) break;
  }
  return batches;
}

export function summaryOf({ changes }: Batch) {
  return changes.map(({ key, entry }) => (entry ? `${key}=${entry.value}` : `-${key}`)).join(" ");
}
