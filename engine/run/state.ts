import type { Library } from "../compile/library.ts";
import type { Step } from "../compile/model.ts";
import type { Variable } from "../compile/value.ts";
import type { Coordinator } from "../coordinator.ts";
import type { Job } from "../job.ts";
import type { RunJournal } from "../journal/run-journal.ts";
import type { Transcript } from "../journal/transcript.ts";
import type { UndoLog } from "../journal/undo-log.ts";
import type { ResourceKind } from "../module/resource.ts";
import type { Catalog } from "../ownership/catalog.ts";
import type { Move } from "../ownership/model.ts";
import type { Tenure } from "../ownership/tenure.ts";
import type { SecretReader } from "../secrets/reader.ts";
import type { Secrets } from "../secrets/secrets.ts";
import type { WorkingClock } from "./clock.ts";
import type { DiffWriter } from "./diff.ts";
import type { Footing } from "./enact.ts";
import type { Slot } from "./fleet/slot.ts";
import type { Forecast } from "./forecast.ts";
import type { Glimpses } from "./glimpses.ts";
import type { Handlers } from "./handlers/handlers.ts";
import type { HostFacts } from "./host-facts.ts";
import type { HostOptions, RunOptions } from "./options.ts";
import type { OtherFacts } from "./other-facts.ts";
import type { Outcome } from "./outcome.ts";
import type { Place } from "./place.ts";
import type { Globals } from "./scope.ts";
import type { Tally } from "./tally.ts";
import type { Turn } from "./turn.ts";

/** All that the steps of one run share. */
export interface RunState {
  job: Job;
  options: RunOptions & HostOptions;
  library: Library;
  catalog: Catalog;
  globals: Globals;
  /** What steps with `keep` have given a value. */
  kept: Map<string, Variable>;
  facts: HostFacts;
  otherFacts: OtherFacts;
  handlers: Handlers;
  tenure: Tenure;
  journal: RunJournal;
  strides: Strider;
  glimpses: Glimpses;
  undo: UndoLog;
  forecast: Forecast;
  diffs: DiffWriter;
  tally: Tally;
  secrets: Secrets;
  secretReader: SecretReader;
  transcript: Transcript;
  coordinator: Coordinator;
  slot: Slot;
  clock: WorkingClock;
  /** The roles that have run, each with its files and `vars`. */
  doneRoles: Set<string>;
  stop: Stop;
}

/** What has come of the `stop` steps so far. */
export interface Stop {
  isReached?: boolean;
  /** Why a plan cannot tell whether the run would have stopped. */
  doubt?: string;
}

/** What steps ask of `strides.ts`. */
export interface Strider {
  footingFor(
    step: { run: RunState; turn: Turn; deadline: number },
    kind: ResourceKind,
    moves: Move[],
  ): Promise<Footing>;
  /** To be told as each turn ends. */
  advance(turn: { hasFailed: boolean }): void;
}

export interface Runner {
  readonly run: RunState;
  /** Returns the failure that ended them early, if one did. */
  runSteps(steps: readonly Step[], place: Place): Promise<Outcome | undefined>;
}
