// How a fact runs programs: under one deadline, and never on top of one that is stuck.
import { Problem, type ProblemCode } from "../../apis/problem.ts";
import { failureOf, type ProcessResult } from "../module/host.ts";
import { runProcess } from "../process/run.ts";
import { MARK, stuckMarks } from "./stuck.ts";

const DEADLINE_MS = 30_000;
const NO_SUCH_PROGRAM = 127;
const SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin";

/** Starting a program from a hung mount blocks whoever starts it, so a shell does that. */
const THROUGH_SHELL = ["/bin/sh", "-c", '"$@"; exit', "sh"];

export interface ProbeOptions {
  signal?: AbortSignal;
  /** How long one gathering may take. */
  deadlineMs?: number;
}

interface RunOptions {
  /** Whether it is the user's, and so runs in tend's environment as that is. */
  isCustom?: boolean;
  /** A shorter wait, after which the result is what was printed so far. */
  patienceMs?: number;
  /** An exit status besides 0 that is no failure. */
  alsoFine?: number;
}

/** Serves one gathering. */
export class Probe {
  private readonly subject: string;
  private readonly signal: AbortSignal;
  private readonly deadlineMs: number;
  private readonly startedAt = performance.now();
  private stuck: Set<string> | undefined;

  /** `subject` is the fact's name in messages. */
  constructor(subject: string, { signal, deadlineMs = DEADLINE_MS }: ProbeOptions) {
    this.subject = subject;
    this.signal = signal ?? new AbortController().signal;
    this.deadlineMs = deadlineMs;
  }

  /** What a program prints. It must succeed. */
  async output(argv: string[], options?: RunOptions): Promise<string> {
    const result = await this.run(argv, options);
    return result.rc === options?.alsoFine ? result.stdout : this.outputOf(argv, result);
  }

  /** Like `output`, but undefined on a host that lacks the program. */
  async outputIfInstalled(argv: string[]): Promise<string | undefined> {
    const result = await this.run(argv);
    return result.rc === NO_SUCH_PROGRAM ? undefined : this.outputOf(argv, result);
  }

  /** Leaves the exit status for the caller to judge. */
  async run(argv: string[], { isCustom, patienceMs }: RunOptions = {}): Promise<ProcessResult> {
    const [program] = argv;
    const waitingFor = "Find what it is waiting for, such as a hung mount or a name server.";
    if (this.isStuck(this.subject)) {
      throw this.failure("a process from an earlier attempt cannot be ended", waitingFor);
    }
    const path = [SYSTEM_PATH, process.env["PATH"]].filter(Boolean).join(":");
    const env = { [MARK]: this.subject, ...(!isCustom && { LC_ALL: "C", PATH: path }) };
    const result = await runProcess(
      { argv: [...THROUGH_SHELL, ...argv], env },
      this.startedAt + Math.min(this.deadlineMs, patienceMs ?? Infinity),
      { signal: this.signal },
    );

    if (result.stoppedBy === "cancel") throw this.failure("tend was told to stop", "Run again.");
    if (result.stoppedBy === "timeout" && patienceMs === undefined) {
      const reason = `${program} did not finish within ${this.deadlineMs / 1000} s`;
      throw this.failure(reason, waitingFor, "Timeout");
    }
    if (result.isCut) {
      throw this.failure(
        `${program} printed more than 16 MiB`,
        "Use a command that asks for less.",
      );
    }
    return result;
  }

  /** Whether a process with this mark was killed, and lives on. */
  isStuck(mark: string): boolean {
    this.stuck ??= stuckMarks();
    return this.stuck.has(mark);
  }

  failure(reason: string, remedy: string, code: ProblemCode = "Environment"): Problem {
    const message = `cannot gather facts.${this.subject}: ${reason}`;
    return new Problem({ code, message, remedy });
  }

  private outputOf([program = ""]: string[], result: ProcessResult): string {
    if (result.rc === 0) return result.stdout;
    // Only the complaint is shown: what it printed may be for root's eyes alone.
    const { message, remedy } = failureOf(program, { ...result, stdout: "" });
    throw this.failure(message, remedy);
  }
}
