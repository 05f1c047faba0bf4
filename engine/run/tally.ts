import { MiB } from "../../apis/limits.ts";
import type { ProblemData } from "../../apis/problem.ts";
import {
  noSteps,
  type NodeReport,
  type Orphan,
  type Progress,
  type StepReport,
} from "../../apis/report.ts";
import { Secrets } from "../secrets/secrets.ts";

const MOST_ORPHANS = 100;
const LOG_CHARACTERS = { ofStep: 64 * 1024, ofReport: 4 * MiB };

/** The report of a run, as it grows. No secret gets into it. */
export class Tally {
  readonly steps: StepReport[] = [];
  readonly counts = noSteps();
  orphans: Orphan[] = [];
  heldOff: string | undefined;
  readonly secrets: Secrets;
  onStep: ((step: StepReport) => void) | undefined;
  private logRoom = LOG_CHARACTERS.ofReport;

  constructor(secrets = new Secrets()) {
    this.secrets = secrets;
  }

  /** A diff has been masked by its writer. */
  add(name: string, outcome: Omit<StepReport, "name">): StepReport {
    const { status, diff, note, log, outputs, problem } = outcome;
    const { secrets } = this;
    const step: StepReport = { name: secrets.mask(name), status };
    if (diff) step.diff = diff;
    if (note) step.note = secrets.mask(note);
    if (log !== undefined) step.log = this.bounded(secrets.mask(log));
    if (outputs !== undefined) step.outputs = outputs;
    if (problem) step.problem = secrets.maskFields(problem);
    this.steps.push(step);
    this.counts[status] += 1;
    this.onStep?.(step);
    return step;
  }

  /** Says what became of a step afterwards. */
  remark(step: StepReport | undefined, remark: string): void {
    if (step) step.note = this.secrets.mask(step.note ? `${step.note}; ${remark}` : remark);
  }

  progress(step: string): Progress {
    return { step: this.secrets.mask(step), ...this.counts };
  }

  /** The node has failed if there is a problem. */
  report(problem: ProblemData | undefined): NodeReport {
    const { counts, steps, heldOff, secrets } = this;
    const orphans = this.orphans.slice(0, MOST_ORPHANS).map((it) => secrets.maskFields(it));
    return {
      status: problem ? "failed" : "succeeded",
      ...counts,
      ...(problem && { problem: secrets.maskFields(problem) }),
      ...(heldOff !== undefined && { heldOff }),
      ...(orphans.length > 0 && { orphans }),
      steps,
    };
  }

  private bounded(log: string): string {
    const kept = log.slice(0, Math.min(LOG_CHARACTERS.ofStep, this.logRoom));
    this.logRoom -= kept.length;
    return kept === log ? log : `${kept}(cut: ${log.length - kept.length} more characters)`;
  }
}
