import { MiB } from "../../apis/limits.ts";
import type { ProblemData } from "../../apis/problem.ts";
import {
  noSteps,
  type NodeReport,
  type Orphan,
  type Progress,
  type StepReport,
} from "../../apis/report.ts";

const MOST_ORPHANS = 100;
const LOG_CHARACTERS = { ofStep: 64 * 1024, ofReport: 4 * MiB };

/** The report of a run, as it grows. */
export class Tally {
  readonly steps: StepReport[] = [];
  readonly counts = noSteps();
  orphans: Orphan[] = [];
  heldOff: string | undefined;
  private logRoom = LOG_CHARACTERS.ofReport;

  add(name: string, { status, diff, note, log, problem }: Omit<StepReport, "name">): StepReport {
    const step: StepReport = { name, status };
    if (diff) step.diff = diff;
    if (note) step.note = note;
    if (log !== undefined) step.log = this.bounded(log);
    if (problem) step.problem = problem;
    this.steps.push(step);
    this.counts[status] += 1;
    return step;
  }

  /** Says what became of a step afterwards. */
  remark(step: StepReport | undefined, remark: string): void {
    if (step) step.note = step.note ? `${step.note}; ${remark}` : remark;
  }

  progress(step: string): Progress {
    return { step, ...this.counts };
  }

  /** The node has failed if there is a problem. */
  report(problem: ProblemData | undefined): NodeReport {
    const { counts, steps, orphans, heldOff } = this;
    return {
      status: problem ? "failed" : "succeeded",
      ...counts,
      ...(problem && { problem }),
      ...(heldOff !== undefined && { heldOff }),
      ...(orphans.length > 0 && { orphans: orphans.slice(0, MOST_ORPHANS) }),
      steps,
    };
  }

  private bounded(log: string): string {
    const kept = log.slice(0, Math.min(LOG_CHARACTERS.ofStep, this.logRoom));
    this.logRoom -= kept.length;
    return kept === log ? log : `${kept}(cut: ${log.length - kept.length} more characters)`;
  }
}
