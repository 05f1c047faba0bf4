import type { ProblemData } from "../../apis/problem.ts";
import type { Overlay } from "./overlay.ts";

export interface ProcessRequest {
  argv: string[];
  /** The default is `/`. */
  cwd?: string;
  /** Added to tend's own environment. */
  env?: Record<string, string>;
  stdin?: string;
  /**
   * For a program that loses work if it is ended abruptly. It outlives tend, and at a cancellation
   * or the time limit it alone is sent SIGINT first, and has a while to finish.
   */
  isDelicate?: boolean;
  /** Whether its output goes to the run's log. */
  isLogged?: boolean;
}

export const MISSING_PROGRAM = 127;

export interface ProcessResult {
  /** As a shell gives it: 127 for a program that is missing, 128 and more for a signal. */
  rc: number;
  stdout: string;
  stderr: string;
  /** Whether there was more output than is captured. */
  isCut: boolean;
  /** Set if tend ended it. */
  stoppedBy?: "timeout" | "cancel";
}

export interface Restart {
  keepsake: string;
  withinMs: number;
}

/** The OpenTofu states of the run's namespace, by name. */
export interface States {
  /** Waits while another run is changing it, except in a plan. */
  read(name: string): Promise<string | undefined>;
  /** Under its lock, puts it in a private file, and saves what `work` leaves there however it ends. */
  change<Result>(
    name: string,
    work: (path: string, content: string | undefined) => Promise<Result>,
  ): Promise<Result>;
}

/** A step's `env` and `runAs`, together with those of the groups around it. */
export interface Surroundings {
  env: Record<string, string>;
  runAs?: string;
}

/** Makes a write that may change these paths. */
export type Witness = (paths: string[], host: Host, write: () => Promise<void>) => Promise<void>;

/** What a module is given to reach the host, for the length of one step. */
export interface Host {
  /** The step's time limit, on the clock of `performance.now()`. */
  readonly deadline: number;
  /** Fires when the run is cancelled. */
  readonly signal: AbortSignal;
  /** Fires when the daemon is stopping, to resume the run later. A step may then throw `Suspended`. */
  readonly stopping: AbortSignal | undefined;
  /** Where a kind may keep, in a folder of its own, what the host cannot tell it. */
  readonly stateFolder: string;
  /** Whether a plan has left earlier changes unmade, and why no overlay may show them all. */
  readonly forecast: { readonly hasChanges: boolean; readonly doubt: string | undefined };
  /** For the engine. Where changes are repairs, it keeps file watches from taking them for news. */
  readonly witness?: Witness;
  /** What has been seen to hold a moment ago, with no change or wait since. It is for reading only. */
  readonly glimpses?: { has(finding: string): boolean; add(finding: string): void };
  readonly states: States;
  readonly surroundings?: Surroundings;
  /** Runs a program, and ends it with all its children at the step's time limit. */
  run(request: ProcessRequest): Promise<ProcessResult>;
  /** Adds to the step's note, once however often it is said. */
  note(text: string): void;
  /** Tells whoever follows the run what the step is held up by, such as `waiting for process 7`. */
  showProgress(text: string): void;
  /** Whether a secret is in this text, so that a new file for it must be private. */
  holdsSecret(text: string): boolean;
  /**
   * For an action that is about to end the daemon: its `resume` is given the keepsake afterwards, and
   * the cluster waits that long. The answer is false where nothing would resume the run.
   */
  prepareForRestart(restart: Restart): Promise<boolean>;
  /** After a restart, waits for the command that the step had handed over, if its end can be known. */
  rejoin(): Promise<ProcessResult | undefined>;
  /** Does work that only fills a cache. A plan writes nothing, so there the answer is false. */
  fillCache(work: () => Promise<void>): Promise<boolean>;
  /** Earlier changes that are not on the host. Whoever reads a resource looks here first. */
  overlay<State>(kind: {
    name: string;
    read(id: string, host: Host): Reading<State>;
  }): Overlay<State>;
}

type Reading<State> = State | null | Promise<State | null>;

/** Leaves a run where it is, neither ended nor reported, for the next daemon to resume. */
export class Suspended extends Error {
  constructor() {
    super("the run is suspended until the daemon starts again");
  }
}

const TAIL_LINES = 20;
const TAIL_CHARACTERS = 2000;

/** Says why a process failed, with the end of what it printed. */
export function failureOf(what: string, result: ProcessResult): ProblemData {
  const { rc, stdout, stderr, stoppedBy } = result;
  if (stoppedBy === undefined) {
    return {
      code: "StepFailed",
      message: `${what} exited with status ${rc}${tailOf(stderr) || tailOf(stdout)}`,
      remedy: "Fix what it reports, and run again.",
    };
  }
  const output = tailOf(stdout) + tailOf(stderr);
  return stoppedBy === "timeout"
    ? {
        code: "Timeout",
        message: `${what} was ended at the step's time limit${output}`,
        remedy: 'Find what it was waiting for, or raise the step\'s "timeout".',
      }
    : {
        code: "StepFailed",
        message: `${what} was ended because the run was cancelled${output}`,
        remedy: "Check what it left half done before running again.",
      };
}

function tailOf(output: string): string {
  const lines = output.trimEnd().slice(-TAIL_CHARACTERS).split("\n").slice(-TAIL_LINES);
  const tail = lines.join("\n");
  return tail === "" ? "" : `\n${tail}`;
}
