// Sees to the claims that nothing makes any more: lists them, or takes them back one by one.
import { isDeepStrictEqual } from "node:util";
import { messageOf, type ProblemData } from "../../apis/problem.ts";
import type { Orphan } from "../../apis/report.ts";
import { oneLine } from "../run/label.ts";
import { outcomeOfError } from "../run/outcome.ts";
import { readState } from "./catalog.ts";
import { withoutChange } from "./merge.ts";
import { byResource, isHeld, resourceOf, type Move, type Stake, type Stakes } from "./model.ts";
import type { Neighbours } from "./neighbours.ts";
import { Undoer } from "./undoer.ts";
import { hostAt, type Worksite } from "./worksite.ts";

const CHANGED_SINCE = "it has been changed since";

export interface Pruned {
  /** Without those that are gone. */
  stakes: Stake[];
  orphans: Orphan[];
}

export class Pruner {
  readonly undoer: Undoer;
  /** The first removal that failed. */
  problem: ProblemData | undefined;
  private readonly site: Worksite;
  private readonly neighbours: Neighbours;
  private readonly stakes: readonly Stake[];
  private readonly held: Map<string, Stakes>;
  private readonly gone = new Set<Stake>();
  private readonly reasons = new Map<Stake, string>();

  constructor(site: Worksite, stakes: readonly Stake[], neighbours: Neighbours) {
    this.site = site;
    this.undoer = new Undoer(site);
    this.stakes = stakes;
    this.neighbours = neighbours;
    this.held = byResource(stakes.some(isOrphan) ? stakes.filter(isHeld) : []);
  }

  /** Even without `undoes`, an orphan of which nothing is left is forgotten. */
  async run({ undoes }: { undoes: boolean }): Promise<Pruned> {
    // What one resource waits for, such as a package that needs it, may go later in the same round.
    let waiting = [...byResource(this.stakes.filter(isOrphan)).values()].reverse();
    for (let count = Infinity; waiting.length < count;) {
      count = waiting.length;
      const still: Stakes[] = [];
      for (const dropped of waiting) if (!(await this.seeTo(dropped, undoes))) still.push(dropped);
      waiting = still;
    }

    const stakes = this.survivors();
    const listed = stakes.filter((stake) => isOrphan(stake) && !stake.isImplied);
    const orphans = listed.map((stake) => orphanOf(stake, this.reasons.get(stake)));
    return { stakes, orphans };
  }

  /** Returns false if the resource objects for now. */
  private async seeTo(dropped: Stakes, undoes: boolean): Promise<boolean> {
    const label = oneLine(`prune ${dropped.at(-1)?.step}`);
    const explain = (reason: string): void => dropped.forEach((it) => this.reasons.set(it, reason));
    try {
      const move = await this.wayBack(dropped);
      if (!move) return true;
      if (!isDeepStrictEqual(move.change.before, move.change.after)) {
        if (!undoes) return true;
        const objection = await this.undoer.objectionTo(move);
        if (objection !== undefined) {
          explain(objection);
          return false;
        }
        await this.undoer.make(label, move);
      }
      for (const stake of move.stakes) this.gone.add(stake);
    } catch (error) {
      explain(oneLine(messageOf(error)));
      const report = undoes ? this.site.tally.add(label, outcomeOfError(error)) : undefined;
      this.problem ??= report?.problem;
    }
    return true;
  }

  /** The move that takes back as many of the dropped claims as can be, and keeps all the others. */
  private async wayBack(dropped: Stakes): Promise<Move | undefined> {
    const { catalog } = this.site;
    const [first] = dropped;
    const before = await readState(catalog.kindOf(first), first.id, hostAt(this.site));
    const kept = [...(this.held.get(resourceOf(first)) ?? []), ...this.neighbours.held(first)];

    let after = before;
    const undone: Stake[] = [];
    for (const stake of dropped.toReversed()) {
      const way = this.without(stake, after, kept);
      if ("reason" in way) this.reasons.set(stake, way.reason);
      else {
        after = way.state;
        undone.unshift(stake);
      }
    }
    const [earliest, ...rest] = undone;
    if (!earliest) return undefined;
    const original = catalog.contents.fetch(earliest.original);
    const isExact = original && "state" in original && isDeepStrictEqual(original.state, after);
    const change = { id: first.id, before, after };
    return { stakes: [earliest, ...rest], change, undoing: isExact ? "exactly" : "merged" };
  }

  private without(
    stake: Stake,
    now: unknown,
    kept: Stake[],
  ): { state: unknown } | { reason: string } {
    const { catalog } = this.site;
    const original = catalog.contents.fetch(stake.original);
    const insisted = catalog.tryFold([stake], now);
    const holds = isDeepStrictEqual(insisted, now);
    const withKept = (state: unknown): unknown =>
      state === undefined ? undefined : catalog.tryFold(kept, state);
    const isOverridden = kept.length > 0 && isDeepStrictEqual(withKept(insisted), now);
    const isMoot = !holds && (now === null || isOverridden);
    if (!original || ("obstacle" in original && isMoot)) return { state: now };
    if ("obstacle" in original) return { reason: original.obstacle };

    const change = {
      id: stake.id,
      before: original.state,
      after: catalog.tryFold([stake], original.state),
    };
    const isExact = isDeepStrictEqual(withKept(change.after), now);
    if (!isExact && isMoot) return { state: now };
    const merged = isExact
      ? original.state
      : withoutChange(catalog.kindOf(stake), change, stake.part, now);
    if (isDeepStrictEqual(merged, now)) return { state: now };
    if (merged === undefined || !(isExact || holds)) return { reason: CHANGED_SINCE };
    const state = withKept(merged);
    return state === undefined ? { reason: "other steps still need it" } : { state };
  }

  /** A claim that has taken over the same part takes over what was there before, too. */
  private survivors(): Stake[] {
    const partOf = (stake: Stake): string => `${resourceOf(stake)}\0${stake.part}`;
    const originals = new Map([...this.gone].map((stake) => [partOf(stake), stake.original]));
    const survivors = this.stakes.filter((stake) => !this.gone.has(stake));
    if (originals.size === 0) return survivors;
    return survivors.map((stake) =>
      stake.original ? stake : { ...stake, original: originals.get(partOf(stake)) },
    );
  }
}

export function orphanOf({ kind, id, step }: Stake, reason?: string): Orphan {
  return reason === undefined ? { step, kind, id } : { step, kind, id, reason };
}

function isOrphan({ standing }: Stake): boolean {
  return standing === "orphan";
}
