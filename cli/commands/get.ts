import type { Command } from "commander";
import { asDocument, printJsonLine } from "../../apis/manifests/print.ts";
import type { TendObject } from "../../apis/object.ts";
import { mapFromPlain } from "../../apis/values/plain.ts";
import type { Client, Listing, Query, WatchEvent } from "../../client/client.ts";
import { withRestraints, type Restrained } from "../../client/restrained.ts";
import { kindAndName } from "../arguments/naming.ts";
import { WARN_IF_STALE, withClient } from "../connect.ts";
import {
  addCommand,
  allNamespacesOption,
  endpointOption,
  namespaceOption,
  type NamespacedOptions,
} from "../options.ts";
import { columnsOf } from "../output/columns.ts";
import { print, printList } from "../output/data.ts";
import { columnWidths, formatRow, formatTable } from "../output/table.ts";
import { outputClosed, say } from "../output/terminal.ts";

interface Options extends NamespacedOptions {
  selector?: string;
  allNamespaces?: boolean;
  watch?: boolean;
}

export function register(program: Command): void {
  addCommand(program, "get <kind> [name...]", "List objects of a kind, or show some by name", [
    "tend get nodes -l role=web",
    "tend get taskbook web -o yaml",
    "tend get events -A --watch",
  ])
    .addOption(namespaceOption())
    .option("-l, --selector <selector>", 'only those whose labels match, as in "role=web,zone!=a"')
    .addOption(allNamespacesOption())
    .option("-w, --watch", "then print each change; in JSON, one event a line")
    .addOption(endpointOption())
    .action(get);
}

export async function get(first: string, rest: string[], options: Options): Promise<void> {
  const [kind, name] = kindAndName(first, rest[0]);
  const names = name === undefined ? [] : [name, ...rest.slice(1)];
  const { namespace, selector, allNamespaces, output } = options;
  const query = { kind, namespace, selector, allNamespaces };
  await withClient(options, async (client) => {
    if (options.watch) return watch(client, query, names, options);
    const found = await Promise.all(
      names.map((each) => client.get({ kind, namespace, name: each }, WARN_IF_STALE)),
    );
    const named = await withRestraints(client, found);
    if (named[0]) {
      const data = named.length === 1 ? asDocument(named[0]) : { items: named.map(asDocument) };
      const { kind: properKind } = named[0];
      return print(output, data, () => tableOf(properKind, named, false));
    }

    const listing = await client.list(query, WARN_IF_STALE);
    const items = await withRestraints(client, inOrder(listing));
    const data = { items: items.map(asDocument) };
    await printList(output, listing.kind, data, () =>
      tableOf(listing.kind, items, allNamespaces ?? false),
    );
  });
}

/** What happened is listed oldest first, and all else by name. */
function inOrder({ kind, items }: Listing): TendObject[] {
  if (kind !== "Run" && kind !== "Event") return items;
  const timeOf = ({ metadata }: TendObject): number => Date.parse(metadata.createdAt ?? "");
  return items.toSorted((a, b) => timeOf(a) - timeOf(b));
}

function tableOf(kind: string, objects: Restrained[], withNamespace: boolean): string[] {
  const columns = columnsOf(kind, withNamespace, objects);
  return formatTable(
    columns.map(([title]) => title),
    objects.map((object) => columns.map(([, cell]) => cell(object))),
  );
}

async function watch(
  client: Client,
  query: Query,
  names: string[],
  { output, allNamespaces = false }: Options,
): Promise<void> {
  const listing = await client.list(query);
  const isWanted = ({ metadata }: TendObject): boolean =>
    names.length === 0 || names.includes(metadata.name);
  const present = await withRestraints(client, inOrder(listing).filter(isWanted));
  const columns = columnsOf(listing.kind, allNamespaces);
  const rowOf = (type: string, object: TendObject): string[] => [
    type,
    ...columns.map(([, cell]) => cell(object)),
  ];
  const header = ["CHANGE", ...columns.map(([title]) => title)];
  const widths = columnWidths([header, ...present.map((object) => rowOf("modified", object))]);

  const show = async ({ type, object }: WatchEvent): Promise<void> => {
    const event = mapFromPlain({ type, object: asDocument(object) });
    if (output === "json") {
      say(printJsonLine(event));
      return;
    }
    if (output === "yaml") say("---");
    await print(output, event, () => [formatRow(rowOf(type, object), widths)]);
  };

  if (output === "text") say(formatRow(header, widths));
  for (const object of present) await show({ type: "added", object });
  const { resourceVersion } = listing;
  for await (const event of client.watch({ ...query, resourceVersion }, outputClosed)) {
    if (!isWanted(event.object)) continue;
    for (const object of await withRestraints(client, [event.object]))
      await show({ ...event, object });
  }
}
