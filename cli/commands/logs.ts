import { once } from "node:events";
import type { Command } from "commander";
import { kindNamed } from "../../apis/kinds/index.ts";
import { Run } from "../../apis/kinds/run.ts";
import { DEFAULT_NAMESPACE } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import type { NodeLog } from "../../client/logs.ts";
import { kindAndName } from "../arguments/naming.ts";
import { withClient } from "../connect.ts";
import { EXIT } from "../exit.ts";
import { addCommand, endpointOption, namespaceOption, nodesOption } from "../options.ts";
import type { NamespacedOptions } from "../options.ts";
import { print, sayItem } from "../output/data.ts";
import { formatLog } from "../output/log-text.ts";
import { outputClosed, say, warn } from "../output/terminal.ts";

interface Options extends NamespacedOptions {
  follow?: boolean;
  nodes?: string[];
  timestamps?: boolean;
}

export function register(program: Command): void {
  const description = "Show a run's steps and what they printed, or a Service's output";
  addCommand(program, "logs <run>", description, [
    "tend logs web-7f3a9c",
    "tend logs web-7f3a9c -f --nodes n1,n2",
    "tend logs service/hello -f",
  ])
    .addOption(namespaceOption())
    .option("-f, --follow", "go on until the run ends; in JSON, one entry a line")
    .addOption(nodesOption("only of these nodes"))
    .option("--timestamps", "start each line of a run with the time on its node")
    .addOption(endpointOption())
    .action(logs);
}

async function logs(subject: string, options: Options): Promise<void> {
  const [kind, name] = kindAndName(subject, undefined);
  const { name: meant } = name === undefined ? Run : kindNamed(kind);
  if (meant === Run.name) return showRunLogs(name ?? subject, options);
  const hasOutput = meant === "Service" || meant === "Function";
  if (!hasOutput || name === undefined || options.timestamps) {
    const message = hasOutput ? `a ${meant}'s output has no times` : `a ${meant} has no log`;
    const remedy = "Name a run, or else service/NAME or function/NAME alone.";
    throw new Problem({ code: "Usage", message, remedy });
  }
  const { showServiceLogs } = await import("../services/logs.ts");
  await withClient(options, (client) => showServiceLogs(client, name, options));
}

async function showRunLogs(name: string, options: Options): Promise<void> {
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
  else for (const item of itemsOf(log)) sayItem(output, item);
  // A pager that is not read from must hold the nodes back, rather than fill this process.
  if (process.stdout.writableNeedDrain) await once(process.stdout, "drain").catch(() => undefined);
}

function itemsOf({ node, entries }: NodeLog): object[] {
  return entries.map((entry) => ({ node, ...entry }));
}
