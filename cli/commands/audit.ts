import type { Command } from "commander";
import type { AuditEntry } from "../../client/users.ts";
import { withClient } from "../connect.ts";
import {
  addCommand,
  durationValue,
  endpointOption,
  numberBetween,
  type NamespacedOptions,
} from "../options.ts";
import { printList } from "../output/data.ts";
import { formatTable } from "../output/table.ts";
import { colors, oneLine } from "../output/terminal.ts";

const OBJECTS_SHOWN = 3;
const WIDEST_DETAIL = 120;

interface Options extends NamespacedOptions {
  user?: string;
  since?: number;
  limit?: number;
}

export function register(program: Command): void {
  addCommand(program, "audit", "Show who changed or ran what, and who was refused", [
    "tend audit --since 1d",
    "tend audit --user ci -n shop -o json",
  ])
    .option("--user <name>", "only this user's")
    .option("-n, --namespace <name>", "only what concerns this namespace")
    .option("--since <duration>", "only this far back", durationValue)
    .option(
      "--limit <count>",
      "at most this many of the latest (default: 100)",
      numberBetween(1, 10_000),
    )
    .addOption(endpointOption())
    .action(audit);
}

async function audit(options: Options): Promise<void> {
  const { user, namespace, limit } = options;
  const since = options.since
    ? new Date(Math.max(0, Date.now() - options.since)).toISOString()
    : undefined;
  const items = await withClient(options, (client) =>
    client.users.audit({ user, namespace, since, limit }),
  );
  await printList(options.output, "entry", { items }, () =>
    formatTable(["TIME", "USER", "ACTION", "OUTCOME", "WHAT"], items.map(rowOf)),
  );
}

function rowOf({ time, user, action, outcome, objects, detail }: AuditEntry): string[] {
  const shown = objects.slice(0, OBJECTS_SHOWN).map((id) => id.replace("//", "/"));
  const more = objects.length > OBJECTS_SHOWN ? ["..."] : [];
  const what = oneLine([...shown, ...more, detail.slice(0, WIDEST_DETAIL)].join(" "));
  return [
    time.replace(/\.\d+/, ""),
    oneLine(user),
    action,
    outcome === "done" ? outcome : colors.red(outcome),
    what,
  ];
}
