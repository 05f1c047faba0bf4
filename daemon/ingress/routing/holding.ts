import type { Limits } from "../limits.ts";

/** The requests that wait for an instance to become reachable. */
export class Holding {
  private readonly limits: Limits;
  private readonly wakers = new Set<() => void>();
  private readonly counts = new Map<string, number>();

  constructor(limits: Limits) {
    this.limits = limits;
  }

  /** Returns the function that calls the wait off, or nothing if there is no room. */
  hold(service: string, forMs: number, resume: () => void): (() => void) | undefined {
    const count = this.counts.get(service) ?? 0;
    if (this.wakers.size >= this.limits.held) return undefined;
    if (count >= this.limits.heldOfOneService) return undefined;

    const leave = (): boolean => {
      if (!this.wakers.delete(wake)) return false;
      clearTimeout(timer);
      const others = (this.counts.get(service) ?? 0) - 1;
      if (others > 0) this.counts.set(service, others);
      else this.counts.delete(service);
      return true;
    };
    const wake = (): void => {
      if (leave()) resume();
    };
    const timer = setTimeout(wake, forMs);
    this.wakers.add(wake);
    this.counts.set(service, count + 1);
    return leave;
  }

  wakeAll(): void {
    for (const wake of [...this.wakers]) wake();
  }
}
