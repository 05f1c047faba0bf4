// The cards of all objects, and their links by either end.
import { setImmediate } from "node:timers/promises";
import type { GraphEdge } from "../../apis/graph.ts";
import { pause } from "../../apis/waiting.ts";
import type { Cache } from "../state/cache.ts";
import { cardOf, linesOfStatus, type Card } from "./cards.ts";

/** So few are filed by the next query in less time than it takes to notice. */
const WORTH_FILING = 200;
const GATHER_MS = 100;
const SLICE_MS = 5;
const IDLE_MS = 3_600_000;

export interface Files {
  cards: ReadonlyMap<string, Card>;
  needs: ReadonlyMap<string, ReadonlySet<GraphEdge>>;
  neededBy: ReadonlyMap<string, ReadonlySet<GraphEdge>>;
}

export class Cabinet {
  private readonly cache: Cache;
  private readonly unfiled = new Set<string>();
  private readonly cards = new Map<string, Card>();
  private readonly needs = new Map<string, Set<GraphEdge>>();
  private readonly neededBy = new Map<string, Set<GraphEdge>>();

  /** The cache must still be empty. */
  constructor(cache: Cache) {
    this.cache = cache;
    for (const table of [cache.objects, cache.statuses]) {
      table.subscribe((id) => this.unfiled.add(id));
    }
  }

  /** As current as the cache. */
  open(): Files {
    this.fileUntil(Infinity);
    return { cards: this.cards, needs: this.needs, neededBy: this.neededBy };
  }

  /** Files a large change a little at a time, so that no query has thousands of cards to make. */
  async keepUp(signal: AbortSignal): Promise<void> {
    const isBehind = (): boolean => this.unfiled.size >= WORTH_FILING;
    while (!signal.aborted) {
      if (!(await this.cache.changed.until(isBehind, IDLE_MS, signal))) continue;
      await pause(GATHER_MS, signal);
      while (!this.fileUntil(performance.now() + SLICE_MS)) await setImmediate();
    }
  }

  /** Returns whether it has filed all. */
  private fileUntil(deadline: number): boolean {
    for (const id of this.unfiled) {
      if (performance.now() > deadline) return false;
      this.unfiled.delete(id);
      this.file(id);
    }
    return true;
  }

  private file(id: string): void {
    const record = this.cache.objects.get(id);
    let card = this.cards.get(id);
    if (card?.record !== record) {
      card?.links.forEach((link) => this.unlink(link));
      card = record && cardOf(record);
      card?.links.forEach((link) => this.link(link));
    }
    if (!card) return void this.cards.delete(id);
    card.ofStatus = linesOfStatus(this.cache.statuses.get(id) ?? {});
    this.cards.set(id, card);
  }

  private link(link: GraphEdge): void {
    for (const [ends, id] of this.endsOf(link)) ends.set(id, (ends.get(id) ?? new Set()).add(link));
  }

  private unlink(link: GraphEdge): void {
    for (const [ends, id] of this.endsOf(link)) {
      ends.get(id)?.delete(link);
      if (ends.get(id)?.size === 0) ends.delete(id);
    }
  }

  private endsOf({ from, to }: GraphEdge): [Map<string, Set<GraphEdge>>, string][] {
    return [
      [this.needs, from],
      [this.neededBy, to],
    ];
  }
}
