// When something keeps undoing a repair, repairing at once would only restart services for ever.

export const BACKOFF = {
  /** So many repairs of one resource are made at once. */
  repairs: 10,
  firstPauseMs: 1000,
  longestPauseMs: 300_000,
  /** A resource that is left alone for this long after a repair starts afresh. */
  calmMs: 30_000,
} as const;

interface History {
  repairs: number;
  lastAt: number;
}

/** Times are in milliseconds, on any one clock. */
export class Backoff {
  private readonly histories = new Map<string, History>();
  /** The resources that drifted again soon after their last repair, and are waiting. */
  private readonly waiting = new Set<string>();

  /** For a resource that has drifted: how long its repair has to wait. */
  waitFor(resource: string, now: number): number {
    const history = this.histories.get(resource);
    if (!history) return 0;
    if (!this.waiting.has(resource) && now - history.lastAt > BACKOFF.calmMs) {
      this.histories.delete(resource);
      return 0;
    }
    const waitMs = Math.max(0, history.lastAt + pauseAfter(history.repairs) - now);
    if (waitMs > 0) this.waiting.add(resource);
    return waitMs;
  }

  noteRepair(resource: string, now: number): void {
    const repairs = (this.histories.get(resource)?.repairs ?? 0) + 1;
    this.histories.set(resource, { repairs, lastAt: now });
    this.waiting.delete(resource);
  }

  /** For a resource that was found to be right. */
  noteCalm(resource: string): void {
    this.waiting.delete(resource);
  }
}

function pauseAfter(repairs: number): number {
  if (repairs < BACKOFF.repairs) return 0;
  return Math.min(BACKOFF.firstPauseMs * 2 ** (repairs - BACKOFF.repairs), BACKOFF.longestPauseMs);
}
