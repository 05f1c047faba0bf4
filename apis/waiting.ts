import { setTimeout as delay } from "node:timers/promises";

/** Node's timers fire at once when given more than this, which is about 25 days. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Waits for a time, or until the signal fires. Never rejects. */
export async function pause(milliseconds: number, signal?: AbortSignal): Promise<void> {
  for (let rest = milliseconds; rest > 0 && !signal?.aborted; rest -= LONGEST_TIMER_MS) {
    await delay(Math.min(rest, LONGEST_TIMER_MS), undefined, { signal }).catch(() => undefined);
  }
}

/** Like `Promise.all`, but it leaves nothing running when it rejects. */
export async function allOrFirstFailure<Work extends readonly unknown[] | []>(
  work: Work,
): Promise<{ -readonly [Index in keyof Work]: Awaited<Work[Index]> }> {
  await Promise.allSettled(work);
  return Promise.all(work);
}

/** Wakes those who wait for some state to change. */
export class Notifier {
  private readonly listeners = new Set<() => void>();

  notify(): void {
    for (const listener of [...this.listeners]) listener();
  }

  /** Returns the function that ends the subscription. */
  subscribe(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** Resolves true once the condition holds, or false when the time is up or the signal fires. */
  until(condition: () => boolean, timeoutMs: number, signal?: AbortSignal): Promise<boolean> {
    if (condition()) return Promise.resolve(true);
    if (signal?.aborted) return Promise.resolve(false);

    return new Promise((resolve) => {
      const settle = (held: boolean): void => {
        clearTimeout(timer);
        unsubscribe();
        signal?.removeEventListener("abort", giveUp);
        resolve(held);
      };
      const giveUp = (): void => settle(false);
      const timer = setTimeout(giveUp, Math.min(timeoutMs, LONGEST_TIMER_MS));
      const unsubscribe = this.subscribe(() => {
        if (condition()) settle(true);
      });
      signal?.addEventListener("abort", giveUp);
    });
  }
}

/**
 * Gives the work a signal that also fires when the time is up. Unlike `AbortSignal.any` on Node 20,
 * it leaves nothing behind on a signal that lives long.
 */
export async function withinTime<Result>(
  timeoutMs: number,
  outer: AbortSignal,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const own = new AbortController();
  const abort = (): void => own.abort();
  const timer = setTimeout(abort, Math.min(timeoutMs, LONGEST_TIMER_MS));
  if (outer.aborted) abort();
  outer.addEventListener("abort", abort);
  try {
    return await work(own.signal);
  } finally {
    clearTimeout(timer);
    outer.removeEventListener("abort", abort);
  }
}
