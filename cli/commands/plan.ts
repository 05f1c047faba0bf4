import type { Command } from "commander";
import { followRuns } from "../follow.ts";
import { addCommand } from "../options.ts";
import { RunPrinter } from "../output/run-printer.ts";
import { readSubmission, withSubmissionOptions, type SubmissionOptions } from "../submission.ts";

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

async function plan(options: SubmissionOptions): Promise<void> {
  const submission = await readSubmission(options);
  if (options.local) {
    const { runLocally } = await import("../local.ts");
    return runLocally(submission, options, true);
  }

  const { withClient } = await import("../connect.ts");
  const { diffObjects } = await import("../output/object-diff.ts");
  await withClient(options, async (client) => {
    const { changes, runs } = await client.plan(submission);
    const printer = await RunPrinter.open(options, true);
    printer.showChanges(
      changes.map(({ previous, ...change }, index) => {
        const object = submission.objects[index];
        return { ...change, diff: previous && object && diffObjects(previous, object) };
      }),
    );
    await followRuns(client, runs, printer);
  });
}
