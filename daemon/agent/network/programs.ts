// The system's programs, run from the daemon's main thread.
import { execFile } from "node:child_process";
import { MiB } from "../../../apis/limits.ts";
import { Problem } from "../../../apis/problem.ts";
import { plainEnvironment } from "../../../modules/system/tool-path.ts";

const TIMEOUT_MS = 20_000;
const MOST_OUTPUT_BYTES = 64 * MiB;
const LONGEST_COMPLAINT = 500;

export interface Outcome {
  hasSucceeded: boolean;
  stdout: string;
  /** Why not. */
  complaint: string;
}

export function tryProgram([program = "", ...words]: string[], stdin = ""): Promise<Outcome> {
  const env = { ...process.env, ...plainEnvironment() };
  const options = {
    env,
    timeout: TIMEOUT_MS,
    killSignal: "SIGKILL",
    maxBuffer: MOST_OUTPUT_BYTES,
  } as const;
  return new Promise((resolve) => {
    const child = execFile(program, words, options, (error, stdout, stderr) => {
      const complaint = error?.killed ? "it did not end in time" : stderr.trim() || error?.message;
      resolve({
        hasSucceeded: !error,
        stdout,
        complaint: complaint?.slice(0, LONGEST_COMPLAINT) ?? "",
      });
    });
    child.stdin?.on("error", () => undefined).end(stdin);
  });
}

/** Gives what it prints. It must succeed. */
export async function runProgram(argv: string[], stdin?: string): Promise<string> {
  const outcome = await tryProgram(argv, stdin);
  if (outcome.hasSucceeded) return outcome.stdout;
  throw failureOf(argv[0] ?? "", outcome);
}

export function failureOf(program: string, { complaint }: Outcome): Problem {
  const message = `${program} failed: ${complaint}`;
  return new Problem({ code: "Environment", message, remedy: "Fix what it reports." });
}
