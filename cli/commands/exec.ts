import { Option, type Command } from "commander";
import type { Reference } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import type { RunReport } from "../../apis/report.ts";
import { formatDuration } from "../../apis/schema/units.ts";
import { Verbatim } from "../../apis/values/value.ts";
import type { Client } from "../../client/client.ts";
import { withClient } from "../connect.ts";
import { EXIT } from "../exit.ts";
import { addCommand, durationValue, endpointOption, namespaceOption } from "../options.ts";
import { nodesOption, type NamespacedOptions } from "../options.ts";
import { formatOutputs, hasExitedByItself, type CommandReport } from "../output/exec-text.ts";
import { RunPrinter } from "../output/run-printer.ts";
import { say, warn } from "../output/terminal.ts";
import { justStarted, warnOfStuckSlots, watchRuns } from "../runs/follow.ts";
import { createRun } from "../runs/start.ts";

/** Stands where a Run names its TaskBook. */
const LABEL = "exec";
const SILENT_SUCCESS = { rc: 0, stdout: "", stderr: "" };

interface Options extends NamespacedOptions {
  selector?: string;
  all?: boolean;
  nodes?: string[];
  readOnly?: boolean;
  timeout?: number;
  wait: boolean;
}

export function register(program: Command): void {
  const description = "Run one command on many nodes, with no shell, and group identical outputs";
  addCommand(program, "exec <command...>", description, [
    "tend exec --all --read-only -- uptime",
    "tend exec -l role=web --timeout 1m -- systemctl restart web",
    "tend exec --nodes n1,n2 -- sh -c 'dmesg | tail -3'",
  ])
    .usage("[options] -- <command...>")
    .addOption(new Option("--all", "on every node").conflicts(["selector", "nodes"]))
    .addOption(
      new Option("-l, --selector <selector>", "on the nodes whose labels match").conflicts("nodes"),
    )
    .addOption(nodesOption("on these nodes"))
    .option("--read-only", "it changes nothing, so no maxDisrupted holds it back")
    .option(
      "--timeout <duration>",
      "end it after this long (default: runs.stepTimeout)",
      durationValue,
    )
    .option("--no-wait", 'return once the run is stored; "tend logs" has its output')
    .addOption(namespaceOption())
    .addOption(endpointOption())
    .action(exec);
}

async function exec(words: string[], options: Options): Promise<void> {
  requireDashes(words);
  const { readOnly, timeout } = options;
  const step = {
    command: { argv: words.map((word) => new Verbatim(word)), readOnly },
    timeout: timeout && formatDuration(timeout),
  };
  const spec = { taskBook: LABEL, target: targetOf(options), steps: [step] };
  await withClient(options, async (client) => {
    await requireNodes(client, options);
    const run = await createRun(client, options.namespace, spec);
    const printer = await RunPrinter.open({ ...options, isQuiet: true });
    if (!options.wait) return printer.finish([justStarted(run, LABEL)]);

    for (const report of await watchRuns(client, [run], printer)) {
      const nodes = await withOutputs(client, run, report);
      if (options.output === "text") say(formatOutputs(nodes));
      await printer.finish([{ ...report, nodes }], hasExitedByItself);
      await warnOfStuckSlots(client, [report]);
    }
  });
}

/** Without them, tend would take such words as `-l` and `-n` out of the command for itself. */
function requireDashes(words: string[]): void {
  if (process.argv.at(-words.length - 1) === "--") return;
  const remedy = 'Write it like "tend exec --all -- ls -l".';
  throw new Problem({ code: "Usage", message: "the command must follow --", remedy });
}

/** A misspelt name or label would match nothing, and pass for a success. */
async function requireNodes(client: Client, { nodes = [], selector }: Options): Promise<void> {
  await Promise.all(nodes.map((name) => client.get({ kind: "Node", name })));
  if (!selector || (await client.list({ kind: "Node", selector })).items.length > 0) return;
  const remedy = 'See their labels with "tend get nodes".';
  throw new Problem({ code: "NotFound", message: `no node matches "${selector}"`, remedy });
}

function targetOf({ all, selector, nodes }: Options): object {
  if (all || selector !== undefined || nodes) return { all, selector, nodes };
  const remedy = "Add --all, -l SELECTOR or --nodes NAMES, before the --.";
  throw new Problem({ code: "Usage", message: "on which nodes?", remedy });
}

/** The output is not in the reports, which are stored, but in the logs, which stay on the nodes. */
async function withOutputs(
  client: Client,
  run: Reference,
  report: RunReport,
): Promise<Record<string, CommandReport>> {
  const nodes = new Map<string, CommandReport>(Object.entries(report.nodes));
  const unread: string[] = [];
  for (const [node, own] of nodes) {
    if (own.isSilent && own.status === "succeeded") Object.assign(own, SILENT_SUCCESS);
    else unread.push(node);
  }
  const logs = unread.length > 0 ? client.logs(run, { nodes: unread }) : [];
  for await (const { node, entries, problem } of logs) {
    const own = nodes.get(node);
    if (!own) continue;
    if (problem) {
      warn(`cannot read the output of ${node}: ${problem.message}`);
      process.exitCode = EXIT.failed;
    }
    for (const entry of entries) {
      own.stdout ??= "";
      own.stderr ??= "";
      if (entry.kind === "stdout" || entry.kind === "stderr")
        own[entry.kind] = (own[entry.kind] ?? "") + entry.text;
      if (entry.kind === "exit") own.rc = entry.rc;
      if (entry.kind === "note") warn(`on ${node}: ${entry.text}`);
    }
  }
  return Object.fromEntries(nodes);
}
