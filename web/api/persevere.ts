import { signal } from "@preact/signals";
import { asFailure, type Failure } from "./http.ts";

const RETRY_MS = { first: 500, longest: 5000 };

/** Why some of what is on the page is not current, by the work that is held up. */
export const interruptions = signal<ReadonlyMap<symbol, Failure>>(new Map());

export interface Work {
  /** Calls `succeed` as soon as it is getting answers. Resolves once there is nothing more to ask. */
  attempt(signal: AbortSignal, succeed: () => void): Promise<void>;
  onFailure(failure: Failure): void;
}

/**
 * Tries again for as long as a failure may pass, and returns what stops it. A hidden tab lets go of
 * its connections, because a browser allows all its tabs only six to one peer.
 */
export function persevere(work: Work): () => void {
  const id = Symbol();
  let current = new AbortController();
  let isFinished = false;

  const run = async (signal: AbortSignal): Promise<void> => {
    let waitMs = RETRY_MS.first;
    const succeed = (): void => {
      waitMs = RETRY_MS.first;
      noteInterruption(id, undefined);
    };
    while (!isFinished) {
      const failure = await work.attempt(signal, succeed).then(() => undefined, asFailure);
      if (signal.aborted) return;
      isFinished = !failure?.isPassing;
      noteInterruption(id, isFinished ? undefined : failure);
      if (failure) work.onFailure(failure);
      if (!isFinished) await pause(waitMs, signal);
      waitMs = Math.min(waitMs * 2, RETRY_MS.longest);
    }
  };
  const restart = (): void => {
    current.abort();
    current = new AbortController();
    if (!document.hidden) void run(current.signal);
  };

  document.addEventListener("visibilitychange", restart);
  restart();
  return () => {
    document.removeEventListener("visibilitychange", restart);
    current.abort();
    noteInterruption(id, undefined);
  };
}

/** Ends early if the signal fires. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, ms);
    signal.addEventListener("abort", end);
  });
}

function noteInterruption(id: symbol, failure: Failure | undefined): void {
  const all = new Map(interruptions.peek());
  if (failure) interruptions.value = all.set(id, failure);
  else if (all.delete(id)) interruptions.value = all;
}
