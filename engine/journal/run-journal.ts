import { serialize } from "node:v8";
import type { StepReport } from "../../apis/report.ts";
import type { Observation, Read } from "../job.ts";
import type { Estate } from "../ownership/estate.ts";
import { notifiedBy, resourceOf, type BookRecord, type Move } from "../ownership/model.ts";
import type { Stake } from "../ownership/model.ts";
import { UnderWay } from "../ownership/under-way.ts";
import { bytesIn } from "./contents.ts";
import { FORMAT } from "./folder.ts";
import { expectedBy, movesOf, rangeOf, RETENTION, runsIn } from "./journal.ts";
import type { Database, Entry, Expectation, Intent, Past, RunRecord } from "./journal.ts";
import { surplusOf } from "./retention.ts";
import type { Transcript } from "./transcript.ts";

export type RunName = Pick<RunRecord, "key" | "name" | "taskBook">;

/** What a run needs, besides its changes, in order to be resumed. */
export interface Recollections {
  transcript: Transcript;
  reads: ReadonlySet<Read>;
  observations: readonly Observation[];
}

/** One run's part of the journal. It starts with the first change or action. */
export class RunJournal {
  /** What its moves have notified. */
  readonly notified = new Set<string>();
  hasMoved = false;
  /** The TaskBook's record as the run found it. */
  previous: BookRecord | undefined;
  private readonly estate: Estate;
  private readonly name: RunName;
  private readonly underWay: UnderWay;
  private run: RunRecord | undefined;
  private entries = 0;
  private stepsRecorded = 0;
  private oldBytes = 0;
  private readonly recollections: Recollections | undefined;
  private recalled = { reads: 0, observations: 0 };
  private isResumed: true | undefined;
  private isActing = false;
  private cutOff: Entry["next"];
  /** By position, the later steps that may have made their moves by then too. */
  private cutOffAhead = new Map<string, Expectation>();
  private uncommitted: Entry[] = [];

  constructor(estate: Estate, name: RunName, recollections?: Recollections) {
    this.recollections = recollections;
    this.estate = estate;
    this.name = name;
    this.underWay = new UnderWay(estate.records, name.taskBook);
  }

  get key(): string {
    return this.name.key;
  }

  get hasBegun(): boolean {
    return this.run !== undefined;
  }

  /** Goes on with the entries of a run that was cut off. */
  resume(past: Past): void {
    const { number, startedAt, bytes } = past;
    this.run = { ...this.name, number, startedAt, bytes };
    this.entries = past.entries;
    this.isResumed = true;
    this.cutOff = past.inFlight;
    this.cutOffAhead = new Map(expectedBy(past.inFlight?.intent).map((it) => [it.position, it]));
    const moves = movesOf(past);
    if (moves.length > 0) this.noteMoves(moves);
    else this.underWay.mark(this.key, []);
  }

  /** What a resumed run was doing in this step when it was cut off. Each step is told once. */
  takeCutOff(step: string, position: readonly number[]): Intent | undefined {
    const { cutOff, cutOffAhead } = this;
    this.cutOff = undefined;
    this.isActing = cutOff?.intent.type === "action";
    if (cutOff) return cutOff.step === step ? cutOff.intent : undefined;
    const expectation = cutOffAhead.size > 0 ? cutOffAhead.get(position.join()) : undefined;
    if (expectation?.step !== step) return undefined;
    cutOffAhead.delete(expectation.position);
    return { type: "moves", moves: expectation.moves };
  }

  record(steps: readonly StepReport[], step: string, intent: Intent): void {
    // A query can take long, so it is worth a commit only to say that the change before it ended.
    if (intent.type === "query" && !this.run) return;
    this.isActing = intent.type === "action";
    if (intent.type !== "moves") {
      this.append(steps, { next: { step, intent } });
      // Else a new daemon could start a service that the run had stopped, before resuming the run.
      if (this.isActing && this.recollections && this.previous) this.underWay.mark(this.key, []);
      return;
    }

    const moves = intent.moves.map((move) => this.bounded(move));
    const previous = this.hasMoved ? undefined : this.previous;
    this.append(steps, { next: { step, intent: { ...intent, moves } }, previous });
    this.noteMoves(moves);
  }

