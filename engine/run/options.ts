import type { Progress } from "../../apis/report.ts";
import type { ValueMap } from "../../apis/values/value.ts";
import type { RunLog } from "../log/run-log.ts";
import type { Witness } from "../module/host.ts";
import type { Coordinator } from "../coordinator.ts";

/** What reading variables needs. */
export interface ReadOptions {
  /** Cancels the work, and ends the command that is running with all its children. */
  signal: AbortSignal;
  /** Fires when the daemon is stopping. A run is then suspended before its next step. */
  stopping?: AbortSignal;
  /** Without one, this host is alone. */
  coordinator?: Coordinator;
  /** Called before a command exists, with the value that its `MARK` will have. */
  beforeProcess?(mark: string): void;
  /** Called as each command starts and ends. Its pid is also the id of its process group. */
  onProcess?(pid: number, isRunning: boolean): void;
  /** Given for drift repair, and for runs that a Trigger started. */
  witness?: Witness;
  /** Where the output of commands goes. A run in a cluster has one. */
  log?: RunLog;
  /**
   * Fetches a fact of another node, or without a name its basic facts, within a deadline. The
   * answer is by node, and may hold more than was asked for.
   */
  fetchFacts?(node: string, name: string | undefined): Promise<ReadonlyMap<string, ValueMap>>;
}

export type HostOptions = ReadOptions & { stateFolder: string; handoverKey?: string };

/** Lets a run share its host with others. */
export interface Background {
  /** Others may run from now on. */
  giveWay(): void;
  /** Resolves when the run has the host to itself again. */
  comeBack(): Promise<void>;
}

export interface RunOptions extends ReadOptions {
  background?: Background;
  /** Called as each step starts. */
  onProgress(progress: Progress): void;
}
