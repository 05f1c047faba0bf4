// Sees to the claims that nothing makes any more: lists them, or takes them back one by one.
import { messageOf, type ProblemData } from "../../apis/problem.ts";
import type { Orphan } from "../../apis/report.ts";
import type { Value } from "../../apis/values/value.ts";
import { oneLine } from "../run/one-line.ts";
import { outcomeOfError } from "../run/outcome.ts";
import { readState } from "./catalog.ts";
import { byResource, isHeld, notifiedBy, resourceOf } from "./model.ts";
import type { Move, Stake, Stakes } from "./model.ts";
import type { Neighbours } from "./neighbours.ts";
import { replay } from "./replay.ts";
import { isSame } from "./same.ts";
import { marksIn, marksOn } from "./trail.ts";
import { Undoer } from "./undoer.ts";
import { wayBack } from "./way-back.ts";
import { hostAt, type Worksite } from "./worksite.ts";

export interface Pruning {
  /** Even without it, an orphan of which nothing is left is forgotten. */
  undoes: boolean;
  /** The specs of TaskBooks that may be about to take a step over. */
  successors?: readonly Value[];
}

export class Pruner {
  readonly undoer: Undoer;
  /** The first removal that failed. */
  problem: ProblemData | undefined;
  private readonly site: Worksite;
  private readonly neighbours: Neighbours;
  private readonly all: readonly Stake[];
  private readonly held: Map<string, Stakes>;
  private readonly gone = new Set<Stake>();
  private readonly spared = new Set<Stake>();
  private readonly reasons = new Map<Stake, string>();

  constructor(site: Worksite, stakes: readonly Stake[], neighbours: Neighbours) {
    this.site = site;
    this.undoer = new Undoer(site);
    this.all = stakes;
    this.neighbours = neighbours;
    this.held = byResource(stakes.some(isOrphan) ? stakes.filter(isHeld) : []);
  }

  /** Those that are left. A claim that has taken over a part takes over what was there before, too. */
  get stakes(): Stake[] {
    const partOf = (stake: Stake): string => `${resourceOf(stake)}\0${stake.part}`;
    const originals = new Map([...this.gone].map((stake) => [partOf(stake), stake.original]));
    return this.left().map((stake) => {
      if (this.spared.has(stake)) return { ...stake, wasSpared: true };
      const inherited = originals.size > 0 && !stake.original && originals.get(partOf(stake));
      return inherited ? { ...stake, original: inherited } : stake;
    });
  }

  get orphans(): Orphan[] {
    const listed = this.left().filter((stake) => isOrphan(stake) && !stake.isImplied);
    return listed.map((stake) => orphanOf(stake, this.reasons.get(stake)));
  }

  async run({ undoes, successors = [] }: Pruning): Promise<void> {
    const orphans = this.all.filter(isOrphan);
    if (undoes && orphans.length > 0) this.spare(orphans, marksIn(successors));

    // What one resource waits for, such as a package that needs it, may go later in the same round.
    let waiting = [...byResource(orphans).values()].reverse();
    for (let count = Infinity; waiting.length < count;) {
      count = waiting.length;
      const still: Stakes[] = [];
      for (const dropped of waiting) {
        const isSpared = dropped.some((stake) => this.spared.has(stake));
        if (!(await this.seeTo(dropped, undoes && !isSpared))) still.push(dropped);
      }
      waiting = still;
    }
  }

  /** Runs the recorded handlers. If a group's `validate` fails, its pruned files are put back. */
  async runHandlers(): Promise<ProblemData | undefined> {
    const { problem, invalid } = await replay(this.site, { isAfterUndoing: true });
    if (!invalid) return problem;
    const isGuarded = ({ stakes }: Move): boolean => notifiedBy(stakes).includes(invalid.id);
    const restored = await this.undoer.putBack(isGuarded);
    for (const stake of restored.flatMap(({ stakes }) => stakes)) {
      this.gone.delete(stake);
      this.reasons.set(stake, "its group does not pass its validation without it");
    }
    if (restored.length > 0) this.site.debts.settle(invalid.id);
    return problem;
  }

  private left(): Stake[] {
    return this.all.filter((stake) => !this.gone.has(stake));
  }

  /** Only once, since the other TaskBook may turn out to mean something else by that step. */
  private spare(orphans: readonly Stake[], marks: ReadonlySet<string>): void {
    for (const stake of orphans) {
      if (stake.wasSpared || !marksOn(stake.trail).some((mark) => marks.has(mark))) continue;
      this.spared.add(stake);
      this.reasons.set(stake, "its step seems to have moved to another TaskBook");
    }
  }

  /** Returns false if the resource objects for now. */
  private async seeTo(dropped: Stakes, undoes: boolean): Promise<boolean> {
    const label = oneLine(`prune ${dropped.at(-1)?.step}`);
    const explain = (reason: string): void => dropped.forEach((it) => this.reasons.set(it, reason));
    try {
      const { catalog } = this.site;
      const [first] = dropped;
      const now = await readState(catalog.kindOf(first), first.id, hostAt(this.site));
      const kept = [...(this.held.get(resourceOf(first)) ?? []), ...this.neighbours.held(first)];
      const { move, refusals } = wayBack({ dropped, kept, now }, catalog);
      for (const [stake, reason] of refusals) this.reasons.set(stake, reason);
      if (!move) return true;
      if (!isSame(move.change.before, move.change.after)) {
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
}

function orphanOf({ kind, id, step }: Stake, reason?: string): Orphan {
  return reason === undefined ? { step, kind, id } : { step, kind, id, reason };
}

function isOrphan({ standing }: Stake): boolean {
  return standing === "orphan";
}
