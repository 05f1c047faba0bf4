import { asProblem, throwIfAny, type ProblemData } from "../apis/problem.ts";
import type { NodeReport } from "../apis/report.ts";
import type { Step } from "./compile/model.ts";
import { compileTaskBook } from "./compile/taskbook.ts";
import { selectsByTags, type Job, type JobResult } from "./job.ts";
import { Journal, RunJournal } from "./journal/journal.ts";
import { PendingFile } from "./journal/pending.ts";
import { UndoLog } from "./journal/undo-log.ts";
import { whenReady } from "./not-yet.ts";
import { DiffWriter } from "./run/diff.ts";
import { Flush } from "./run/handlers/flush.ts";
import { Handlers } from "./run/handlers/handlers.ts";
import { Ledger } from "./run/handlers/ledger.ts";
import { restoreLeftovers } from "./run/restoring.ts";
import { Sources, type EngineSettings } from "./run/sources.ts";
import type { RunOptions } from "./run/options.ts";
import type { RunState } from "./run/state.ts";
import { StepRunner } from "./run/steps.ts";
import { Tally } from "./run/tally.ts";

export type { RunOptions };

/**
 * Runs TaskBooks on this host. Only one job that applies may use a state folder at a time. Plans
 * write nothing, and may run beside it.
 */
export class Engine {
  private readonly settings: EngineSettings;
  private readonly journal: Journal;

  constructor(settings: EngineSettings) {
    this.settings = settings;
    this.journal = new Journal(settings.stateFolder);
  }

  /** A failure is reported in the result, never thrown. */
  async run(job: Job, options: RunOptions): Promise<JobResult> {
    const sources = new Sources(job, this.settings, options);
    const { reads, facts, otherFacts, computer, forecast } = sources;
    const tally = new Tally();
    const journal = new RunJournal(this.journal, job);
    let problem: ProblemData | undefined;
    try {
      const book = compileTaskBook(job.taskBook, this.settings.modules);
      const { library, steps } = book;
      if (book.problems.length > 0) for (const read of library.reads) reads.add(read);
      throwIfAny(book.problems);

      const globals = sources.globalsFor(book);
      const pending = new PendingFile(this.settings.stateFolder, job.taskBook);
      const handlers = new Handlers(book, globals, new Ledger(pending, job.isPlan));
      const undo = new UndoLog(this.settings.stateFolder, job.taskBook);
      const records = { otherFacts, journal, undo, tally, forecast, diffs: new DiffWriter() };
      problem = await runAll(steps, {
        job,
        options: { ...options, stateFolder: this.settings.stateFolder },
        library,
        globals,
        facts,
        handlers,
        ...records,
      });
    } catch (error) {
      problem = asProblem(error).toData();
    }

    try {
      journal.end(tally.steps, problem);
    } catch (error) {
      problem ??= asProblem(error).toData();
    }
    return {
      report: tally.report(problem),
      reads: [...reads].sort(),
      observations: computer.observations,
    };
  }

  /**
   * What a run that was cut off had done, with the step in flight `unknown`. For one that ended
   * before it could be reported, its true report. Undefined if the run had not touched the host.
   */
  interrupted(journalKey: string): NodeReport | undefined {
    const entries = this.journal.entriesOf(journalKey);
    const last = entries.at(-1);
    if (!last) return undefined;

    const tally = new Tally();
    for (const step of entries.flatMap((entry) => entry.finished)) tally.add(step.name, step);
    if (!last.next) return tally.report(last.problem);

    const name = last.next.step;
    tally.add(name, { status: "unknown", note: "tend was stopped before it recorded the outcome" });
    return tally.report({
      code: "StepFailed",
      message: `the run was cut off at "${name}", which may or may not have taken effect`,
      remedy: "Check what that step did on this node, then run the TaskBook again.",
    });
  }

  close(): Promise<void> {
    return this.journal.close();
  }
}

/** Returns the problem that ended the run, if one did. */
async function runAll(steps: readonly Step[], run: RunState): Promise<ProblemData | undefined> {
  const { handlers, job } = run;
  const runner = new StepRunner(run);
  await restoreLeftovers(run);
  const failure = await runner.runSteps(steps, handlers.roster.outermost);
  if (failure) return failure.problem;

  await whenReady(() => handlers.deliver());
  handlers.reassignOrphans();
  const failedHandler = await new Flush(runner).run();
  if (failedHandler) return failedHandler.problem;
  const isWhole = !selectsByTags(job);
  handlers.closeBooks({ isWhole });
  // A plan may not have seen every file that the run would include.
  return isWhole && run.forecast.doubt === undefined ? handlers.complaint() : undefined;
}
