import type { LogEntry } from "../../apis/log.ts";
import { asProblem, type ProblemData } from "../../apis/problem.ts";
import { hasEnded } from "../../apis/report.ts";
import { pause } from "../../apis/waiting.ts";
import type { LogPage } from "../../engine/log/reading.ts";
import { parseRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import type { Questions } from "./questions.ts";

/** How long a node holds a question while its log has nothing new. */
const WAIT_MS = 3000;
const RETRY_PAUSE_MS = 500;
/** A node whose peer has died takes a moment to attach to another. */
const REATTACH_MS = 2000;

export interface LogUpdate {
  node: string;
  entries?: LogEntry[];
  offset: number;
  /** Why the log cannot be read, for now or for good. */
  problem?: ProblemData;
}

export interface LogReading {
  state: State;
  questions: Questions;
  job: string;
  journalKey: string;
  /** Whether to go on until the node has ended. */
  follows: boolean;
  signal: AbortSignal;
}

/** Yields one node's log of a run from `offset` on. An absence is told once. */
export async function* readNodeLog(
  reading: LogReading,
  node: string,
  offset: number,
): AsyncGenerator<LogUpdate, void> {
  const { state, job, follows, signal } = reading;
  let absence: { since: number; isTold: boolean } | undefined;
  while (!signal.aborted) {
    const result = state.cache.results.get(`${job}/${node}`);
    const isLive = follows && isAwaited(reading, node);
    if (result?.attempt === undefined) {
      if (!isLive) return;
      await nextResult(reading, node, WAIT_MS);
      continue;
    }

    const page = await askFor(reading, node, offset, isLive);
    if (!page) continue;
    if ("problem" in page) {
      absence ??= { since: performance.now() - page.tookMs, isTold: false };
      const isAway = performance.now() - absence.since >= REATTACH_MS;
      if (isAway && !absence.isTold) yield { node, offset, problem: page.problem };
      if (isAway && !isLive) return;
      absence.isTold = isAway;
      await pause(RETRY_PAUSE_MS, signal);
      continue;
    }

    absence = undefined;
    offset = page.offset;
    if (page.entries.length > 0) yield { node, offset, entries: page.entries };
    if (isLive || page.hasMore) continue;
    if (page.isMissing && hasEnded(result.status)) yield { node, offset, problem: gone(node) };
    return;
  }
}

function isAwaited({ state: { cache }, job }: LogReading, node: string): boolean {
  const status = cache.results.get(`${job}/${node}`)?.status ?? "pending";
  return cache.jobs.row(job) !== undefined && !hasEnded(status);
}

/** Returns whether the node's result has changed in that time. */
function nextResult(
  { state, job, signal }: LogReading,
  node: string,
  timeoutMs: number,
): Promise<boolean> {
  const resultOf = (): unknown => state.cache.results.get(`${job}/${node}`);
  const known = resultOf();
  return state.until(() => resultOf() !== known, timeoutMs, signal);
}

/** Undefined if the node ended while it was waiting for more to say. */
async function askFor(
  reading: LogReading,
  node: string,
  offset: number,
  waits: boolean,
): Promise<LogPage | { problem: ProblemData; tookMs: number } | undefined> {
  const { state, questions, job, journalKey } = reading;
  state.throwIfCutOff();
  const ended = new AbortController();
  const unsubscribe = state.cache.results.subscribe((id) => {
    if (waits && id === `${job}/${node}` && !isAwaited(reading, node)) ended.abort();
  });
  const abandon = (): void => ended.abort("ended");
  reading.signal.addEventListener("abort", abandon);
  const askedAt = performance.now();
  try {
    const question = { kind: "log", journalKey, offset, waitMs: waits ? WAIT_MS : 0 } as const;
    return parseRecord<LogPage>(await questions.ask(node, question, ended.signal));
  } catch (error) {
    if (ended.signal.aborted) return undefined;
    return { problem: asProblem(error).toData(), tookMs: performance.now() - askedAt };
  } finally {
    // Peers that lack the node, and are slow to say so, are no longer waited for.
    abandon();
    unsubscribe();
    reading.signal.removeEventListener("abort", abandon);
  }
}

function gone(node: string): ProblemData {
  return {
    code: "NotFound",
    message: `${node} has no log of this run: newer ones have pushed it out, or it was never written`,
    remedy: '"tend describe run" still shows how its steps ended.',
  };
}
