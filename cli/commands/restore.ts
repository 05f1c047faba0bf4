import { join, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { Option, type Command } from "commander";
import { HIGHEST_FIRST_PORT } from "../../apis/kinds/node.ts";
import { hasCode, Problem } from "../../apis/problem.ts";
import type { Restoration } from "../../client/operations.ts";
import { encodeBackup, type Backup } from "../../daemon/backup/file.ts";
import { ownStore, STORES } from "../arguments/store.ts";
import { readBackup } from "../backup-files.ts";
import {
  addCommand,
  dataFolderOption,
  endpointOption,
  numberBetween,
  type ClusterOptions,
} from "../options.ts";
import { print } from "../output/data.ts";
import { warn } from "../output/terminal.ts";

const PAUSED = 'Git, schedules, Triggers and continuous runs are paused until "tend resume".';
const OF_A_REBUILD = ["dataDir", "address", "port", "listen", "store"];

interface Options extends ClusterOptions {
  identity?: string;
  as?: string;
  dataDir: string;
  address?: string;
  port?: number;
  listen?: string;
  store: (typeof STORES)[number];
}

export function register(program: Command): void {
  const description =
    "Load a backup into a new cluster, or with --as rebuild the one that it is of";
  addCommand(program, "restore <file>", description, [
    "tend restore tend.backup",
    "tend restore tend.backup.age --identity key.txt --as n1",
  ])
    .option("--identity <file>", "the age key of an encrypted backup")
    .addOption(
      new Option("--as <node>", "make this host that node, and the only control peer").conflicts(
        "endpoint",
      ),
    )
    .addOption(dataFolderOption())
    .option("--address <host>", "with --as: where it is reached now, if that has changed")
    .option("--port <number>", "with --as: likewise", numberBetween(1, HIGHEST_FIRST_PORT))
    .option("--listen <ip>", "with --as: the local address to bind, if it is not --address")
    .addOption(
      new Option("--store <store>", "with --as: the store to use").choices(STORES).default("etcd"),
    )
    .addOption(endpointOption())
    .action(restore);
}

async function restore(file: string, options: Options, command: Command): Promise<void> {
  if (
    options.as === undefined &&
    OF_A_REBUILD.some((it) => command.getOptionValueSource(it) === "cli")
  ) {
    const message = "these options are for rebuilding a cluster on this host";
    throw new Problem({ code: "Usage", message, remedy: "Add --as NODE, or leave them out." });
  }
  const backup = await readBackup(file, options.identity);
  await (options.as === undefined ? load(backup, options) : rebuild(backup, options.as, options));
}

async function load(backup: Backup, options: Options): Promise<void> {
  const { withClient } = await import("../connect.ts");
  const rest = await buffer(encodeBackup({ ...backup, blobs: [] }));
  try {
    const restored = await withClient(options, (client) =>
      client.operations.restore(rest, backup.blobs),
    );
    await report(backup, restored, options, [
      PAUSED,
      "Continuous TaskBooks then run in full on this cluster's nodes, which have never had them.",
    ]);
  } catch (error) {
    if (!hasCode(error, "Unreachable", "NoQuorum")) throw error;
    const remedy =
      'To rebuild a cluster that is lost, run this on a control peer\'s host with "--as NODE".';
    throw new Problem({ ...error.toData(), remedy, cause: error });
  }
}

async function rebuild(backup: Backup, name: string, options: Options): Promise<void> {
  const { lockFolder } = await import("../../daemon/home/lock.ts");
  const { requireEtcd } = await import("../../daemon/home/store.ts");
  const { rebuildCluster } = await import("../../daemon/backup/rebuilding.ts");
  const { address, port, listen } = options;
  const folder = resolve(options.dataDir);
  const store = ownStore(options.store);
  if (store.backend === "etcd") await requireEtcd(join(folder, "bin"));
  const unlock = await lockFolder(folder);
  const place = { ...(address && { address }), ...(port && { port }) };
  const rebuilt = await rebuildCluster(backup, { folder, name, place, listen, store }).finally(
    unlock,
  );
  const { demoted, kept } = rebuilt;
  await report(backup, rebuilt, options, [
    ...kept.map((path) => `The store that was here is now ${path}.`),
    ...(demoted.length > 0
      ? [`Stop tend on ${demoted.join(", ")}: two that run together form the old cluster again.`]
      : []),
    `Start the daemon: ${name} is the only control peer.`,
    ...(demoted.length > 0
      ? [
          'Then start those one at a time. Each deletes its old store, and can get a "tend node promote".',
        ]
      : []),
    "Revoke and remove again whom you have since the backup. Nodes that joined since have to join anew.",
    PAUSED,
  ]);
}

async function report(
  { header }: Backup,
  restored: Restoration,
  { output }: Options,
  next: string[],
): Promise<void> {
  const { objects, failedRuns, warnings } = restored;
  for (const warning of warnings) warn(warning);
  await print(output, { createdAt: header.createdAt, ...restored }, () => [
    `Restored ${objects} objects, as they were at ${header.createdAt}.`,
    ...failedRuns.map((run) => `The Run ${run} had not ended, and counts as failed.`),
    ...next,
  ]);
}
