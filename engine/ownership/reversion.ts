// Takes back what one run did to this host, from the journal.
import { Problem, type ProblemData } from "../../apis/problem.ts";
import { movesOf, type Past } from "../journal/journal.ts";
import { oneLine } from "../run/one-line.ts";
import { CANCELLED, outcomeOfError } from "../run/outcome.ts";
import { readState } from "./catalog.ts";
import { withoutChange } from "./merge.ts";
import { isHeld, resourceOf, type BookRecord, type Move, type Stake } from "./model.ts";
import { replay } from "./replay.ts";
import { isSame } from "./same.ts";
import { Undoer } from "./undoer.ts";
import { hostAt, type Worksite } from "./worksite.ts";

export class Reversion {
  /** The keys of the claims that have been taken back. */
  private readonly undone = new Set<string>();
  private readonly refused = new Set<string>();
  private readonly site: Worksite;
  private readonly past: Past;
  private readonly undoer: Undoer;
  private readonly firstMoves: Map<string, Move>;
  private problem: ProblemData | undefined;

  constructor(site: Worksite, past: Past) {
    this.site = site;
    this.past = past;
    this.undoer = new Undoer(site);
    const moves = movesOf(past).reverse();
    this.firstMoves = new Map(moves.map((move) => [resourceOf(move.stakes[0]), move]));
  }

  /** What it cannot take back does not keep it from the rest. Returns the first such problem. */
  async undo(): Promise<ProblemData | undefined> {
    for (const { step, intent } of this.past.intents.toReversed()) {
      if (this.site.options.signal.aborted) return CANCELLED;
      const label = oneLine(`revert ${step}`);
      if (intent.type === "moves") await this.undoMoves(label, intent.moves.toReversed());
      if (intent.type !== "action" || intent.isHandler || intent.keepsake !== undefined) continue;
      const note = oneLine(`cannot be undone: ${intent.description}`);
      this.site.tally.add(label, { status: "skipped", note });
    }
    return this.problem;
  }

  async runHandlers(): Promise<ProblemData | undefined> {
    const { problem } = await replay(this.site, { isAfterUndoing: true });
    return (await this.undoer.insist()) ?? problem;
  }

  /**
   * If no later run has changed anything: the stakes from before the run, but for those that stand
   * apart from it. Otherwise only the claims that were taken back are as they were.
   */
  recordAfter(current: BookRecord): BookRecord {
    const { previous, key, introduced } = this.past;
    const earlier = previous?.stakes ?? [];
    if (current.changedBy !== undefined && current.changedBy !== key) {
      return { ...current, stakes: exchanged(current.stakes, earlier, this.undone) };
    }
    const own = new Set(introduced ?? current.stakes.map((stake) => stake.key));
    const apart = current.stakes
      .filter((it) => isHeld(it) && !own.has(it.key) && !this.firstMoves.has(resourceOf(it)))
      .map((stake) => stake.key);
    const stakes = exchanged(earlier, current.stakes, new Set([...apart, ...this.refused]));
    return { ...current, stakes, changedBy: previous?.changedBy };
  }

  private async undoMoves(label: string, moves: Move[]): Promise<void> {
    // One may object only until another has gone, as a package does that another needs.
    let objections = new Map<Move, string>();
    for (let waiting = moves, count = Infinity; waiting.length < count;) {
      count = waiting.length;
      objections = new Map();
      for (const move of waiting) {
        const objection = await this.undoMove(label, move);
        if (objection !== undefined) objections.set(move, objection);
      }
      waiting = [...objections.keys()];
    }
    for (const [move, objection] of objections) this.leave(label, move, objection);
  }

  /** Returns the resource's objection, if it has one. */
  private async undoMove(label: string, stowed: Move): Promise<string | undefined> {
    const { catalog } = this.site;
    if (stowed.obstacle !== undefined) return stowed.obstacle;
    try {
      const move = await this.wayBack(catalog.contents.fetch(stowed));
      if (!isSame(move.change.before, move.change.after)) {
        const objection = await this.undoer.objectionTo(move);
        if (objection !== undefined) return objection;
        await this.undoer.make(label, move);
      }
      for (const { key } of stowed.stakes) this.undone.add(key);
    } catch (error) {
      for (const { key } of stowed.stakes) this.refused.add(key);
      const { problem } = this.site.tally.add(label, outcomeOfError(error));
      this.problem ??= problem;
    }
    return undefined;
  }

  private async wayBack({ stakes, change, undoing }: Move): Promise<Move> {
    const { catalog } = this.site;
    const [{ id, part }] = stakes;
    const kind = catalog.kindOf(stakes[0]);
    const now = await readState(kind, id, hostAt(this.site));
    const merged = withoutChange(kind, change, part, now);
    const isIntact =
      undoing !== undefined ||
      kind.undo?.hasLapsed?.(change.after, now) === true ||
      [change.after, merged, catalog.tryFold(stakes, now)].some((it) => isSame(it, now));
    const wanted = isIntact ? merged : undefined;
    const after = this.isAsItWas(stakes[0], now) ? now : wanted;
    if (after === undefined) throw changedSince(id);
    const isExact = isSame(after, change.before);
    return { stakes, change: { id, before: now, after }, undoing: isExact ? "exactly" : "merged" };
  }

  /** So it is where a group has restored it, or the run has been reverted before. */
  private isAsItWas(stake: Stake, now: unknown): boolean {
    const first = this.firstMoves.get(resourceOf(stake));
    if (!first || first.obstacle !== undefined) return false;
    return isSame(this.site.catalog.contents.fetch(first.change.before), now);
  }

  private leave(label: string, { change }: Move, reason: string): void {
    const note = oneLine(`cannot be undone: ${change.id} stays, since ${reason}`);
    this.site.tally.add(label, { status: "skipped", note });
  }
}

/** `stakes`, but with `others`' version of each of these keys, or without it if they have none. */
function exchanged(stakes: Stake[], others: Stake[], keys: ReadonlySet<string>): Stake[] {
  const wanted = new Map(others.filter(({ key }) => keys.has(key)).map((it) => [it.key, it]));
  const inPlace = stakes.flatMap((it) => (keys.has(it.key) ? (wanted.get(it.key) ?? []) : it));
  return [...new Set([...inPlace, ...wanted.values()])];
}

function changedSince(id: string): Problem {
  return new Problem({
    code: "Conflict",
    message: `${id} has been changed since that run, so it was left as it is`,
    remedy: "Revert the later runs first, or put it right by hand.",
  });
}
