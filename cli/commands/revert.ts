import type { Command } from "commander";
import { generatedName, referenceTo } from "../../apis/object.ts";
import { mapFromPlain } from "../../apis/values/plain.ts";
import { textOf } from "../../apis/values/value.ts";
import { addCommand, namespaceOption, nodesOption, withLocalOptions } from "../options.ts";
import type { LocalOptions, NamespacedOptions } from "../options.ts";
import { RunPrinter, type RunOutputOptions } from "../output/run-printer.ts";

interface Options extends NamespacedOptions, RunOutputOptions, LocalOptions {
  nodes?: string[];
  wait: boolean;
}

export function register(program: Command): void {
  const description = "Take back what a run changed, and hold that revision of its TaskBook off";
  const command = addCommand(program, "revert <run>", description, [
    "tend revert web-7f3a9c",
    "tend revert web-7f3a9c --nodes n1 --diff",
    "tend revert --local web-7f3a9c",
  ]);
  withLocalOptions(command)
    .addOption(namespaceOption())
    .addOption(nodesOption().conflicts("local"))
    .option("--diff", "show what each step changed")
    .option("--no-wait", "return once the revert is stored")
    .action(revert);
}

async function revert(run: string, given: Options): Promise<void> {
  // What cannot be undone is listed as skipped.
  const options = { ...given, verbose: true };
  if (options.local) {
    const { revertLocally } = await import("../local/errands.ts");
    return revertLocally(run, options);
  }

  const { withClient } = await import("../connect.ts");
  const { followRuns, justStarted } = await import("../follow.ts");
  await withClient(options, async (client) => {
    const { namespace, nodes } = options;
    const { spec } = await client.get({ kind: "Run", namespace, name: run });
    const taskBook = textOf(spec.get("taskBook")) ?? "";
    const name = generatedName(`${taskBook}-revert`);
    const created = await client.create({
      kind: "Run",
      metadata: { name, namespace, labels: {}, annotations: {} },
      spec: mapFromPlain({ taskBook, reverts: run, nodes }),
    });
    const printer = await RunPrinter.open(options);
    if (options.wait) await followRuns(client, [referenceTo(created)], printer);
    else await printer.finish([justStarted(referenceTo(created), taskBook)]);
  });
}
