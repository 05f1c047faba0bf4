import type { ProblemData } from "../../apis/problem.ts";
import { noSteps, type NodeReport, type StepReport } from "../../apis/report.ts";

/** The report of a run, as it grows. */
export class Tally {
  readonly steps: StepReport[] = [];
  readonly counts = noSteps();

  add({ name, status, diff, note, problem }: StepReport): void {
    this.counts[status] += 1;
    this.steps.push({
      name,
      status,
      ...(diff && { diff }),
      ...(note && { note }),
      ...(problem && { problem }),
    });
  }

  /** The node has failed if there is a problem. */
  report(problem: ProblemData | undefined): NodeReport {
    const { counts, steps } = this;
    if (problem) return { status: "failed", ...counts, problem, steps };
    return { status: "succeeded", ...counts, steps };
  }
}
