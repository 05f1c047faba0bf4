import type { Command } from "commander";
import { withClient } from "../connect.ts";
import { addCommand, commaSeparated, endpointOption, numberBetween } from "../options.ts";
import type { NamespacedOptions } from "../options.ts";
import { printList } from "../output/data.ts";
import { formatTable } from "../output/table.ts";
import { colors, oneLine } from "../output/terminal.ts";

interface Options extends NamespacedOptions {
  kind?: string[];
  limit?: number;
}

export function register(program: Command): void {
  const description = "Find objects by name, description, tag, label, annotation or endpoint";
  addCommand(program, "search <text...>", description, [
    "tend search order api",
    "tend search 10.0.3.7",
    "tend search team=shop --kind resource,service",
  ])
    .option("-n, --namespace <name>", "only this one (default: all that you may read)")
    .option("--kind <kinds>", "only these, separated by commas", commaSeparated)
    .option("--limit <count>", "how many to show (default: 50)", numberBetween(1, 1000))
    .addOption(endpointOption())
    .action(search);
}

async function search(words: string[], options: Options): Promise<void> {
  const { namespace, kind: kinds, limit, output } = options;
  const found = await withClient(options, (client) =>
    client.catalog.search(words.join(" "), { namespace, kinds, limit }),
  );
  const { items, total } = found;
  const rows = items.map(({ kind, namespace: home, name, description, field, excerpt }) => [
    kind,
    home || "-",
    name,
    excerpt === name ? oneLine(description) : `${colors.dim(`${field}:`)} ${oneLine(excerpt)}`,
  ]);
  const more =
    total > items.length ? [`and ${total - items.length} more; add a word, or --limit`] : [];
  await printList(output, "object", found, () => [
    ...formatTable(["KIND", "NAMESPACE", "NAME", "MATCH"], rows),
    ...more,
  ]);
}
