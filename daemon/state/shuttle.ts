/** A trip that takes longer than this no longer holds up the next. */
const LONGEST_WAIT_MS = 50;

interface Trip<Item, Result> {
  items: Item[];
  results: Promise<Result>;
  depart(): void;
}

/**
 * Lets a crowd share trips to the store. One who comes alone goes at once. Those who come while a
 * trip is under way go together in the next, which so always begins after they asked.
 */
export class Shuttle<Item, Result> {
  private readonly carry: (items: Item[]) => Promise<Result>;
  private readonly gatherMs: () => number;
  private next: Trip<Item, Result> | undefined;
  private underWay = 0;

  /** If `gatherMs` is longer than the longest wait, the next trip waits it out, and so takes more. */
  constructor(carry: (items: Item[]) => Promise<Result>, gatherMs = (): number => 0) {
    this.carry = carry;
    this.gatherMs = gatherMs;
  }

  /** Gives what the whole trip came to. */
  take(item: Item): Promise<Result> {
    const trip = (this.next ??= this.plan());
    trip.items.push(item);
    if (this.underWay === 0 && trip.items.length === 1) trip.depart();
    return trip.results;
  }

  private plan(): Trip<Item, Result> {
    const items: Item[] = [];
    let settle: (results: Promise<Result>) => void;
    const results = new Promise<Result>((resolve) => (settle = resolve));
    const depart = (): void => {
      clearTimeout(timer);
      this.next = undefined;
      settle(this.travel(items));
    };
    const timer = setTimeout(depart, Math.max(LONGEST_WAIT_MS, this.gatherMs()));
    return { items, results, depart };
  }

  private async travel(items: Item[]): Promise<Result> {
    this.underWay += 1;
    try {
      return await this.carry(items);
    } finally {
      this.underWay -= 1;
      if (this.gatherMs() <= LONGEST_WAIT_MS) this.next?.depart();
    }
  }
}
