// What passes between the daemon and the thread in which the engine runs.
import type { ProblemData } from "../../apis/problem.ts";
import type { NodeReport, Progress } from "../../apis/report.ts";
import type { JobResult } from "../../engine/job.ts";
import type { Body } from "../state/records.ts";

export interface ThreadSettings {
  node: string;
  stateFolder: string;
  /** Holds pinned TaskBooks and their files, each named by its digest. */
  contentFolder: string;
}

export interface CheckRequest {
  objects: { kind: string; name: string; body: Body }[];
  contents: Map<string, Uint8Array>;
}

export interface RunRequest {
  run: string;
  journalKey: string;
  isPlan: boolean;
  /** The digest of the pinned TaskBook. */
  taskBook: string;
  /** The JSON text of the node's AssignedInputs. */
  inputs: string;
  stepTimeoutMs: number;
}

export interface Answers {
  check: ProblemData[];
  run: JobResult;
  interrupted: NodeReport | undefined;
}

export type Request =
  | ({ kind: "check" } & CheckRequest)
  | ({ kind: "run" } & RunRequest)
  | { kind: "interrupted"; journalKey: string };

export type ToThread = Request | { kind: "abort" };

export type FromThread =
  | { kind: "answer"; answer: Answers[keyof Answers] }
  | { kind: "problem"; problem: ProblemData }
  | { kind: "progress"; progress: Progress }
  | { kind: "process"; pid: number; isRunning: boolean }
  | { kind: "heartbeat" };
