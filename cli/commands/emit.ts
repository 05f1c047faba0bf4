import type { Command } from "commander";
import { readText, STANDARD_INPUT } from "../../apis/manifests/load.ts";
import type { Value } from "../../apis/values/value.ts";
import { parseLabels } from "../arguments/assignments.ts";
import { withClient } from "../connect.ts";
import { addCommand, collect, endpointOption, namespaceOption } from "../options.ts";
import type { NamespacedOptions } from "../options.ts";
import { print } from "../output/data.ts";

interface Options extends NamespacedOptions {
  node?: string;
  data?: string;
  summary?: string;
  label?: string[];
}

export function register(program: Command): void {
  addCommand(program, "emit <type>", "Raise an Event, which Triggers may act on", [
    "tend emit web/down --node n1",
    `tend emit shop/deployed --data '{"version": 41}' --label team=shop`,
  ])
    .option("--node <name>", "the node that it concerns")
    .option("--data <json>", "any details, or - to read them from standard input")
    .option("--summary <text>", "what happened, for people")
    .option("--label <key=value>", "a label of the Event; may be repeated", collect)
    .addOption(namespaceOption())
    .addOption(endpointOption())
    .action(emit);
}

async function emit(type: string, options: Options): Promise<void> {
  const { namespace, node, summary } = options;
  const labels = parseLabels(options.label);
  const data = options.data === undefined ? undefined : await dataIn(options.data);
  const event = await withClient(options, (client) =>
    client.emit({ namespace, type, node, summary, data, labels }),
  );
  await print(options.output, event, () => [`event/${event.name} raised`]);
}

async function dataIn(given: string): Promise<Value> {
  const { readEventData } = await import("../../engine/event-data.ts");
  return readEventData(given === "-" ? await readText(STANDARD_INPUT) : given, "--data");
}
