import type { Progress } from "../../apis/report.ts";
import type { Job } from "../job.ts";
import type { RunJournal } from "../journal/journal.ts";
import type { DiffWriter } from "./diff.ts";
import type { Forecast } from "./forecast.ts";
import type { Handlers } from "./handlers.ts";
import type { Tally } from "./tally.ts";
import type { Globals } from "./scope.ts";

export interface RunOptions {
  /** Cancels the run, and ends the command that is running with all its children. */
  signal: AbortSignal;
  /** Called as each step starts. */
  onProgress(progress: Progress): void;
  /** Called as each command starts and ends. Its pid is also the id of its process group. */
  onProcess?(pid: number, isRunning: boolean): void;
}

/** All that the steps of one run share. */
export interface RunState {
  job: Job;
  options: RunOptions;
  globals: Globals;
  handlers: Handlers;
  journal: RunJournal;
  forecast: Forecast;
  diffs: DiffWriter;
  tally: Tally;
}
