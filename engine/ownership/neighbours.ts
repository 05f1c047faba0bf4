import { Problem } from "../../apis/problem.ts";
import type { Change } from "../module/resource.ts";
import type { Catalog } from "./catalog.ts";
import { byResource, isHeld, resourceOf } from "./model.ts";
import type { BookRecord, Original, Stake, Stakes } from "./model.ts";
import { isSame } from "./same.ts";

type Self = Pick<BookRecord, "taskBook" | "after" | "turn">;

interface Neighbour {
  record: BookRecord;
  stakes: Stakes;
}

const indexes = new WeakMap<BookRecord, Map<string, Stakes>>();

/** What the host's other TaskBooks have claimed. */
export class Neighbours {
  private readonly self: Self;
  private readonly records: readonly BookRecord[];
  private readonly catalog: Catalog;
  private readonly isRival: (taskBook: string) => boolean;

  /** A TaskBook that is about to run again, or has left this node, is no rival. */
  constructor(
    self: Self,
    records: readonly BookRecord[],
    catalog: Catalog,
    isRival: (taskBook: string) => boolean = () => true,
  ) {
    this.self = self;
    this.records = records;
    this.catalog = catalog;
    this.isRival = isRival;
  }

  held(stake: Stake): Stake[] {
    return this.on(stake).flatMap(({ stakes }) => stakes.filter(isHeld));
  }

  /** What was there before the same claim of another TaskBook. */
  originalOf(stake: Stake): Original | undefined {
    const stakes = this.on(stake).flatMap((neighbour) => neighbour.stakes);
    return stakes.find(({ key, original }) => key === stake.key && original)?.original;
  }

  /** The claims of those in line with this TaskBook that have run since it did. They override its own. */
  overriding(stake: Stake): Stake[] {
    const turnOf = ({ turn = 0 }: Self): number => turn;
    return this.on(stake)
      .filter(({ record }) => this.isInLine(record) && this.isRival(record.taskBook))
      .filter(({ record }) => turnOf(record) > turnOf(this.self))
      .sort((a, b) => turnOf(a.record) - turnOf(b.record))
      .flatMap(({ stakes }) => stakes.filter(isHeld));
  }

  /** What the `turn` of a run that ends now is. */
  nextTurn(): number | undefined {
    const turns = this.records.filter((it) => this.isInLine(it)).map(({ turn = 0 }) => turn);
    return turns.length > 0 ? Math.max(...turns) + 1 : undefined;
  }

  /** Two TaskBooks conflict where each would undo what the other wants. */
  conflictOver(own: Stakes, { id, before, after }: Change): Problem | undefined {
    const { catalog } = this;
    for (const { record, stakes } of this.on(own[0])) {
      const { taskBook } = record;
      const held = this.isRival(taskBook) && !this.isInLine(record) ? stakes.filter(isHeld) : [];
      const theirs = catalog.tryFold(held, after);
      const isMet =
        theirs === undefined
          ? catalog.tryFold(held, before) === undefined
          : isSame(theirs, after) || isSame(catalog.tryFold(own, theirs), theirs);
      if (isMet) continue;
      return new Problem({
        code: "Conflict",
        message: `the TaskBook ${taskBook} wants something else of ${id}, in "${held.at(-1)?.step}"`,
        remedy: "Make the two agree, or drop one of the steps. It was left as it is.",
      });
    }
    return undefined;
  }

  /** Whether either comes `after` the other. */
  private isInLine({ taskBook, after = [] }: BookRecord): boolean {
    return after.includes(this.self.taskBook) || (this.self.after ?? []).includes(taskBook);
  }

  /** Each step asks, of every other TaskBook that the host has. */
  private on(stake: Stake): Neighbour[] {
    const resource = resourceOf(stake);
    const neighbours: Neighbour[] = [];
    for (const record of this.records) {
      const stakes = indexOf(record).get(resource);
      if (stakes) neighbours.push({ record, stakes });
    }
    return neighbours;
  }
}

function indexOf(record: BookRecord): Map<string, Stakes> {
  const known = indexes.get(record);
  if (known) return known;

  const index = byResource(record.stakes);
  indexes.set(record, index);
  return index;
}
