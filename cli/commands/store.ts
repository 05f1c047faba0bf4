import { Option, type Command } from "commander";
import { Home } from "../../daemon/home/home.ts";
import {
  storeChoiceOf,
  STORES,
  withOutsideOptions,
  type OutsideOptions,
} from "../arguments/store.ts";
import { addCommand, addGroup, dataFolderOption, type OutputOptions } from "../options.ts";
import { print } from "../output/data.ts";
import { remark } from "../output/terminal.ts";

interface Options extends OutputOptions, OutsideOptions {
  to: (typeof STORES)[number];
  dataDir: string;
}

export function register(program: Command): void {
  const store = addGroup(program, "store", "Move the cluster to another store", [
    "tend store migrate --to etcd",
  ]);
  const description = "On the only control peer, with its daemon stopped: copy, verify, and switch";
  const command = addCommand(store, "migrate", description, [
    "systemctl stop tend && tend store migrate --to etcd && systemctl start tend",
    "tend store migrate --etcd-endpoints https://etcd.example.com:2379 --etcd-ca ca.crt --etcd-cert c.crt --etcd-key c.key",
    "tend store migrate --to embedded",
  ])
    .addOption(new Option("--to <store>", "the new store").choices(STORES).default("etcd"))
    .addOption(dataFolderOption());
  withOutsideOptions(command).action(migrate);
}

async function migrate(options: Options): Promise<void> {
  const choice = storeChoiceOf(options.to, options);
  const { migrateStore } = await import("../../daemon/backup/migration.ts");
  const { home, unlock } = await Home.lock(options.dataDir);
  const migration = await migrateStore(home, choice, remark).finally(unlock);
  const { objects, blobs, from, kept } = migration;
  await print(options.output, { ...migration, to: choice.backend }, () => [
    `Moved and verified ${objects} objects and ${blobs} blobs, from ${from} to ${choice.backend}.`,
    `Start the daemon. Once all is well, delete ${kept ?? `/tend/${home.settings.cluster}/ in the outside etcd`}.`,
  ]);
}
