import { Problem, type Location, type ProblemData } from "../../apis/problem.ts";

/** Collects what is wrong, so that one pass reports it all. */
export class Problems {
  private readonly found = new Map<string, ProblemData>();

  /** What is probably a mistake, but can run. */
  readonly warnings: ProblemData[] = [];

  get all(): ProblemData[] {
    return [...this.found.values()];
  }

  /** A problem that many steps meet, such as one in a shared template, is kept once. */
  add(...problems: ProblemData[]): void {
    for (const problem of problems) {
      this.found.set(JSON.stringify([problem.at, problem.message]), problem);
    }
  }

  /** Returns undefined, and keeps the problem, if the work throws one. */
  attempt<Result>(at: Location | undefined, work: () => Result): Result | undefined {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      this.add(...error.all.map((problem) => placed(problem, at)));
      return undefined;
    }
  }
}

/** Gives a place to a problem that has none. */
export function placed(problem: ProblemData, at: Location | undefined): ProblemData {
  return problem.at || !at ? problem : { ...problem, at };
}
