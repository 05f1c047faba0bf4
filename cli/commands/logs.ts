import { once } from "node:events";
import type { Command } from "commander";
import { DEFAULT_NAMESPACE } from "../../apis/object.ts";
import type { NodeLog } from "../../client/logs.ts";
import { withClient } from "../connect.ts";
import { EXIT } from "../exit.ts";
import { addCommand, endpointOption, namespaceOption, nodesOption } from "../options.ts";
import type { NamespacedOptions } from "../options.ts";
import { print } from "../output/data.ts";
import { formatLog } from "../output/log-text.ts";
import { outputClosed, say, warn } from "../output/terminal.ts";

interface Options extends NamespacedOptions {
  follow?: boolean;
  nodes?: string[];
  timestamps?: boolean;
}

export function register(program: Command): void {
  addCommand(program, "logs <run>", "Show a run's steps, and what their commands printed", [
    "tend logs web-7f3a9c",
    "tend logs web-7f3a9c -f --nodes n1,n2",
  ])
    .addOption(namespaceOption())
    .option("-f, --follow", "go on until the run ends; in JSON, one entry a line")
    .addOption(nodesOption("only of these nodes"))
    .option("--timestamps", "start each line with the time on its node")
    .addOption(endpointOption())
    .action(logs);
}

async function logs(name: string, options: Options): Promise<void> {
  const { namespace = DEFAULT_NAMESPACE, nodes, follow, output } = options;
  const isOneDocument = output !== "text" && !follow;
  const gathered: NodeLog[] = [];
  const incomplete = new Set<string>();
  await withClient(options, async (client) => {
    for await (const log of client.logs(
      { namespace, name },
      { nodes, follow, signal: outputClosed },
    )) {
      if (log.problem) incomplete.add(log.node);
      else incomplete.delete(log.node);
      if (isOneDocument) gathered.push(log);
      else await show(log, options);
    }
  });

  if (isOneDocument) {
    const problems = gathered.flatMap(({ node, problem }) => (problem ? { node, ...problem } : []));
    await print(output, { items: gathered.flatMap(itemsOf), problems });
  }
  if (incomplete.size > 0) process.exitCode = EXIT.failed;
}

async function show(log: NodeLog, { output, timestamps = false }: Options): Promise<void> {
  const { node, entries, problem } = log;
  if (problem) warn(`cannot read the log of ${node}: ${problem.message}`);
  if (output === "text") say(formatLog(node, entries, timestamps));
  for (const item of output === "text" ? [] : itemsOf(log)) {
    say(output === "json" ? JSON.stringify(item) : `--- ${JSON.stringify(item)}`);
  }
  // A pager that is not read from must hold the nodes back, rather than fill this process.
  if (process.stdout.writableNeedDrain) await once(process.stdout, "drain").catch(() => undefined);
}

function itemsOf({ node, entries }: NodeLog): object[] {
  return entries.map((entry) => ({ node, ...entry }));
}
