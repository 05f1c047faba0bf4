import { join } from "node:path";
import { Client } from "../../client/client.ts";
import { readConfig } from "../../client/config.ts";
import { ok, tend } from "../support/cli.ts";
import { makeFolder, removeFolder } from "../support/temporary.ts";

export interface Bench {
  folder: string;
  config: string;
  client: Client;
}

export async function withCluster(nodes: number, use: (bench: Bench) => Promise<void>) {
  const folder = makeFolder();
  const dir = ["--dir", join(folder, "cluster")];
  const config = join(folder, "cluster", "config.yaml");
  try {
    await ok(tend(["dev", "up", "--store", "etcd", "--nodes", `${nodes}`, ...dir]));
    const client = new Client(readConfig(config));
    await use({ folder, config, client }).finally(() => client.close());
  } finally {
    await ok(tend(["dev", "down", ...dir]));
    removeFolder(folder);
  }
}
