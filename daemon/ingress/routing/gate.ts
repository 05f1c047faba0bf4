import type { Caller } from "../messages.ts";
import type { Load } from "../orders.ts";

/** Lets in as many of one Service's requests as its instances take at once, and counts them all. */
export class Gate {
  private room = Infinity;
  private queueLength = 0;
  private patienceMs = 0;
  private underWay = 0;
  /** In the order in which they came. Each starts its request. */
  private readonly queue = new Set<() => void>();
  private readonly totals = { arrivals: 0, departures: 0, turnaroundMs: 0, presenceMs: 0 };
  private countedAt = performance.now();

  get load(): Load {
    this.countPresence();
    return { ...this.totals, backlog: this.queue.size };
  }

  adjust(terms: { room: number; queueLength: number; patienceMs: number }): void {
    ({ room: this.room, queueLength: this.queueLength, patienceMs: this.patienceMs } = terms);
    this.admitWaiting();
  }

  /** Whatever `start` begins must call `leave` once, with the time at which it arrived. */
  enter(caller: Caller, start: (arrivedAt: number) => void): void {
    const arrivedAt = this.countPresence();
    this.totals.arrivals += 1;
    if (this.underWay < this.room && this.queue.size === 0) {
      this.underWay += 1;
      return start(arrivedAt);
    }
    if (this.queue.size >= this.queueLength) return caller.refuse("busy");

    const stopWaiting = (): void => {
      clearTimeout(timer);
      this.countPresence();
      this.queue.delete(admit);
      caller.watcher = undefined;
    };
    const admit = (): void => {
      stopWaiting();
      this.underWay += 1;
      start(arrivedAt);
    };
    const timer = setTimeout(() => {
      stopWaiting();
      caller.refuse("busy");
    }, this.patienceMs);
    caller.watcher = { onDrain: () => undefined, onGone: stopWaiting };
    this.queue.add(admit);
  }

  leave(arrivedAt: number): void {
    this.totals.turnaroundMs += this.countPresence() - arrivedAt;
    this.totals.departures += 1;
    this.underWay -= 1;
    // Not at once, or a queue of requests that all fail would be as deep a stack.
    if (this.queue.size > 0) queueMicrotask(() => this.admitWaiting());
  }

  private admitWaiting(): void {
    for (const admit of this.queue) {
      if (this.underWay >= this.room) return;
      admit();
    }
  }

  /** Returns the time. */
  private countPresence(): number {
    const now = performance.now();
    this.totals.presenceMs += (this.underWay + this.queue.size) * (now - this.countedAt);
    return (this.countedAt = now);
  }
}
