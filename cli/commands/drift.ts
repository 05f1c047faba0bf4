import type { Command } from "commander";
import type { NodeDrift } from "../../apis/drift.ts";
import { DEFAULT_NAMESPACE } from "../../apis/object.ts";
import { driftListing } from "../../apis/rpc/drift.ts";
import { EXIT } from "../exit.ts";
import {
  addCommand,
  allNamespacesOption,
  namespaceOption,
  nodesOption,
  withLocalOptions,
} from "../options.ts";
import type { LocalOptions, NamespacedOptions } from "../options.ts";
import { print } from "../output/data.ts";
import { formatDrift } from "../output/drift.ts";
import { reportProblems } from "../output/problems.ts";

interface Options extends NamespacedOptions, LocalOptions {
  allNamespaces?: boolean;
  nodes?: string[];
  diff?: boolean;
  exitCode?: boolean;
}

export function register(program: Command): void {
  const description =
    "List what is not as its TaskBook left it, and what dropped steps left behind";
  const command = addCommand(program, "drift [taskbook]", description, [
    "tend drift",
    "tend drift web --nodes n1 --diff",
    "tend drift --local --exit-code",
  ]);
  withLocalOptions(command)
    .addOption(namespaceOption())
    .addOption(allNamespacesOption())
    .addOption(nodesOption().conflicts("local"))
    .option("--diff", "show what a repair would change")
    .option("--exit-code", "exit with 3 if anything but an orphan is listed")
    .action(drift);
}

async function drift(taskBook: string | undefined, options: Options): Promise<void> {
  const answers = Object.entries(await ask(taskBook, options));
  const { items, problems: silent } = driftListing(answers);
  const style = { showsDiffs: !!options.diff, showsNamespaces: !!options.allNamespaces };
  await print(options.output, { items, problems: silent }, () =>
    formatDrift(items, answers.length - silent.length, style),
  );

  if (silent.length > 0) {
    reportProblems(silent.map(({ problem }) => problem));
    process.exitCode = EXIT.failed;
  } else if (options.exitCode && items.some(({ status }) => status !== "orphan")) {
    process.exitCode = EXIT.changesFound;
  }
}

async function ask(
  taskBook: string | undefined,
  options: Options,
): Promise<Record<string, NodeDrift>> {
  const namespace = options.allNamespaces ? undefined : (options.namespace ?? DEFAULT_NAMESPACE);
  if (options.local) {
    const { driftLocally } = await import("../local/errands.ts");
    return driftLocally({ namespace, taskBook }, options);
  }
  const { withClient } = await import("../connect.ts");
  return withClient(options, async (client) => {
    const answers = await client.drift({ namespace, taskBook, nodes: options.nodes });
    // A deleted TaskBook may have orphans. One that never existed must not pass for sound.
    const isClean = Object.values(answers).every(({ items }) => items.length === 0);
    if (isClean && taskBook !== undefined && namespace !== undefined) {
      await client.get({ kind: "TaskBook", namespace, name: taskBook });
    }
    return answers;
  });
}
