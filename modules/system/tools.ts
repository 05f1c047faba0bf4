// Runs the system's own administration programs.
import { Problem, type ProblemData } from "../../apis/problem.ts";
import { failureOf, MISSING_PROGRAM } from "../../engine/module/index.ts";
import type { Host, ProcessRequest, ProcessResult } from "../../engine/module/index.ts";
import { hasTool, plainEnvironment } from "./tool-path.ts";

export { hasTool };

type Input = Pick<ProcessRequest, "env" | "stdin">;

/** Throws only if the program is missing or had to be ended. Its messages are in English. */
export async function tryTool(
  argv: string[],
  host: Host,
  { env, stdin }: Input = {},
): Promise<ProcessResult> {
  const [program = ""] = argv;
  const result = await host.run({ argv, env: { ...plainEnvironment(), ...env }, stdin });
  if (result.stoppedBy) throw new Problem(failureOf(program, result));
  if (result.rc !== MISSING_PROGRAM || hasTool(program)) return result;
  throw missingProgram(program);
}

export function missingProgram(program: string): Problem {
  return new Problem({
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
