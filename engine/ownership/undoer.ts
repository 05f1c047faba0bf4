import type { ProblemData } from "../../apis/problem.ts";
import { mergeFields } from "../module/merge-fields.ts";
import { enact } from "../run/enact.ts";
import { outcomeOfError } from "../run/outcome.ts";
import { readState } from "./catalog.ts";
import { notifiedBy, resourceOf, type Move } from "./model.ts";
import { isSame } from "./same.ts";
import { hostAt, stageAt, type Worksite } from "./worksite.ts";

/** Takes changes back, for prune and revert. */
export class Undoer {
  private readonly site: Worksite;
  private readonly done: Move[] = [];

  constructor(site: Worksite) {
    this.site = site;
  }

  /** Says why a resource must stay as it is. */
  async objectionTo({ stakes, change }: Move): Promise<string | undefined> {
    return this.site.catalog.kindOf(stakes[0]).undo?.objection?.(change, hostAt(this.site));
  }

  /** Makes the move as a step of the report, and owes the handlers of its claims. */
  async make(label: string, move: Move): Promise<void> {
    const { site } = this;
    const notes = new Set<string>();
    const host = { ...hostAt(site), note: (text: string): void => void notes.add(text) };
    const diff = await enact([move], stageAt(site, label, notifiedBy(move.stakes), host));
    const last = site.tally.steps.at(-1);
    // A step that changed several resources has one line here too.
    const report =
      last?.name === label && last.diff ? last : site.tally.add(label, { status: "changed" });
    report.diff = (report.diff ?? "") + diff;
    for (const note of notes) site.tally.remark(report, note);
    this.done.push(move);
  }

  /** Takes back those of its own moves that only stay on the disk, and returns them. */
  async putBack(isMeant: (move: Move) => boolean): Promise<Move[]> {
    const { site } = this;
    const moves = this.done.filter(
      (it) => isMeant(it) && site.catalog.kindOf(it.stakes[0]).isInert,
    );
    for (const { stakes, change } of moves.toReversed()) {
      const label = `restore ${change.id}`;
      const way = { id: change.id, before: change.after, after: change.before };
      const diff = await enact(
        [{ stakes, change: way, undoing: "exactly" }],
        stageAt(site, label, []),
      );
      site.tally.add(label, { status: "changed", diff });
    }
    return moves;
  }

  /** After the handlers: a restart must not bring back a service that has just been stopped. */
  async insist(): Promise<ProblemData | undefined> {
    const { site } = this;
    const latest = new Map(this.done.map((move) => [resourceOf(move.stakes[0]), move]));
    for (const move of site.isPlan ? [] : latest.values()) {
      const kind = site.catalog.kindOf(move.stakes[0]);
      const { id, before, after } = move.change;
      if (kind.isInert || after === null) continue;
      const label = `undo again what a handler did to ${id}`;
      try {
        const now = await readState(kind, id, hostAt(site));
        const wanted = now === null ? null : mergeFields<unknown>(after, before, now);
        if (wanted === undefined || isSame(wanted, now)) continue;
        const again = { ...move, change: { id, before: now, after: wanted } };
        const diff = await enact([again], stageAt(site, label, []));
        site.tally.add(label, { status: "changed", diff });
      } catch (error) {
        return site.tally.add(label, outcomeOfError(error)).problem;
      }
    }
    return undefined;
  }
}
