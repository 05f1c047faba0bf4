import type { Command } from "commander";
import type { NodeDrift } from "../../apis/drift.ts";
import { DEFAULT_NAMESPACE } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { driftListing } from "../../apis/rpc/drift.ts";
import { EXIT } from "../exit.ts";
import { addCommand, namespaceOption, nodesOption, withLocalOptions } from "../options.ts";
import type { LocalOptions, NamespacedOptions } from "../options.ts";
import { print } from "../output/data.ts";
import { reportProblems } from "../output/problems.ts";
import { oneLine, warn } from "../output/terminal.ts";

interface Options extends NamespacedOptions, LocalOptions {
  nodes?: string[];
}

export function register(program: Command): void {
  const description = "Keep what a TaskBook's dropped steps left behind, and stop listing it";
  const command = addCommand(program, "forget <taskbook> [resource...]", description, [
    "tend forget web",
    "tend forget web /etc/web/old.conf --nodes n1",
    "tend forget web --local",
  ]);
  withLocalOptions(command)
    .addOption(namespaceOption())
    .addOption(nodesOption().conflicts("local"))
    .action(forget);
}

async function forget(taskBook: string, ids: string[], options: Options): Promise<void> {
  const { items, problems } = driftListing(Object.entries(await ask(taskBook, ids, options)));
  if (items.length + problems.length === 0) {
    throw new Problem({
      code: "NotFound",
      message: `TaskBook "${taskBook}" has no ${ids.length > 0 ? "such orphan" : "orphans"}`,
      remedy: 'See what there is with "tend drift".',
    });
  }
  await print(options.output, { items, problems }, () =>
    items.map(({ node, id }) => `${node} ${taskBook} forgot ${oneLine(id)}`),
  );
  if (problems.length > 0) {
    reportProblems(problems.map(({ problem }) => problem));
    process.exitCode = EXIT.failed;
    return;
  }
  for (const id of ids) if (!items.some((it) => it.id === id)) warn(`${id} is no orphan`);
}

async function ask(
  taskBook: string,
  ids: string[],
  options: Options,
): Promise<Record<string, NodeDrift>> {
  const { namespace = DEFAULT_NAMESPACE, nodes } = options;
  if (options.local) {
    const { forgetLocally } = await import("../local/errands.ts");
    return forgetLocally({ namespace, taskBook, ids }, options);
  }
  const { withClient } = await import("../connect.ts");
  return withClient(options, (client) => client.forget({ namespace, taskBook, ids, nodes }));
}
