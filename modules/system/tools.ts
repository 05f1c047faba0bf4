// Runs the system's own administration programs.
import { Problem } from "../../apis/problem.ts";
import { failureOf, type Host, type ProcessResult } from "../../engine/module/index.ts";

const MISSING_PROGRAM = 127;

/** Throws only if the program is missing or had to be ended. Its messages are in English. */
export async function tryTool(argv: string[], host: Host, stdin?: string): Promise<ProcessResult> {
  const [program = ""] = argv;
  // Cron and `su` leave these folders out of the path.
  const env = { LC_ALL: "C", PATH: `${process.env.PATH ?? "/usr/bin:/bin"}:/usr/sbin:/sbin` };
  const result = await host.run({ argv, env, stdin });
  if (result.stoppedBy) throw new Problem(failureOf(program, result));
  if (result.rc !== MISSING_PROGRAM) return result;
  throw new Problem({
    code: "NotFound",
    message: `there is no program "${program}"`,
    remedy: "Install its package in an earlier step.",
  });
}

export async function runTool(argv: string[], host: Host, stdin?: string): Promise<void> {
  const result = await tryTool(argv, host, stdin);
  if (result.rc !== 0) throw new Problem(failureOf(argv[0] ?? "", result));
}
