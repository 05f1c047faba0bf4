import { CommanderError } from "commander";
import { asProblem } from "../apis/problem.ts";
import { forgetConfig } from "./current-config.ts";
import { EXIT } from "./exit.ts";
import { takeContext } from "./options.ts";
import { reportProblems } from "./output/problems.ts";
import { tolerateClosedOutput } from "./output/terminal.ts";
import { defineProgram } from "./program.ts";

/** Options that may stand before the command's name, as in kubectl. Each takes a value. */
const LEADING_OPTIONS = ["-o", "--output", "-n", "--namespace", "--endpoint", "--context"];

async function main(given: string[]): Promise<void> {
  const args = withCommandFirst(given);
  const program = await defineProgram(args[0]);
  program.hook("preAction", (_, command) => takeContext(command));
  await program.parseAsync(args, { from: "user" });
}

function withCommandFirst(args: string[]): string[] {
  let start = 0;
  while (LEADING_OPTIONS.some((option) => args[start]?.startsWith(option))) {
    start += LEADING_OPTIONS.includes(args[start] ?? "") ? 2 : 1;
  }
  const rest = args.slice(start);
  const end = rest.includes("--") ? rest.indexOf("--") : rest.length;
  return [...rest.slice(0, end), ...args.slice(0, start), ...rest.slice(end)];
}

function report(error: unknown): void {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? EXIT.done : EXIT.badInput;
    return;
  }
  const problem = asProblem(error);
  reportProblems(problem.all);
  if (process.env["TEND_DEBUG"]) console.error(error);
  process.exitCode = problem.isBadInput ? EXIT.badInput : EXIT.failed;
}

/** A connection to a host that drops packets, or a thread stuck in a system call, is not awaited. */
async function exitOnceFlushed(): Promise<void> {
  const flushed = (stream: NodeJS.WriteStream): Promise<unknown> =>
    new Promise((resolve) => stream.write("", resolve));
  await Promise.all([flushed(process.stdout), flushed(process.stderr)]);
  process.exit();
}

/** Leaves the outcome in `process.exitCode`. It may be called again once it has ended. */
export function runCommand(args: string[]): Promise<void> {
  forgetConfig();
  return main(args).catch(report);
}

export function runAndExit(args: string[]): void {
  tolerateClosedOutput();
  void runCommand(args).then(exitOnceFlushed);
}
