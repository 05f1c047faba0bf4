// Gives memory back to the system, which neither V8 nor glibc would do for a daemon at rest.
import { getHeapStatistics } from "node:v8";
import { MiB } from "../apis/limits.ts";
import { messageOf } from "../apis/problem.ts";
import { pause } from "../apis/waiting.ts";
import type { Log } from "./log.ts";

const TRIM_EVERY_MS = 30_000;
/** From malloc.h. */
const M_TRIM_THRESHOLD = -1;
const M_MMAP_THRESHOLD = -3;
/** Unless they are set, both rise to tens of MiB. */
const THRESHOLD_BYTES = MiB;
/** Compacting stops the thread, which gossips, for a few milliseconds a MiB. */
const MOST_COMPACTED_BYTES = 48 * MiB;

/**
 * Returns what gives back the free pages of the C library's heaps. Left to itself, glibc keeps all
 * the heap of a thread that has ended if one block in it is still in use.
 */
export async function loadTrimmer(): Promise<() => void> {
  const { default: koffi } = await import("koffi");
  const libc = koffi.load("libc.so.6");
  const setOption = libc.func("int mallopt(int option, int value)");
  const trim = libc.func("int malloc_trim(size_t keptBytes)");
  setOption(M_TRIM_THRESHOLD, THRESHOLD_BYTES);
  setOption(M_MMAP_THRESHOLD, THRESHOLD_BYTES);
  return () => void trim(0);
}

/** Goes on until the signal fires. With another C library it does nothing. */
export async function keepTrimming(log: Log, signal: AbortSignal): Promise<void> {
  const trim = await loadTrimmer().catch((error: unknown) =>
    log.debug({ reason: messageOf(error) }, "freed memory is left to the C library"),
  );
  while (trim && !signal.aborted) {
    trim();
    await pause(TRIM_EVERY_MS, signal);
  }
}

/** V8 collects as a thread allocates, so one at rest keeps the garbage of its last work. */
export async function compactHeap(): Promise<void> {
  if (!process.features.inspector) return;
  if (getHeapStatistics().used_heap_size > MOST_COMPACTED_BYTES) return;
  // Such a session is within the thread, and opens no port.
  const { Session } = await import("node:inspector/promises");
  const session = new Session();
  session.connect();
  await session.post("HeapProfiler.collectGarbage");
  session.disconnect();
}
