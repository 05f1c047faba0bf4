import { asProblem, type ProblemData } from "../../apis/problem.ts";
import type { NodeReport } from "../../apis/report.ts";
import type { RevertJob } from "../job.ts";
import type { Past } from "../journal/journal.ts";
import { RunJournal } from "../journal/run-journal.ts";
import { debtOf } from "../run/handlers/ledger.ts";
import type { RunOptions } from "../run/options.ts";
import { Tally } from "../run/tally.ts";
import type { Estate } from "./estate.ts";
import { blankRecord, type Reaction } from "./model.ts";
import { recoverRecord } from "./recovery.ts";
import { Reversion } from "./revert.ts";
import { worksiteAt } from "./worksite.ts";

/** A revert is a run of its own in the journal, so it can be reverted in turn. */
export async function revert(
  job: RevertJob,
  estate: Estate,
  options: RunOptions,
): Promise<NodeReport | undefined> {
  const { run: name, journalKey: key = name, taskBook } = job;
  const past = estate.journal.find((run) => run.name === job.reverts && run.taskBook === taskBook);
  if (!past) return undefined;

  const journal = new RunJournal(estate, { key, name, taskBook });
  const tally = new Tally();
  const problem = await takeBack(job, past, { estate, options, journal, tally }).catch(
    (error: unknown) => asProblem(error).toData(),
  );
  journal.end(tally.steps, { problem });
  estate.tidy();
  return tally.report(problem);
}

interface Parts {
  estate: Estate;
  options: RunOptions;
  journal: RunJournal;
  tally: Tally;
}

async function takeBack(
  { taskBook, stepTimeoutMs }: RevertJob,
  past: Past,
  { estate, options, journal, tally }: Parts,
): Promise<ProblemData | undefined> {
  const blank = blankRecord(taskBook, stepTimeoutMs);
  recoverRecord(estate, taskBook, blank);
  journal.previous = estate.records.read(taskBook);
  const current = journal.previous ?? blank;
  // The handlers as they were before the run suit what is put back.
  const reactions = united(current.reactions, past.reactions, past.previous?.reactions);
  const reversion = new Reversion(
    {
      ...worksiteAt(estate, { ...current, reactions, stepTimeoutMs }, options),
      tally,
      record(label, intent) {
        options.onProgress(tally.progress(label));
        journal.record(tally.steps, label, intent);
      },
    },
    past,
  );

  const refusal = await reversion.undo();
  const record = reversion.recordAfter(current, reactions);
  const heldOff = past.revision ? { ...past.revision, run: past.name } : record.heldOff;
  estate.records.write({ ...record, heldOff });
  const failure = await reversion.runHandlers();
  journal.release();
  return refusal ?? failure;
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
