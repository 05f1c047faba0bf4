import { Problem } from "../../apis/problem.ts";
import { type Operation, type Transaction, TRANSACTION_LIMITS } from "./store.ts";

/** Well inside what LMDB takes, so that whatever one back end holds the other can hold too. */
export const MAX_KEY_BYTES = 1024;
const SPARE = 8;

/** Refuses, alike for every back end, what any of them could not apply. */
export function checkTransaction({ guards, operations }: Transaction): void {
  const keys = [...guards.map((guard) => guard.key), ...operations.map(targetOf)];
  checkLimit(guards.length, TRANSACTION_LIMITS.guards, "guards");
  checkLimit(operations.length, TRANSACTION_LIMITS.operations, "operations");
  checkLimit(bytesIn(operations), TRANSACTION_LIMITS.bytes, "bytes");
  for (const key of keys) checkLimit(Buffer.byteLength(key), MAX_KEY_BYTES, "bytes in a key");

  const removals = operations.filter((operation) => operation.kind !== "put");
  const written = new Set<string>();
  for (const put of operations.filter((operation) => operation.kind === "put")) {
    if (written.has(put.key) || removals.some((removal) => touches(removal, put.key))) {
      throw new Problem({
        code: "Internal",
        message: `a transaction writes the key "${put.key}" twice`,
        remedy: "This is a bug in tend. Please report it.",
      });
    }
    written.add(put.key);
  }
}

export function bytesIn(operations: Operation[]): number {
  return operations.reduce((sum, operation) => sum + sizeOf(operation), 0);
}

function targetOf(operation: Operation): string {
  return operation.kind === "deletePrefix" ? operation.prefix : operation.key;
}

function sizeOf(operation: Operation): number {
  const valueBytes = operation.kind === "put" ? operation.value.length : 0;
  return Buffer.byteLength(targetOf(operation)) + valueBytes;
}

function touches(operation: Operation, key: string): boolean {
  return operation.kind === "deletePrefix"
    ? key.startsWith(operation.prefix)
    : key === operation.key;
}

function checkLimit(count: number, limit: number, unit: string): void {
  if (count <= limit) return;
  throw new Problem({
    code: "LimitExceeded",
    message: `a write to the store has ${count} ${unit}, and the limit is ${limit}`,
    remedy: "Make the object or its name smaller.",
  });
}

/** Whether so much is within the limits, with room for a few guards and operations more. */
export function fitsWithRoom(size: Record<keyof typeof TRANSACTION_LIMITS, number>): boolean {
  return (
    size.bytes <= TRANSACTION_LIMITS.bytes / 2 &&
    size.guards <= TRANSACTION_LIMITS.guards - SPARE &&
    size.operations <= TRANSACTION_LIMITS.operations - SPARE
  );
}

/** Joins transactions in order, as far as they fit. */
export function batchesOf(writes: readonly Transaction[]): Transaction[] {
  const batches: Transaction[] = [];
  let bytes = Infinity;
  for (const { guards, operations } of writes) {
    const last = batches.at(-1);
    bytes += bytesIn(operations);
    const fits =
      last !== undefined &&
      fitsWithRoom({
        guards: last.guards.length + guards.length,
        operations: last.operations.length + operations.length,
        bytes,
      });
    if (fits) {
      last.guards.push(...guards);
      last.operations.push(...operations);
    } else {
      batches.push({ guards: [...guards], operations: [...operations] });
      bytes = bytesIn(operations);
    }
  }
  return batches;
}
