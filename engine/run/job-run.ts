import { policiesOf } from "../../apis/kinds/task-book.ts";
import { asProblem, throwIfAny, type ProblemData } from "../../apis/problem.ts";
import { compileTaskBook, type CompiledTaskBook } from "../compile/taskbook.ts";
import { selectsByTags, type Job, type JobResult } from "../job.ts";
import { movesOf, type Past } from "../journal/journal.ts";
import { PendingFile } from "../journal/pending.ts";
import { startOf, type Start } from "../journal/resumption.ts";
import { RunJournal } from "../journal/run-journal.ts";
import { UndoLog } from "../journal/undo-log.ts";
import { HandedOver } from "../module/handed-over.ts";
import { Suspended } from "../module/host.ts";
import type { Estate } from "../ownership/estate.ts";
import {
  blankRecord,
  bookIdOf,
  type BookRecord,
  type Hold,
  type Reaction,
} from "../ownership/model.ts";
import { recoverRecord } from "../ownership/recovery.ts";
import { revisionOf } from "../ownership/revision.ts";
import { Tenure } from "../ownership/tenure.ts";
import { secretsOf } from "../secrets/secrets.ts";
import { bequestOf, inherit, readBequest, writeBequest, type Bequest } from "./bequest.ts";
import { WorkingClock } from "./clock.ts";
import { reactionsFor, runCourse } from "./course.ts";
import { DiffWriter } from "./diff.ts";
import { Slot } from "./fleet/slot.ts";
import type { Forecast } from "./forecast.ts";
import { Glimpses } from "./glimpses.ts";
import { Handlers } from "./handlers/handlers.ts";
import { Ledger } from "./handlers/ledger.ts";
import type { RunOptions } from "./options.ts";
import { forgottenReads, proofOf } from "./repetition.ts";
import { Sources } from "./sources.ts";
import type { RunState } from "./state.ts";
import { Strides } from "./strides.ts";
import { Tally } from "./tally.ts";

/** What the plans of one submission pass on to each other. */
export interface Series {
  forecast: Forecast;
  records: Map<string, BookRecord>;
  bequests: Map<string, Bequest | undefined>;
}

interface Precedents {
  series: Series;
  /** What the journal has of this very job. */
  past: Past | undefined;
}

/** One job, from its TaskBook's text to its report and its record. */
export class JobRun {
  private readonly job: Job;
  private readonly estate: Estate;
  private readonly options: RunOptions;
  private readonly series: Series;
  private readonly taskBook: string;
  private readonly sources: Sources;
  private readonly journal: RunJournal;
  private readonly tally: Tally;
  private readonly start: Start;
  private problem: ProblemData | undefined;
  private introduced: string[] | undefined;

  constructor(job: Job, estate: Estate, options: RunOptions, { series, past }: Precedents) {
    const { run: name, journalKey: key = name } = job;
    const settings = { modules: estate.catalog.modules, stateFolder: estate.stateFolder };
    this.job = job;
    this.estate = estate;
    this.options = options;
    this.series = series;
    this.taskBook = bookIdOf(job.taskBook);
    const secrets = secretsOf(estate.stateFolder, this.taskBook, job.isPlan);
    this.sources = new Sources(job, settings, options, { forecast: series.forecast, secrets });
    this.tally = new Tally(secrets);
    this.start = startOf(job, this.taskBook, past, estate);

    const { transcript, past: earlier } = this.start;
    options.log?.follow(this.tally, transcript);
    const { reads, computer } = this.sources;
    const { observations } = computer;
    // The steps that are replayed read nothing anew.
    for (const read of earlier?.reads ?? []) reads.add(read);
    observations.push(...(earlier?.observations ?? []));
    const recollections = transcript.isKept ? { transcript, reads, observations } : undefined;
    this.journal = new RunJournal(estate, { key, name, taskBook: this.taskBook }, recollections);
  }

  async perform(): Promise<JobResult> {
    const { job, journal, tally, sources } = this;
    const reactions = await this.noting(() => this.runUnlessHeldOff()).catch((error: unknown) => {
      // The next daemon must find the step of a command that goes on still in flight.
      if (!(error instanceof HandedOver)) journal.suspend(tally.steps);
      throw error;
    });
    const seen = {
      reads: [...sources.reads].sort(),
      observations: [...new Map(sources.computer.observations.map((it) => [it.id, it])).values()],
    };
    await this.noting(() => {
      const isContinuous =
        journal.hasMoved && policiesOf(job.taskBook.spec.value).mode !== "manual";
      const revision = isContinuous ? revisionOf(job, sources.reads) : undefined;
      journal.end(tally.steps, {
        problem: this.problem,
        reactions,
        revision,
        proof: journal.hasBegun && !this.problem ? proofOf(job, seen) : undefined,
        introduced: this.introduced,
      });
      if (!job.isPlan) this.estate.tidy();
    });
    return { report: tally.report(this.problem), ...seen };
  }