  private noteMoves(moves: Move[]): void {
    this.hasMoved = true;
    const resources = moves.map(({ stakes }) => resourceOf(stakes[0]));
    this.underWay.mark(this.key, resources);
    for (const id of notifiedBy(moves.flatMap(({ stakes }) => stakes))) this.notified.add(id);
  }

  /** Saves the transcript of a run that is suspended, unless it is in the middle of an action. */
  suspend(steps: readonly StepReport[]): void {
    if (!this.isActing && !this.cutOff) this.record(steps, "", { type: "query" });
  }

  end(steps: readonly StepReport[], rest: Omit<Entry, "finished" | "next" | "previous">): void {
    if (this.run) this.append(steps, rest);
  }

  /** Once the TaskBook's record says all that the run did. */
  release(): void {
    this.underWay.clear();
  }

  /** A move whose old content is past the limits is only named, and gets that as its obstacle. */
  private bounded(move: Move): Move {
    const { stakes, change, undoing } = move;
    const bytes = bytesIn(change.before);
    const fits = bytes <= RETENTION.bytesOfContent && this.oldBytes + bytes <= RETENTION.bytesOfRun;
    if (!fits && bytes > 0) move.obstacle ??= RETENTION.obstacle;
    const { obstacle } = move;
    if (obstacle === undefined) {
      this.oldBytes += bytes;
      return { stakes, change, undoing };
    }
    const bare = stakes.map((stake): Stake => ({ ...stake, wish: null, original: undefined }));
    const unknown = { id: change.id, before: null, after: null };
    return { stakes: bare as Move["stakes"], change: unknown, undoing, obstacle };
  }

  private append(steps: readonly StepReport[], rest: Partial<Entry>): void {
    if (!this.recollections) return this.write(steps, rest);
    const { transcript, reads, observations } = this.recollections;
    const news = {
      reads: reads.size > this.recalled.reads ? [...reads].slice(this.recalled.reads) : [],
      observations: observations.slice(this.recalled.observations),
    };
    transcript.save((moments) => this.write(steps, { ...rest, ...news, moments }));
    this.recalled = { reads: reads.size, observations: observations.length };
  }

  private write(steps: readonly StepReport[], rest: Partial<Entry>): void {
    const entry = { finished: steps.slice(this.stepsRecorded), isResumed: this.isResumed, ...rest };
    const { intent } = entry.next ?? {};
    if (intent?.type === "moves" && intent.wasExpected) this.uncommitted.push(entry);
    else this.commit([...this.uncommitted, entry]);
    this.isResumed = undefined;
    this.stepsRecorded = steps.length;
  }

  private commit(entries: Entry[]): void {
    const { journal, catalog } = this.estate;
    const isOpen = entries.at(-1)?.next !== undefined;
    this.run = journal.commit((database) => {
      const run = { ...(this.run ?? beginRun(database, this.name)), isOpen };
      const digests = new Set<string>();
      for (const [index, entry] of entries.entries()) {
        const bytes = serialize(catalog.contents.stow(entry, digests));
        run.bytes += bytes.length;
        journal.bytesWritten += bytes.length;
        database.putSync(["entry", run.number, this.entries + index], bytes);
      }
      for (const digest of digests) {
        const key = ["content", run.number, digest];
        if (!database.doesExist(key)) run.bytes += catalog.contents.sizeOf(digest);
        database.putSync(key, true);
      }
      database.putSync(["run", run.number], run);
      return run;
    });
    this.entries += entries.length;
    this.uncommitted = [];
  }
}

/** The latest run is kept whatever its size, since it is the one that is most likely reverted. */
function beginRun(database: Database, name: RunName): RunRecord {
  database.putSync("format", FORMAT);
  const earlier = runsIn(database)
    .map((run) => ({ ...run, time: Date.parse(run.startedAt) }))
    .reverse();
  for (const { number } of surplusOf(earlier, RETENTION).filter((run) => run !== earlier[0])) {
    for (const part of ["entry", "content", "run"]) {
      for (const key of [...database.getKeys(rangeOf(part, number))]) database.removeSync(key);
    }
  }
  const number = (earlier[0]?.number ?? 0) + 1;
  return { ...name, number, startedAt: new Date().toISOString(), bytes: 0 };
}
