import { Option, type Command } from "commander";
import type { Graph } from "../../apis/graph.ts";
import { hasCode } from "../../apis/problem.ts";
import type { Client } from "../../client/client.ts";
import { kindAndName } from "../arguments/naming.ts";
import { withClient } from "../connect.ts";
import { addCommand, endpointOption, namespaceOption, numberBetween } from "../options.ts";
import type { Format, NamespacedOptions } from "../options.ts";
import { print } from "../output/data.ts";
import { formatDot, formatMermaid } from "../output/graph-languages.ts";
import { formatTree } from "../output/graph-tree.ts";
import { say, warn } from "../output/terminal.ts";

interface Options extends Omit<NamespacedOptions, "output"> {
  output: Format | "dot" | "mermaid";
  needs?: boolean;
  neededBy?: boolean;
  depth?: number;
  limit?: number;
}

export function register(program: Command): void {
  const examples = [
    "tend graph staging",
    "tend graph taskbook base --needed-by",
    "tend graph environment staging -o dot | dot -Tsvg > staging.svg",
  ];
  const description = "Show what an object needs, and what needs it";
  addCommand(program, "graph <kind> [name]", description, examples, ["dot", "mermaid"])
    .addOption(new Option("--needs", "only what it needs").conflicts("neededBy"))
    .option("--needed-by", "only what needs it")
    .option("--depth <count>", "how far to follow (default: all the way)", numberBetween(1, 20_000))
    .option(
      "--limit <count>",
      "the most objects, nearest first (default: 1000)",
      numberBetween(1, 20_000),
    )
    .addOption(namespaceOption())
    .addOption(endpointOption())
    .action(show);
}

async function show(first: string, second: string | undefined, options: Options): Promise<void> {
  const { output } = options;
  const graph = await withClient(options, (client) =>
    fetchGraph(client, kindAndName(first, second), options),
  );
  if (output === "dot") say(formatDot(graph));
  else if (output === "mermaid") say(formatMermaid(graph));
  else await print(output, graph, () => formatTree(graph, directionOf(options)));
  if (graph.truncated) warn(`only the nearest ${graph.nodes.length} are shown; raise --limit`);
}

/** A name by itself is that of an Environment, or else of a Resource. */
async function fetchGraph(
  client: Client,
  [first, second]: [string, string | undefined],
  options: Options,
): Promise<Graph> {
  const { namespace, depth, limit } = options;
  const ask = (kind: string, name: string): Promise<Graph> =>
    client.catalog.graph(
      { kind, namespace, name },
      { direction: directionOf(options), depth, limit },
    );
  if (second !== undefined) return ask(first, second);
  try {
    return await ask("Environment", first);
  } catch (error) {
    if (!hasCode(error, "NotFound")) throw error;
    return ask("Resource", first).catch((other: unknown) => {
      throw hasCode(other, "NotFound") ? error : other;
    });
  }
}

function directionOf({ needs, neededBy }: Options): "needs" | "neededBy" | undefined {
  if (needs) return "needs";
  return neededBy ? "neededBy" : undefined;
}
