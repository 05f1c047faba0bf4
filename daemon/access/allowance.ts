import { LRUCache } from "lru-cache";
import { Problem } from "../../apis/problem.ts";

const MOST_CALLERS = 100_000;

export interface Rate {
  perSecond: number;
  burst: number;
}

/** A token bucket for each caller. */
export class Allowance {
  private readonly buckets = new LRUCache<string, { tokens: number; at: number }>({
    maxSize: MOST_CALLERS,
    sizeCalculation: () => 1,
  });

  /** Throws a problem that is worth another try if the caller has used up its share. */
  spend(caller: string, { perSecond, burst }: Rate, now = performance.now()): void {
    const { tokens: left, at } = this.buckets.get(caller) ?? { tokens: burst, at: now };
    const tokens = Math.min(burst, left + ((now - at) * perSecond) / 1000);
    if (tokens < 1) {
      const message = `${caller} may make only ${perSecond} such calls a second`;
      throw new Problem({ code: "Throttled", message, remedy: "Try again in a moment." });
    }
    this.buckets.set(caller, { tokens: tokens - 1, at: now });
  }
}
