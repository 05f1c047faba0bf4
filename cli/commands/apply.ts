import { Option, type Command } from "commander";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { specOf } from "../../apis/manifests/spec.ts";
import { describeReference } from "../../apis/object.ts";
import { addCommand, durationValue } from "../options.ts";
import { RunPrinter } from "../output/run-printer.ts";
import { say, warn } from "../output/terminal.ts";
import { awaitReadiness } from "../readiness.ts";
import { followRuns, justStarted } from "../runs/follow.ts";
import { submit, withSubmissionOptions, type SubmissionOptions } from "../runs/submission.ts";

const READY_TIMEOUT_MS = 120_000;

export function register(program: Command): void {
  const description = "Store objects, all or none, and run the continuous TaskBooks among them";
  const command = addCommand(program, "apply", description, [
    "tend apply -f site/",
    "tend apply -f web.yaml --var port=8081 --diff",
    "tend apply --local -f site.yaml",
  ]);
  withSubmissionOptions(command)
    .option("--diff", "show what each step changed")
    .option("--no-wait", "return once the objects are stored")
    .addOption(
      new Option(
        "--timeout <duration>",
        "how long objects other than TaskBooks may take to be ready",
      )
        .argParser(durationValue)
        .default(READY_TIMEOUT_MS, "2m"),
    )
    .action(apply);
}

function apply(options: SubmissionOptions & { wait: boolean; timeout: number }): Promise<void> {
  return submit(options, false, async (client, submission) => {
    const { changes, runs, warnings, setOff } = await client.apply(submission);
    const printer = await RunPrinter.open(options);
    printer.showChanges(changes);
    warnings.forEach(warn);
    for (const taskBook of options.output === "text" ? setOff : []) {
      say(
        `${describeReference(taskBook)} reads what changed, and runs by itself; see "tend get runs"`,
      );
    }
    if (options.wait) {
      await followRuns(client, runs, printer);
      return awaitReadiness(client, changes, { ...options, isText: options.output === "text" });
    }

    // The runs are in the order of their TaskBooks.
    const names = submission.objects
      .filter((object) => object.kind === TaskBook.name)
      .filter((taskBook) => specOf(TaskBook, taskBook).mode === "continuous")
      .map(({ metadata }) => metadata.name);
    await printer.finish(runs.map((run, index) => justStarted(run, names[index] ?? "")));
  });
}
