import type { NodeReport, Progress } from "../../apis/report.ts";
import type { RunOptions } from "../run/options.ts";
import { RunLog } from "./run-log.ts";

/** Gives a run a log for as long as it takes. How its steps ended is known from its report. */
export async function logged<Result extends { report: NodeReport }>(
  { stateFolder, journalKey }: { stateFolder: string; journalKey: string },
  options: RunOptions,
  run: (options: RunOptions) => Promise<Result>,
): Promise<Result> {
  const log = new RunLog(stateFolder, journalKey);
  const onProgress = (progress: Progress): void => {
    log.stepStarted(progress.step);
    options.onProgress(progress);
  };
  try {
    const result = await run({ ...options, log, onProgress });
    for (const step of result.report.steps) log.stepEnded(step);
    return log.isSilent ? { ...result, report: { ...result.report, isSilent: true } } : result;
  } finally {
    log.close();
  }
}
