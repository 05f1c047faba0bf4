import type { Command } from "commander";
import { eventGlob, typeMatcher } from "../../apis/events.ts";
import { asDocument, printJson } from "../../apis/manifests/print.ts";
import type { TendObject } from "../../apis/object.ts";
import { parseWith } from "../../apis/schema/validate.ts";
import { Sourced } from "../../apis/values/source.ts";
import { textOf } from "../../apis/values/value.ts";
import { WARN_IF_STALE, withClient } from "../connect.ts";
import {
  addCommand,
  allNamespacesOption,
  collect,
  durationValue,
  endpointOption,
} from "../options.ts";
import { namespaceOption, numberBetween, type NamespacedOptions } from "../options.ts";
import { print, printList } from "../output/data.ts";
import { columnWidths, formatRow, formatTable } from "../output/table.ts";
import { oneLine, outputClosed, say } from "../output/terminal.ts";

interface Options extends NamespacedOptions {
  follow?: boolean;
  type?: string[];
  node?: string;
  selector?: string;
  since?: number;
  limit?: number;
  allNamespaces?: boolean;
}

/** So that the columns have room for what is yet to come. */
const LEAST_WIDTHS: Record<string, number> = { TIME: 20, TYPE: 18, NODE: 8 };

export function register(program: Command): void {
  addCommand(program, "events", "Show Events, oldest first", [
    "tend events -f -A",
    'tend events --type "run/*" --since 1h',
    "tend events --node n1 -n system -o json",
  ])
    .option("-f, --follow", "then print each new one; in JSON, one Event a line")
    .option("--type <glob>", "only these types; may be repeated", collect)
    .option("--node <name>", "only those that concern this node")
    .option("-l, --selector <selector>", "only those whose labels match")
    .option("--since <duration>", "only this far back", durationValue)
    .option("--limit <count>", "at most this many of the latest", numberBetween(0, 1_000_000))
    .addOption(namespaceOption())
    .addOption(allNamespacesOption())
    .addOption(endpointOption())
    .action(events);
}

async function events(options: Options): Promise<void> {
  const { namespace, selector, allNamespaces = false, follow, limit = Infinity, output } = options;
  const query = { kind: "Event", namespace, selector, allNamespaces };
  const isWanted = filterOf(options);
  const header = ["TIME", ...(allNamespaces ? ["NAMESPACE"] : []), "TYPE", "NODE", "SUMMARY"];
  const rowOf = (event: TendObject): string[] => cellsOf(event, header);

  await withClient(options, async (client) => {
    const { items, resourceVersion } = await client.list(query, follow ? {} : WARN_IF_STALE);
    const all = items.filter(isWanted).sort((a, b) => timeOf(a) - timeOf(b));
    const past = all.slice(Math.max(0, all.length - limit));
    if (!follow) {
      const data = { items: past.map(asDocument) };
      await printList(output, "Event", data, () => formatTable(header, past.map(rowOf)));
      return;
    }

    const sample = header.map((title) => "-".repeat(LEAST_WIDTHS[title] ?? 0));
    const widths = columnWidths([header, sample, ...past.map(rowOf)]);
    const show = async (event: TendObject): Promise<void> => {
      if (output === "json") {
        say(printJson(asDocument(event)).replace(/\n */g, ""));
        return;
      }
      if (output === "yaml") say("---");
      await print(output, asDocument(event), () => [formatRow(rowOf(event), widths)]);
    };
    if (output === "text") say(formatRow(header, widths));
    for (const event of past) await show(event);
    for await (const change of client.watch({ ...query, resourceVersion }, outputClosed)) {
      if (change.type === "added" && isWanted(change.object)) await show(change.object);
    }
  });
}

function filterOf({ type = ["*"], node, since }: Options): (event: TendObject) => boolean {
  const matches = typeMatcher(type.map((it) => parseWith(eventGlob(), new Sourced(it), "--type")));
  const oldest = Date.now() - (since ?? Infinity);
  return (event) =>
    matches(fieldOf(event, "type")) &&
    (node === undefined || fieldOf(event, "node") === node) &&
    timeOf(event) >= oldest;
}

function cellsOf(event: TendObject, header: string[]): string[] {
  return header.map((title) => {
    if (title === "TIME") return clockOf(timeOf(event));
    if (title === "NAMESPACE") return event.metadata.namespace ?? "";
    return oneLine(fieldOf(event, title.toLowerCase())) || "-";
  });
}

function fieldOf({ spec }: TendObject, name: string): string {
  return textOf(spec.get(name)) ?? "";
}

function timeOf({ metadata }: TendObject): number {
  return Date.parse(metadata.createdAt ?? "");
}

function clockOf(time: number): string {
  return new Date(time).toISOString().replace(/\.\d+Z$/, "Z");
}
