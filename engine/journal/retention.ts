// Which runs a node forgets, in its journal and its logs alike.

/** So that a job which runs each minute does not push out what another TaskBook last did. */
const OF_EACH_TASKBOOK = { runs: 5, withinMs: 30 * 24 * 3_600_000 };
const MOST_RUNS = 1000;

export interface KeptRun {
  taskBook: string;
  time: number;
  bytes: number;
  /** Whether it may still be going. */
  isOpen?: boolean;
}

/** Those of the earlier runs, given newest first, that have to make room for a new one. */
export function surplusOf<Run extends KeptRun>(
  earlier: readonly Run[],
  limits: { runs: number; bytes: number },
): Run[] {
  const counts = new Map<string, number>();
  const since = Date.now() - OF_EACH_TASKBOOK.withinMs;
  const wanted = earlier.filter(({ taskBook, time, isOpen = false }, index) => {
    const count = (counts.get(taskBook) ?? 0) + 1;
    counts.set(taskBook, count);
    return index + 1 < limits.runs || (time > since && (isOpen || count <= OF_EACH_TASKBOOK.runs));
  });

  const kept = new Set<Run>();
  let bytes = 0;
  for (const run of [...wanted.filter((it) => it.isOpen), ...wanted.filter((it) => !it.isOpen)]) {
    bytes += run.bytes;
    if (bytes > limits.bytes || kept.size + 1 >= MOST_RUNS) break;
    kept.add(run);
  }
  return earlier.filter((run) => !kept.has(run));
}
