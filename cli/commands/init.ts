import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { Option, type Command } from "commander";
import { Problem } from "../../apis/problem.ts";
import { writeConfig } from "../../client/config-writing.ts";
import { userConfigPath } from "../../client/contexts.ts";
import { Home } from "../../daemon/home/home.ts";
import { requireEtcd } from "../../daemon/home/store.ts";
import { parseLabels } from "../arguments/assignments.ts";
import { placeOf, withPlaceOptions, type PlaceOptions } from "../arguments/place.ts";
import {
  storeChoiceOf,
  STORES,
  withOutsideOptions,
  type OutsideOptions,
} from "../arguments/store.ts";
import { addCommand, contextOption, labelOption } from "../options.ts";
import { print } from "../output/data.ts";

interface Options extends PlaceOptions, OutsideOptions {
  label?: string[];
  config?: string | false;
  store: (typeof STORES)[number];
}

export function register(program: Command): void {
  const command = addCommand(
    program,
    "init",
    "Make a new cluster, with this host as its first peer",
    [
      "tend init --address 192.0.2.1 && tend daemon",
      "tend init --store embedded",
      "tend init --etcd-endpoints https://etcd.example.com:2379 --etcd-ca ca.crt --etcd-cert c.crt --etcd-key c.key",
    ],
  );
  const store = new Option(
    "--store <store>",
    "embedded needs no etcd, but allows one control peer",
  );
  withPlaceOptions(command)
    .addOption(labelOption())
    .option("--config <file>", "where to write the CLI's config (default: the context in use)")
    .option("--no-config", 'write none; "tend user rescue" makes one later')
    .addOption(contextOption("the context to write the config as"))
    .addOption(store.choices(STORES).default("etcd"));
  withOutsideOptions(command).action(init);
}

async function init(options: Options): Promise<void> {
  const folder = resolve(options.dataDir);
  const config = options.config === false ? undefined : resolve(options.config ?? userConfigPath());
  Home.refuseIfTaken(folder);
  if (config !== undefined && existsSync(config)) {
    throw new Problem({
      code: "AlreadyExists",
      message: `${config} holds the access to another cluster`,
      remedy: "Move it away, or give --context or --config.",
    });
  }
  const store = storeChoiceOf(options.store, options);
  if (store.backend === "etcd") await requireEtcd(join(folder, "bin"));

  const place = placeOf(options);
  const founder = {
    ...place,
    folder,
    roles: ["control", "work"],
    labels: parseLabels(options.label),
  };
  const { foundCluster } = await import("../../daemon/identity/founding.ts");
  const { endpoints, credentials } = await foundCluster([founder], store, config !== undefined);
  if (config !== undefined) writeConfig(config, endpoints, credentials);

  await print(options.output, { name: place.name, dataDir: folder, config, endpoints }, () => [
    `Made a cluster whose first control peer is ${place.name}, at ${endpoints.join()}.`,
    ...(config
      ? [`The administrator's config is ${config}; keep it and the folder beside it private.`]
      : []),
    `Start the peer with "tend daemon --data-dir ${folder}", then add nodes with "tend invite".`,
  ]);
}
