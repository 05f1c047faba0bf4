// Runs the system's own administration programs.
import { existsSync } from "node:fs";
import { Problem, type ProblemData } from "../../apis/problem.ts";
import { failureOf } from "../../engine/module/index.ts";
import type { Host, ProcessRequest, ProcessResult } from "../../engine/module/index.ts";

const MISSING_PROGRAM = 127;

/** Cron and `su` leave some of these out of the path, and a user's own may hide what is in them. */
const FOLDERS = ["/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"];

type Input = Pick<ProcessRequest, "env" | "stdin">;

export function hasTool(name: string): boolean {
  return FOLDERS.some((folder) => existsSync(`${folder}/${name}`));
}

/** Throws only if the program is missing or had to be ended. Its messages are in English. */
export async function tryTool(
  argv: string[],
  host: Host,
  { env, stdin }: Input = {},
): Promise<ProcessResult> {
  const [program = ""] = argv;
  const PATH = FOLDERS.concat(process.env.PATH ?? []).join(":");
  const plainly = { PATH, LC_ALL: "C.UTF-8", LANGUAGE: "" };
  const result = await host.run({ argv, env: { ...plainly, ...env }, stdin });
  if (result.stoppedBy) throw new Problem(failureOf(program, result));
  if (result.rc !== MISSING_PROGRAM || hasTool(program)) return result;
  throw new Problem({
    code: "NotFound",
    message: `there is no program "${program}"`,
    remedy: "Install its package in an earlier step.",
  });
}

/** Gives what it prints. It must succeed. */
export async function runTool(argv: string[], host: Host, input?: Input): Promise<string> {
  const result = await tryTool(argv, host, input);
  if (result.rc === 0) return result.stdout;
  throw new Problem(failureOfTool(argv[0] ?? "", result));
}

/** Few of them say plainly that they need root. */
export function failureOfTool(program: string, result: ProcessResult): ProblemData {
  const failure = failureOf(program, result);
  return process.geteuid?.() === 0 ? failure : { ...failure, remedy: "Run tend as root." };
}
