import type { Progress } from "../../apis/report.ts";
import type { ValueMap } from "../../apis/values/value.ts";
import type { Library } from "../compile/library.ts";
import type { Step } from "../compile/model.ts";
import type { Job } from "../job.ts";
import type { RunJournal } from "../journal/journal.ts";
import type { UndoLog } from "../journal/undo-log.ts";
import type { DiffWriter } from "./diff.ts";
import type { Forecast } from "./forecast.ts";
import type { Handlers } from "./handlers/handlers.ts";
import type { HostFacts } from "./host-facts.ts";
import type { OtherFacts } from "./other-facts.ts";
import type { Outcome } from "./outcome.ts";
import type { Place } from "./place.ts";
import type { Globals } from "./scope.ts";
import type { Tally } from "./tally.ts";

/** What reading variables needs. */
export interface ReadOptions {
  /** Cancels the work, and ends the command that is running with all its children. */
  signal: AbortSignal;
  /** Called as each command starts and ends. Its pid is also the id of its process group. */
  onProcess?(pid: number, isRunning: boolean): void;
  /**
   * Fetches a fact of another node, or without a name its basic facts, within a deadline. The
   * answer is by node, and may hold more than was asked for.
   */
  fetchFacts?(node: string, name: string | undefined): Promise<ReadonlyMap<string, ValueMap>>;
}

export interface RunOptions extends ReadOptions {
  /** Called as each step starts. */
  onProgress(progress: Progress): void;
}

/** All that the steps of one run share. */
export interface RunState {
  job: Job;
  options: RunOptions;
  library: Library;
  globals: Globals;
  facts: HostFacts;
  otherFacts: OtherFacts;
  handlers: Handlers;
  journal: RunJournal;
  undo: UndoLog;
  forecast: Forecast;
  diffs: DiffWriter;
  tally: Tally;
}

export interface Runner {
  readonly run: RunState;
  /** Returns the failure that ended them early, if one did. */
  runSteps(steps: readonly Step[], place: Place): Promise<Outcome | undefined>;
}
