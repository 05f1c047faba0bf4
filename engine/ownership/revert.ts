import type { ProblemData } from "../../apis/problem.ts";
import type { NodeReport } from "../../apis/report.ts";
import type { RevertJob } from "../job.ts";
import type { RunOptions } from "../run/options.ts";
import { runErrand } from "./errand.ts";
import type { Estate } from "./estate.ts";
import type { Reaction } from "./model.ts";
import { isValidation } from "./replay.ts";
import { Reversion } from "./reversion.ts";

const MOST_HELD_OFF = 20;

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
    const { revision, name: run, previous } = past;
    // What has no revision, such as a revert, takes back the holds that it had added.
    const heldOff = revision
      ? [...(record.heldOff ?? []), { ...revision, run }].slice(-MOST_HELD_OFF)
      : previous?.heldOff;
    estate.records.write({ ...reversion.recordAfter(record), reactions, heldOff });
    if (revision) site.tally.heldOff = run;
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
