import type { ProblemData } from "../../apis/problem.ts";
import { noSteps, type NodeReport, type Progress, type StepReport } from "../../apis/report.ts";

/** The report of a run, as it grows. */
export class Tally {
  readonly steps: StepReport[] = [];
  readonly counts = noSteps();

  add(name: string, { status, diff, note, problem }: Omit<StepReport, "name">): void {
    const step: StepReport = { name, status };
    if (diff) step.diff = diff;
    if (note) step.note = note;
    if (problem) step.problem = problem;
    this.steps.push(step);
    this.counts[status] += 1;
  }

  progress(step: string): Progress {
    return { step, ...this.counts };
  }

  /** The node has failed if there is a problem. */
  report(problem: ProblemData | undefined): NodeReport {
    const { counts, steps } = this;
    if (problem) return { status: "failed", ...counts, problem, steps };
    return { status: "succeeded", ...counts, steps };
  }
}