  private async runUnlessHeldOff(): Promise<Reaction[]> {
    const { job, estate, taskBook } = this;
    const { reads } = this.sources;
    const book = compileTaskBook(job.taskBook, estate.catalog.modules);
    if (book.problems.length > 0) for (const read of book.library.reads) reads.add(read);
    throwIfAny(book.problems);

    if (!job.isPlan) recoverRecord(estate, blankRecord(taskBook, job.stepTimeoutMs));
    const { past, isResumed } = this.start;
    if (past && isResumed) this.journal.resume(past);
    const holds = estate.records.read(taskBook)?.heldOff ?? [];
    const hold = holds.findLast((it) => revisionOf(job, it.reads).digest === it.digest);
    if (hold && !job.isAsked && !isResumed) {
      for (const read of hold.reads) reads.add(read);
      this.tally.heldOff = hold.run;
      return [];
    }
    const forgotten = past ? undefined : forgottenReads(job, estate.journal);
    if (forgotten) {
      for (const read of forgotten) reads.add(read);
      return [];
    }

    this.sources.secretReader.recall();
    const run = this.stateFor(book);
    this.takeOver(run);
    await this.noting(async () => (this.problem = await runCourse(book, run, { isResumed })));
    await this.noting(() => this.handOn(run));
    // Some of its steps, run by their tags, do not lift a hold on the whole.
    return this.record(run, hold && selectsByTags(job) ? holds : undefined);
  }

  private takeOver(run: RunState): void {
    const { bequests } = this.series;
    for (const other of this.job.after ?? []) {
      const bequest = bequests.has(other)
        ? bequests.get(other)
        : readBequest(this.estate.stateFolder, other);
      if (bequest) inherit(bequest, run);
    }
  }

  /** A run that has left steps out by their tags takes nothing away from a whole one's. */
  private async handOn(run: RunState): Promise<void> {
    const { job, taskBook, estate } = this;
    if (selectsByTags(job) && readBequest(estate.stateFolder, taskBook)) return;
    const bequest = await bequestOf(run);
    if (job.isPlan) this.series.bequests.set(taskBook, bequest);
    else writeBequest(estate.stateFolder, taskBook, bequest);
  }

  private stateFor(book: CompiledTaskBook): RunState {
    const { job, estate, options, sources, journal, tally } = this;
    const stored = estate.records.all().map((record) => [record.taskBook, record] as const);
    const records = new Map([...stored, ...this.series.records]);
    const isRival = (other: string): boolean =>
      this.series.records.has(other) || (job.isRival?.(other) ?? true);
    const tenure = new Tenure({ ...job, isRival }, book, estate, [...records.values()]);
    journal.previous = tenure.previous;

    const globals = sources.globalsFor(book);
    const { transcript } = this.start;
    const pending = new PendingFile(estate.stateFolder, this.taskBook);
    const ledger = new Ledger(pending, job.isPlan, () => transcript.isReplaying);
    return {
      job,
      options: { ...options, stateFolder: estate.stateFolder },
      library: book.library,
      catalog: estate.catalog,
      globals,
      kept: new Map(),
      facts: sources.facts,
      otherFacts: sources.otherFacts,
      handlers: new Handlers(book, globals, ledger),
      tenure,
      journal,
      strides: new Strides(),
      glimpses: new Glimpses(),
      undo: new UndoLog(estate.stateFolder, job.taskBook),
      forecast: sources.forecast,
      diffs: new DiffWriter(tally.secrets),
      tally,
      secrets: tally.secrets,
      secretReader: sources.secretReader,
      transcript,
      coordinator: sources.coordinator,
      slot: new Slot(options),
      clock: new WorkingClock(),
      doneRoles: new Set(),
      stop: {},
    };
  }

  /** Whatever has become of the run, its record says what is on the host. */
  private async record(run: RunState, heldOff: Hold[] | undefined): Promise<Reaction[]> {
    const { job, journal } = this;
    const { tenure } = run;
    const stakes = tenure.stakes();
    if (job.isPlan) {
      this.series.records.set(this.taskBook, tenure.recordOf(stakes, [], undefined));
      return [];
    }

    const reactions = (await this.noting(() => reactionsFor(run, stakes))) ?? [];
    const record = tenure.recordOf(stakes, reactions, journal.hasMoved ? journal.key : undefined);
    const { past, isResumed } = this.start;
    // A resumed run has found its own first claims in the record.
    const wasMoving = isResumed && past !== undefined && movesOf(past).length > 0;
    const before = wasMoving ? past.previous?.stakes : tenure.holdings.earlier.values();
    const earlier = new Set(Array.from(before ?? [], ({ key }) => key));
    if (journal.hasMoved)
      this.introduced = stakes.map(({ key }) => key).filter((it) => !earlier.has(it));
    if (tenure.isOwning) this.estate.records.write({ ...record, heldOff });
    journal.release();
    return reactions;
  }

  /** The first problem is the run's. */
  private async noting<Result>(work: () => Result | Promise<Result>): Promise<Result | undefined> {
    try {
      return await work();
    } catch (error) {
      if (error instanceof Suspended) throw error;
      this.problem ??= asProblem(error).toData();
      return undefined;
    }
  }
}
