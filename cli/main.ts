import { Command, CommanderError } from "commander";
import { asProblem } from "../apis/problem.ts";
import { installedVersion } from "../daemon/installation.ts";
import { COMMANDS } from "./commands/index.ts";
import { forgetConfig } from "./current-config.ts";
import { EXIT } from "./exit.ts";
import { withContexts } from "./options.ts";
import { reportProblems } from "./output/problems.ts";
import { tolerateClosedOutput } from "./output/terminal.ts";

/** Options that may stand before the command's name, as in kubectl. Each takes a value. */
const LEADING_OPTIONS = ["-o", "--output", "-n", "--namespace", "--endpoint", "--context"];

const HELP_FOOTER = `
Examples:
  tend dev up                        a cluster of three nodes on this machine
  tend plan -f site/                 what would change, node by node
  tend apply -f site/                make it so
  tend apply --local -f site.yaml    the same on this host alone, with no daemon

Exit status: 0 done; 1 a run or the cluster failed; 2 bad input; 3 --exit-code found changes.`;

async function main(given: string[]): Promise<void> {
  const args = withCommandFirst(given);
  const program = new Command("tend")
    .description("Declarative configuration management for Linux fleets, with no master.")
    .version(installedVersion())
    .enablePositionalOptions()
    .addHelpText("after", HELP_FOOTER)
    .showHelpAfterError("Add --help to see how it is used.")
    .exitOverride();

  // Start-up is most of what a command costs, so only the one that is asked for is loaded.
  const asked = args[0] === "completion" ? undefined : COMMANDS.get(args[0] ?? "");
  for (const load of asked ? [asked] : COMMANDS.values()) (await load()).register(program);
  withContexts(program);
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
