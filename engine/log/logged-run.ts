import { countsOf, noSteps, type NodeReport, type Progress } from "../../apis/report.ts";
import type { StepStatus } from "../../apis/report.ts";
import type { RunOptions } from "../run/options.ts";
import { RunLog } from "./run-log.ts";

/** Gives a run a log for as long as it takes. */
export async function logged<Result extends { report: NodeReport }>(
  { stateFolder, journalKey }: { stateFolder: string; journalKey: string },
  options: RunOptions,
  run: (options: RunOptions) => Promise<Result>,
): Promise<Result> {
  const log = new RunLog(stateFolder, journalKey);
  const steps = new StepTracker(log);
  const onProgress = (progress: Progress): void => {
    steps.update(progress);
    options.onProgress(progress);
  };
  try {
    const result = await run({ ...options, log, onProgress });
    steps.end(result.report);
    return result;
  } finally {
    log.close();
  }
}

/** Logs a run's steps from its progress, whose counts tell how the step before has ended. */
class StepTracker {
  private readonly log: RunLog;
  private latest: Progress = { step: "", ...noSteps() };

  constructor(log: RunLog) {
    this.log = log;
  }

  update(progress: Progress): void {
    const before = this.latest;
    const statuses = Object.keys(noSteps()) as StepStatus[];
    const status = statuses.find((it) => progress[it] > before[it]);
    if (status && before.step !== "") this.log.stepEnded({ name: before.step, status });
    this.log.stepStarted(progress.step);
    this.latest = progress;
  }

  /** Logs the steps that no progress has followed. */
  end({ steps }: NodeReport): void {
    const logged = Object.values(countsOf(this.latest)).reduce((sum, count) => sum + count);
    for (const step of steps.slice(logged)) this.log.stepEnded(step);
  }
}
