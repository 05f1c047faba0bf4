// What a run has decided and found, in order. A resumed run goes through its steps from the top,
// and is told each of these again, so it arrives where it was without touching the host.
import { Problem, type ProblemData } from "../../apis/problem.ts";
import type { Value } from "../../apis/values/value.ts";
import { LazyMap, OMIT, type Data } from "../template/contract.ts";

export interface Moment {
  kind: string;
  value?: unknown;
  /** What was thrown instead. */
  problem?: ProblemData;
}

/** From here a retry can go on: nothing before it has been undone by what came after. */
const WAYPOINT = "waypoint";

export class Transcript {
  /** Whether it keeps anything. Only a run that could be resumed needs to. */
  readonly isKept: boolean;
  private readonly past: Moment[];
  private unsaved: Moment[] = [];
  private replayed = 0;

  private constructor(isKept: boolean, past: readonly Moment[]) {
    this.isKept = isKept;
    this.past = past.filter(({ kind }) => kind !== WAYPOINT);
  }

  static none(): Transcript {
    return new Transcript(false, []);
  }

  /** Of a run that goes on where it was cut off. */
  static after(past: readonly Moment[]): Transcript {
    return new Transcript(true, past);
  }

  /** Of a new run that tries again what an earlier one failed at. */
  static retrying(past: readonly Moment[]): Transcript {
    const sound = past.slice(0, past.findLastIndex(({ kind }) => kind === WAYPOINT) + 1);
    const transcript = new Transcript(true, sound);
    transcript.unsaved = sound;
    return transcript;
  }

  /** While it is, everything that the run comes to has been done already. */
  get isReplaying(): boolean {
    return this.replayed < this.past.length;
  }

  /** What `work` gives or throws, or did when the run first came here. It may not use the transcript. */
  async decide<Result>(kind: string, work: () => Result | Promise<Result>): Promise<Result> {
    if (!this.isKept) return work();
    if (this.isReplaying) return this.recall(kind) as Result;
    try {
      const value = await work();
      this.note(kind, value);
      return value;
    } catch (error) {
      if (error instanceof Problem) this.unsaved.push({ kind, problem: error.toData() });
      throw error;
    }
  }

  /** `decide`, for the values of variables. */
  async decideValues(kind: string, work: () => Promise<NamedData>): Promise<NamedData> {
    if (!this.isKept) return work();
    return revived(await this.decide(kind, async () => preserved(await work())));
  }

  note(kind: string, value: unknown): void {
    if (this.isKept) this.unsaved.push({ kind, value });
  }

  /** The value of the next moment of the past, if that is of this kind. */
  peek(kind: string): unknown {
    const next = this.past[this.replayed];
    return next?.kind === kind ? next.value : undefined;
  }

  recall(kind: string): unknown {
    const moment = this.past[this.replayed];
    if (moment?.kind !== kind) throw astray();
    this.replayed += 1;
    if (moment.problem) throw new Problem(moment.problem);
    return moment.value;
  }

  markWaypoint(): void {
    if (!this.isKept || this.isReplaying || this.unsaved.at(-1)?.kind === WAYPOINT) return;
    this.unsaved.push({ kind: WAYPOINT });
  }

  /** Gives what is new to `save`, and forgets it unless that throws. */
  save(save: (moments: Moment[]) => void): void {
    save(this.unsaved);
    this.unsaved = [];
  }
}

export type NamedData = Map<string, Data | Error>;

/** One that has neither is `omit`. */
export type PreservedData = [name: string, data: { value?: Value; problem?: ProblemData }][];

export function preserved(values: NamedData): PreservedData {
  return [...values].map(([name, data]) => {
    if (data instanceof Problem) return [name, { problem: data.toData() }];
    if (data instanceof Error || data instanceof LazyMap) throw new Error(`cannot keep ${name}`);
    return [name, data === OMIT ? {} : { value: data }];
  });
}

export function revived(values: PreservedData): NamedData {
  return new Map(
    values.map(([name, { value = OMIT, problem }]) => [
      name,
      problem ? new Problem(problem) : value,
    ]),
  );
}

function astray(): Problem {
  return new Problem({
    code: "StepFailed",
    message: "the run cannot go on from this node's journal, as its steps now take another course",
    remedy: "Check how far it had got on this node, then run the TaskBook again.",
  });
}
