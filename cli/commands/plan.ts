import type { Command } from "commander";
import { followRuns } from "../follow.ts";
import { addCommand } from "../options.ts";
import { RunPrinter } from "../output/run-printer.ts";
import { warn } from "../output/terminal.ts";
import { submit, withSubmissionOptions, type SubmissionOptions } from "../submission.ts";

export function register(program: Command): void {
  const command = addCommand(program, "plan", "Show what apply would do, and change nothing", [
    "tend plan -f site/",
    "tend plan -f site/ --exit-code -o json",
    "tend plan --local -f site.yaml",
  ]);
  withSubmissionOptions(command)
    .option("--exit-code", "exit with 3 if anything would change")
    .action(plan);
}

function plan(options: SubmissionOptions): Promise<void> {
  return submit(options, true, async (client, submission) => {
    const { diffObjects } = await import("../output/object-diff.ts");
    const { changes, runs, warnings } = await client.plan(submission);
    const printer = await RunPrinter.open(options, true);
    printer.showChanges(
      changes.map(({ previous, ...change }, index) => {
        const object = submission.objects[index];
        return { ...change, diff: previous && object && diffObjects(previous, object) };
      }),
    );
    warnings.forEach(warn);
    await followRuns(client, runs, printer);
  });
}
