// Claims of several steps on one resource fold into one wanted state. A `file` followed by a `line`
// would undo each other at every run, so the first step counts on what the later ones claimed last
// time. Each of them corrects that at its turn, and what none has renewed is settled at the end.
import type { Catalog } from "./catalog.ts";
import { byResource, isHeld, resourceOf, type Move, type Stake, type Stakes } from "./model.ts";
import type { Passage } from "./passage.ts";
import { isSame } from "./same.ts";

/** A resource that is ahead of the steps. */
interface Ahead {
  stakes: Stakes;
  /** What the steps so far would have left. */
  base: unknown;
  /** What is really there. */
  left: unknown;
  awaited: Stake[];
}

export interface Wanted {
  after: unknown;
  /** The claims of later steps that have been folded in. */
  awaited: Stake[];
}

export class Folding {
  private readonly earlier: readonly Stake[];
  private readonly catalog: Catalog;
  private readonly passage: Passage;
  private ahead = new Map<string, Ahead>();
  private recorded: Map<string, Stakes> | undefined;

  constructor(earlier: readonly Stake[], catalog: Catalog, passage: Passage) {
    this.earlier = earlier;
    this.catalog = catalog;
    this.passage = passage;
  }

  /** One that starts out alike, and whose wants this one never sees. */
  fork(): Folding {
    const fork = new Folding(this.earlier, this.catalog, this.passage);
    fork.recorded = this.recordedByResource();
    fork.ahead = new Map(this.ahead);
    return fork;
  }

  want(stakes: Stakes, before: unknown): Wanted {
    const resource = resourceOf(stakes[0]);
    const known = this.ahead.get(resource);
    const ahead = known && isSame(known.left, before) ? known : undefined;
    const base = this.catalog.fold(stakes, ahead ? ahead.base : before);
    this.ahead.delete(resource);

    if (ahead && this.isAsAwaited(stakes, ahead)) {
      const awaited = ahead.awaited.slice(stakes.length);
      if (awaited.length > 0) this.ahead.set(resource, { ...ahead, base, awaited });
      return { after: before, awaited };
    }

    const kind = this.catalog.kindOf(stakes[0]);
    const isNeeded = ahead !== undefined || !isSame(base, before);
    if (!isNeeded || !kind.canFold?.(before) || !kind.canFold(base))
      return { after: base, awaited: [] };

    let after = base;
    const awaited: Stake[] = [];
    for (const stake of this.candidatesAfter(stakes, ahead)) {
      const next = this.catalog.tryFold([stake], after);
      if (next === undefined || !kind.canFold(next)) break;
      after = next;
      awaited.push(stake);
    }
    if (awaited.length > 0) {
      this.ahead.set(resource, { stakes: ahead?.stakes ?? stakes, base, left: after, awaited });
    }
    return { after, awaited };
  }

  /** After the last step: the changes that take out what was counted on in vain. */
  unsettled(): { move: Move; awaited: Stake[] }[] {
    return [...this.ahead.values()]
      .filter(({ base, left }) => !isSame(base, left))
      .map(({ stakes, base, left, awaited }) => ({
        move: { stakes, change: { id: stakes[0].id, before: left, after: base } },
        awaited,
      }));
  }

  /** If so, the rest need not be folded again, which for many lines of one file would be slow. */
  private isAsAwaited(stakes: Stakes, { awaited }: Ahead): boolean {
    return stakes.every(({ key, wish }, index) => {
      const old = awaited[index];
      return old?.key === key && isSame(this.catalog.contents.fetch(old.wish), wish);
    });
  }

  private recordedByResource(): Map<string, Stakes> {
    return (this.recorded ??= byResource(this.earlier.filter(isHeld)));
  }

  private candidatesAfter(stakes: Stakes, ahead: Ahead | undefined): Stake[] {
    const recorded: Stake[] = this.recordedByResource().get(resourceOf(stakes[0])) ?? [];
    const isOwn = ({ key }: Stake): boolean => stakes.some((it) => it.key === key);
    const own = recorded.findLast(isOwn);
    const later = ahead?.awaited ?? (own ? recorded.slice(recorded.indexOf(own) + 1) : []);
    // A step that now claims another part has given up the one that it claimed last time.
    const replaced = own ? undefined : later.find(({ trail }) => trail === stakes[0].trail);
    const candidates = later.filter(
      (it) => !isOwn(it) && it !== replaced && this.passage.isStillWritten(it),
    );

    // A state that is written for a command to see, and overridden after it, must really be there.
    const { stretch } = own ?? stakes[0];
    const overrides = ({ part }: Stake): boolean =>
      part === "whole" || stakes.some((it) => it.part === part);
    const end = candidates.findIndex((it) => it.stretch !== stretch && overrides(it));
    return end === -1 ? candidates : candidates.slice(0, end);
  }
}
