import { policiesOf } from "../../apis/kinds/task-book.ts";
import type { CompiledTaskBook } from "../compile/taskbook.ts";
import type { Job } from "../job.ts";
import { passerBy, type Claimant, type Turns } from "./claimant.ts";
import type { Estate } from "./estate.ts";
import { Folding } from "./folding.ts";
import { Holdings } from "./holdings.ts";
import { bookIdOf, type BookRecord, type Origin, type Reaction, type Stake } from "./model.ts";
import { Neighbours } from "./neighbours.ts";
import { Passage } from "./passage.ts";
import { UnderWay } from "./under-way.ts";

export type Claimants = Pick<Tenure, "passage" | "claimantFor">;

/** What one run of a TaskBook comes to own on this host, beside what the others do. */
export class Tenure {
  /** A manual TaskBook owns nothing. */
  readonly isOwning: boolean;
  /** In a plan: whether a run has done things that the record does not say yet. */
  readonly isBehind: boolean;
  readonly previous: BookRecord | undefined;
  readonly passage: Passage;
  readonly holdings: Holdings;
  readonly folding: Folding;
  readonly neighbours: Neighbours;
  /** All its stakes, once the steps have ended well and the dropped ones have been seen to. */
  settled: Stake[] | undefined;
  private readonly job: Job;
  private readonly estate: Estate;
  private readonly turns = new Map<string, number>();

  constructor(job: Job, book: CompiledTaskBook, estate: Estate, records: readonly BookRecord[]) {
    const { catalog } = estate;
    const id = bookIdOf(job.taskBook);
    this.job = job;
    this.estate = estate;
    this.isOwning = policiesOf(job.taskBook.spec.value).mode === "continuous";
    this.isBehind = job.isPlan && new UnderWay(estate.records, id).journalKey !== undefined;
    this.previous = records.find(({ taskBook }) => taskBook === id);
    const earlier = (this.isOwning && this.previous?.stakes) || [];
    const others = records.filter((record) => record !== this.previous);
    this.passage = new Passage(book);
    this.holdings = new Holdings(earlier, catalog);
    this.folding = new Folding(earlier, catalog, this.passage);
    this.neighbours = new Neighbours(
      { taskBook: id, after: job.after },
      others,
      catalog,
      job.isRival,
    );
  }

  /** Steps that run only in answer to something, in handlers and `rescue`, own nothing. */
  claimantFor(origin: Origin, { isAnswer }: { isAnswer: boolean }): Claimant {
    const { catalog } = this.estate;
    if (isAnswer || !this.isOwning) return passerBy(catalog, { ...origin, trail: "" });

    const { folding, holdings, neighbours } = this;
    return {
      ...passerBy(catalog, origin, this.turns),
      want(stakes, before) {
        const wanted = folding.want(stakes, before);
        const change = { id: stakes[0].id, before, after: wanted.after };
        const conflict = neighbours.conflictOver(stakes, change);
        if (!conflict) return wanted;
        holdings.withdraw(stakes);
        throw conflict;
      },
      hold: (stakes, move) => holdings.hold(stakes, move, (stake) => neighbours.originalOf(stake)),
    };
  }

  /** Claims and wants as this would from here on, and leaves it as it is. */
  tentative(): Claimants {
    const { catalog } = this.estate;
    const folding = this.folding.fork();
    const added = new Map<string, number>();
    const turns: Turns = {
      get: (part) => added.get(part) ?? this.turns.get(part),
      set: (part, turn) => added.set(part, turn),
    };
    const claimantFor: Claimants["claimantFor"] = (origin, role) =>
      role.isAnswer || !this.isOwning
        ? this.claimantFor(origin, role)
        : { ...passerBy(catalog, origin, turns), want: folding.want.bind(folding) };
    return { passage: this.passage, claimantFor };
  }

  stakes(): Stake[] {
    return this.settled ?? this.holdings.close(this.passage, { isWhole: false });
  }

  recordOf(stakes: Stake[], reactions: Reaction[], changedBy: string | undefined): BookRecord {
    const { taskBook, stepTimeoutMs } = this.job;
    const { drift, prune } = policiesOf(taskBook.spec.value);
    return {
      taskBook: bookIdOf(taskBook),
      drift,
      prune,
      stepTimeoutMs,
      stakes,
      reactions,
      after: this.job.after,
      turn: this.neighbours.nextTurn(),
      changedBy: changedBy ?? this.previous?.changedBy,
    };
  }
}
