import type { ProblemData } from "../../apis/problem.ts";
import type { NodeReport } from "../../apis/report.ts";
import type { RevertJob } from "../job.ts";
import { debtOf } from "../run/handlers/ledger.ts";
import type { RunOptions } from "../run/options.ts";
import { runErrand } from "./errand.ts";
import type { Estate } from "./estate.ts";
import type { Reaction } from "./model.ts";
import { Reversion } from "./reversion.ts";

export function revert(job: RevertJob, estate: Estate, options: RunOptions): Promise<NodeReport> {
  return runErrand(job, estate, options, async ({ record, siteFor }) => {
    const past = estate.journal.find(
      ({ name, taskBook }) => name === job.reverts && taskBook === job.taskBook,
    );
    if (!past) return job.hadChanged ? forgotten(job.reverts) : undefined;

    // The handlers as they were before the run suit what is put back.
    const reactions = united(record.reactions, past.reactions, past.previous?.reactions);
    const site = siteFor(reactions);
    const reversion = new Reversion(site, past);
    const refusal = await reversion.undo();
    const restored = reversion.recordAfter(record, reactions);
    const heldOff = past.revision ? { ...past.revision, run: past.name } : restored.heldOff;
    estate.records.write({ ...restored, heldOff });
    site.tally.heldOff = heldOff?.run;
    const failure = await reversion.runHandlers();
    return refusal ?? failure;
  });
}

function forgotten(run: string): ProblemData {
  return {
    code: "Expired",
    message: `this node's journal no longer has the run ${run}`,
    remedy: "Apply the TaskBook as it was before that run.",
  };
}

/** Of two with one id, the later list's wins. */
function united(...lists: (Reaction[] | undefined)[]): Reaction[] {
  const all = lists.flatMap((list) => list ?? []);
  const reactions = [...new Map(all.map((reaction) => [reaction.id, reaction])).values()];
  return reactions.sort((a, b) => Number(isValidation(b)) - Number(isValidation(a)));
}

function isValidation({ id }: Reaction): boolean {
  return debtOf(id).kind === "validation";
}
