import { asProblem, type ProblemData } from "../../apis/problem.ts";
import type { NodeReport } from "../../apis/report.ts";
import type { Errand } from "../job.ts";
import { RunJournal } from "../journal/run-journal.ts";
import { Suspended } from "../module/host.ts";
import { Slot } from "../run/fleet/slot.ts";
import type { RunOptions } from "../run/options.ts";
import { Tally } from "../run/tally.ts";
import { secretsOf } from "../secrets/secrets.ts";
import type { Estate } from "./estate.ts";
import { blankRecord, type BookRecord, type Reaction } from "./model.ts";
import { recoverRecord } from "./recovery.ts";
import { worksiteAt, type Worksite } from "./worksite.ts";

type Work = (given: {
  record: BookRecord;
  siteFor: (reactions: Reaction[]) => Worksite;
}) => Promise<ProblemData | undefined>;

/** Work on a TaskBook's record, which must write it. It is a run of its own in the journal. */
export async function runErrand(
  { run: name, journalKey: key = name, taskBook, stepTimeoutMs }: Errand,
  estate: Estate,
  options: RunOptions,
  work: Work,
): Promise<NodeReport> {
  const journal = new RunJournal(estate, { key, name, taskBook });
  const tally = new Tally(secretsOf(estate.stateFolder, taskBook));
  const slot = new Slot(options);
  options.log?.follow(tally);
  const blank = blankRecord(taskBook, stepTimeoutMs);
  const siteFor = (reactions: Reaction[]): Worksite => ({
    ...worksiteAt(estate, { ...blank, reactions }, options),
    tally,
    slot,
    onWaiting: (text) => options.onProgress(tally.progress(text)),
    record(label, intent) {
      options.onProgress(tally.progress(label));
      journal.record(tally.steps, label, intent);
    },
  });

  let problem: ProblemData | undefined;
  try {
    recoverRecord(estate, blank);
    journal.previous = estate.records.read(taskBook);
    problem = await work({ record: journal.previous ?? blank, siteFor });
    journal.release();
    journal.end(tally.steps, { problem });
    estate.tidy();
  } catch (error) {
    if (error instanceof Suspended) throw error;
    problem ??= asProblem(error).toData();
  }
  return tally.report(problem);
}
