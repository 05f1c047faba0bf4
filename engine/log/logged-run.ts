import type { NodeReport, Progress } from "../../apis/report.ts";
import type { RunOptions } from "../run/options.ts";
import { RunLog } from "./run-log.ts";

/** Gives a run a log for as long as it takes. */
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
    // A run that was cut off in a command is only reported, so no step of it ends here.
    const last = result.report.steps.at(-1);
    if (last?.status === "unknown") log.stepEnded(last);
    return log.isSilent ? { ...result, report: { ...result.report, isSilent: true } } : result;
  } finally {
    log.close();
  }
}
