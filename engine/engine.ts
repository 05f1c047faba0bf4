import { asProblem, throwIfAny, type ProblemData } from "../apis/problem.ts";
import type { NodeReport } from "../apis/report.ts";
import { compileTaskBook } from "./compile/taskbook.ts";
import type { Job, JobResult, Read } from "./job.ts";
import { Journal, RunJournal } from "./journal/journal.ts";
import { PendingFile } from "./journal/pending.ts";
import type { Module } from "./module/module.ts";
import { builtinsOf } from "./run/builtins.ts";
import { DiffWriter } from "./run/diff.ts";
import { Forecast } from "./run/forecast.ts";
import { Handlers } from "./run/handlers.ts";
import type { RunOptions } from "./run/state.ts";
import { StepRunner } from "./run/steps.ts";
import { Tally } from "./run/tally.ts";
import { mergeVariables } from "./run/variables.ts";

export type { RunOptions };

/**
 * Runs TaskBooks on this host. Only one job that applies may use a state folder at a time. Plans
 * write nothing, and may run beside it.
 */
export class Engine {
  private readonly modules: readonly Module[];
  private readonly stateFolder: string;
  private readonly journal: Journal;

  constructor({ modules, stateFolder }: { modules: readonly Module[]; stateFolder: string }) {
    this.modules = modules;
    this.stateFolder = stateFolder;
    this.journal = new Journal(stateFolder);
  }

  /** A failure is reported in the result, never thrown. */
  async run(job: Job, options: RunOptions): Promise<JobResult> {
    const reads = new Set<Read>();
    const tally = new Tally();
    const journal = new RunJournal(this.journal, job);
    let problem: ProblemData | undefined;
    try {
      const book = compileTaskBook(job.taskBook, this.modules);
      if (book.problems.length > 0) for (const read of book.reads) reads.add(read);
      throwIfAny(book.problems);

      const pending = new PendingFile(this.stateFolder, job.taskBook);
      const runner = new StepRunner({
        job,
        options,
        globals: {
          builtins: builtinsOf(job, reads),
          variables: mergeVariables(book.vars, job.inputs),
          registered: new Map(),
          files: book.files,
          reads,
        },
        handlers: new Handlers(book.handlers, pending, job.isPlan),
        journal,
        forecast: new Forecast(),
        diffs: new DiffWriter(),
        tally,
      });
      await runner.runSteps(book.steps);
      await runner.runHandlers();
    } catch (error) {
      problem = asProblem(error).toData();
    }

    try {
      journal.end(tally.steps, problem);
    } catch (error) {
      problem ??= asProblem(error).toData();
    }
    return { report: tally.report(problem), reads: [...reads].sort() };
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
