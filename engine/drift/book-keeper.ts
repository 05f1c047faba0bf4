import type { Plea, Reply } from "../../apis/pleas.ts";
import { byResource, isHeld, type BookRecord, type Stakes } from "../ownership/model.ts";
import type { Estate } from "../ownership/estate.ts";
import { Neighbours } from "../ownership/neighbours.ts";
import { UnderWay } from "../ownership/under-way.ts";
import { worksiteAt } from "../ownership/worksite.ts";
import type { ReadOptions } from "../run/options.ts";
import { Backoff } from "./backoff.ts";
import type { News, NewsType } from "./news.ts";
import { PathWatcher } from "./path-watcher.ts";
import { RepairSlot } from "./repair-slot.ts";
import { Round } from "./round.ts";

/** An editor saves in several moves, and the file is not looked at between them. */
const SETTLE_MS = 20;
/** Wakes a round that is only for the handlers. */
const NO_RESOURCE = "";

export interface KeeperOptions extends ReadOptions {
  onNews(news: News): void;
  /** The repair of a resource waits until then, on the wall clock. */
  onPause(resource: string, until: number): void;
  onTrouble(error: unknown): void;
  /** Asks the cluster, if there is one, on behalf of a TaskBook. */
  askFor?(taskBook: string, plea: Plea): Promise<Reply>;
}

/** What a keeper knows of the host's other TaskBooks. */
interface Others {
  isRival: (taskBook: string) => boolean;
  running: () => string[];
}

/** Keeps what one TaskBook manages as it left it, one round at a time. */
export class BookKeeper {
  private readonly estate: Estate;
  private readonly options: KeeperOptions;
  private readonly others: Others;
  private readonly backoff = new Backoff();
  private readonly said = new Map<string, NewsType>();
  private readonly due = new Set<string>();
  private readonly putOff = new Set<string>();
  private readonly retries = new Map<string, NodeJS.Timeout>();
  private record: BookRecord | undefined;
  private groups = new Map<string, Stakes>();
  private watcher: PathWatcher<string> | undefined;
  private timer: NodeJS.Timeout | undefined;
  private round: Promise<void> | undefined;
  private isPaused = true;
  /** Whether handlers may be owed that have not had their try: at first, and while they wait. */
  private paysDebts = true;
  private readonly slot: RepairSlot;

  constructor(estate: Estate, options: KeeperOptions, others: Others) {
    this.estate = estate;
    this.options = options;
    this.others = others;
    this.slot = new RepairSlot(
      (plea) => options.askFor?.(this.record?.taskBook ?? "", plea),
      () => {
        this.paysDebts = true;
        this.wake(NO_RESOURCE);
      },
    );
  }

  /** Goes on by this record. What changed during a pause has been noted, and is seen to now. */
  resume(record: BookRecord): void {
    if (record !== this.record) this.adopt(record);
    this.isPaused = false;
    for (const resource of this.putOff) this.due.add(resource);
    this.putOff.clear();
    this.schedule();
  }

  /** Resolves once nothing is being repaired. */
  async pause(): Promise<void> {
    this.isPaused = true;
    await this.round;
  }

  /** Reads everything, for what no watch can see. */
  sweep(): void {
    this.watcher?.renew();
    for (const resource of this.groups.keys()) this.wake(resource);
  }

  async close(): Promise<void> {
    this.watcher?.close();
    await this.pause();
    this.slot.close();
    for (const timer of [this.timer, ...this.retries.values()]) clearTimeout(timer);
  }

  private adopt(record: BookRecord): void {
    const old = this.watcher;
    this.record = record;
    this.groups = byResource(record.stakes.filter(isHeld));
    const paths = [...this.groups].flatMap(([resource, stakes]) =>
      this.watchedFor(stakes).map((path) => [path, resource] as const),
    );
    this.watcher = new PathWatcher(paths, {
      onChange: (resource) => this.wake(resource),
      onTrouble: (error) => this.options.onTrouble(error),
    });
    old?.close();
    for (const resource of this.groups.keys()) this.wake(resource);
  }

  private watchedFor([stake]: Stakes): string[] {
    try {
      return this.estate.catalog.kindOf(stake).watched?.(stake.id) ?? [];
    } catch (error) {
      this.options.onTrouble(error);
      return [];
    }
  }

  private wake(resource: string): void {
    this.due.add(resource);
    this.schedule();
  }

  private schedule(): void {
    if (this.timer || this.round || this.isPaused || this.due.size === 0) return;
    this.timer = setTimeout(() => {
      this.timer = undefined;
      if (this.isPaused || !this.record) return;
      this.round = this.goRound(this.record)
        .catch((error: unknown) => this.options.onTrouble(error))
        .finally(() => {
          this.round = undefined;
          this.schedule();
        });
    }, SETTLE_MS);
  }

  private async goRound(record: BookRecord): Promise<void> {
    const { estate, options } = this;
    const groups = [...this.groups].filter(([it]) => this.due.has(it)).map(([, stakes]) => stakes);
    this.due.clear();
    // After a run that was cut off, the record may name what that run had just replaced.
    if (new UnderWay(estate.records, record.taskBook).journalKey !== undefined) return;

    const others = estate.records.all().filter(({ taskBook }) => taskBook !== record.taskBook);
    const neighbours = new Neighbours(record, others, estate.catalog, this.others.isRival);
    const round = new Round(record, worksiteAt(estate, record, options), neighbours, {
      backoff: this.backoff,
      said: this.said,
      putsOff: (resource) => this.putsOff(resource),
      retryIn: (resource, waitMs) => this.retryIn(resource, waitMs),
      slot: this.slot,
    });
    const { paysDebts } = this;
    this.paysDebts = false;
    for (const news of await round.run(groups, { paysDebts })) options.onNews(news);
  }

  /** Another TaskBook's run may be taking a resource over, or be in the middle of editing it. */
  private putsOff(resource: string): boolean {
    const hasComeToIt = (taskBook: string): boolean =>
      new UnderWay(this.estate.records, taskBook).resources.includes(resource);
    const isBusy = this.isPaused || this.others.running().some(hasComeToIt);
    if (isBusy) this.putOff.add(resource);
    return isBusy;
  }

  private retryIn(resource: string, waitMs: number): void {
    if (this.retries.has(resource)) return;
    const retry = (): void => {
      this.retries.delete(resource);
      this.wake(resource);
    };
    this.retries.set(resource, setTimeout(retry, waitMs));
    this.options.onPause(resource, Date.now() + waitMs);
  }
}
