import { Estate, type EngineSettings } from "../ownership/estate.ts";
import { isHeld } from "../ownership/model.ts";
import { BookKeeper, type KeeperOptions } from "./book-keeper.ts";

/** TaskBooks go by `namespace/name`. */
export interface Orders {
  /** Those that are being run, reverted or pruned. */
  busy: string[];
  /** Those that the cluster has for this node. Undefined until it has said: then all are kept. */
  assigned: string[] | undefined;
  /** Those that an operator has paused. */
  paused?: string[];
  /** How often everything is read. */
  everyMs: number;
}

/** Finds and repairs drift on this host, from the records alone. It needs no cluster. */
export class Keeper {
  private readonly estate: Estate;
  private readonly options: KeeperOptions;
  private readonly books = new Map<string, BookKeeper>();
  private orders: Orders | undefined;
  private sweeper: NodeJS.Timeout | undefined;

  constructor(settings: EngineSettings, options: KeeperOptions) {
    this.estate = new Estate(settings);
    this.options = options;
  }

  /**
   * Reads the records again, and resolves once the busy TaskBooks are left alone. Returns those that
   * have a record here, but are no longer this node's.
   */
  async obey(orders: Orders): Promise<string[]> {
    if (orders.everyMs !== this.orders?.everyMs) this.sweepEvery(orders.everyMs);
    this.orders = orders;
    const records = this.estate.records.all((problem) => this.options.onTrouble(problem));
    const kept = records.filter(
      ({ taskBook, drift, stakes }) =>
        drift !== "ignore" && this.isOwn(taskBook) && stakes.some(isHeld),
    );

    const stopping: Promise<void>[] = [];
    for (const [taskBook, keeper] of this.books) {
      if (kept.some((record) => record.taskBook === taskBook)) continue;
      this.books.delete(taskBook);
      stopping.push(keeper.close());
    }
    for (const record of kept) {
      const keeper = this.keeperOf(record.taskBook);
      if (orders.busy.includes(record.taskBook)) stopping.push(keeper.pause());
      else if (orders.paused?.includes(record.taskBook)) void keeper.pause();
      else keeper.resume(record);
    }
    await Promise.all(stopping);
    return records.filter((it) => !it.hasLeft && !this.isOwn(it.taskBook)).map((it) => it.taskBook);
  }

  async close(): Promise<void> {
    clearInterval(this.sweeper);
    await Promise.all([...this.books.values()].map((keeper) => keeper.close()));
  }

  private isOwn(taskBook: string): boolean {
    return this.orders?.assigned?.includes(taskBook) ?? true;
  }

  private keeperOf(taskBook: string): BookKeeper {
    const keeper =
      this.books.get(taskBook) ??
      new BookKeeper(this.estate, this.options, {
        isRival: (it) => this.isOwn(it),
        running: () => this.orders?.busy ?? [],
      });
    this.books.set(taskBook, keeper);
    return keeper;
  }

  private sweepEvery(intervalMs: number): void {
    clearInterval(this.sweeper);
    this.sweeper = setInterval(() => this.books.forEach((keeper) => keeper.sweep()), intervalMs);
  }
}
