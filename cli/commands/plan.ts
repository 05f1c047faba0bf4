import { Option, type Command } from "commander";
import { Problem } from "../../apis/problem.ts";
import { addCommand } from "../options.ts";
import { RunPrinter } from "../output/run-printer.ts";
import { warn } from "../output/terminal.ts";
import { followRuns } from "../runs/follow.ts";
import type { RefOptions } from "../runs/plan-ref.ts";
import { submit, withSubmissionOptions, type SubmissionOptions } from "../runs/submission.ts";

type Options = Partial<Omit<SubmissionOptions, "output">> &
  Omit<RefOptions, "repository"> & { repository?: string };

export function register(program: Command): void {
  const examples = [
    "tend plan -f site/",
    "tend plan -f site/ --exit-code -o json",
    "tend plan --local -f site.yaml",
    "tend plan --repository infra --ref new-cache -o markdown",
  ];
  const command = addCommand(
    program,
    "plan",
    "Show what apply would do, and change nothing",
    examples,
    ["markdown"],
  );
  const repository = new Option("--repository <name>", "plan what is in git, instead of -f");
  withSubmissionOptions(command, false)
    .addOption(repository.conflicts(["filename", "local", "var", "tags", "skipTags", "force"]))
    .option("--ref <ref>", "with --repository: the branch, tag or commit that would be merged")
    .option("--no-merge", "with --repository: plan the ref as it is")
    .option("--exit-code", "exit with 3 if anything would change")
    .action(plan);
}

async function plan(options: Options): Promise<void> {
  const { repository, filename, ref, merge, output } = options;
  if (repository !== undefined) {
    const { planRef } = await import("../runs/plan-ref.ts");
    return planRef({ ...options, repository });
  }
  if (!filename) {
    const remedy = "Give -f PATH, or --repository NAME.";
    throw new Problem({ code: "Usage", message: "it is not clear what to plan", remedy });
  }
  if (ref !== undefined || !merge || output === "markdown") {
    const message = "--ref, --no-merge and -o markdown are for --repository";
    throw new Problem({ code: "Usage", message, remedy: "Leave them out, or plan a Repository." });
  }
  return planFiles({ ...options, filename, output });
}

function planFiles(options: SubmissionOptions): Promise<void> {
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
