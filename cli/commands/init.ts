import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { Option, type Command } from "commander";
import { messageOf, Problem } from "../../apis/problem.ts";
import { userConfigPath, writeConfig } from "../../client/config.ts";
import { Home } from "../../daemon/home/home.ts";
import { requireEtcd } from "../../daemon/home/store.ts";
import type { StoreChoice } from "../../daemon/identity/founding.ts";
import { parseLabels } from "../assignments.ts";
import { addCommand, commaSeparated, labelOption } from "../options.ts";
import { print } from "../output/data.ts";
import { placeOf, withPlaceOptions, type PlaceOptions } from "../place.ts";

/** etcd's own default, which suits a network between sites. */
const ELECTION_MS = 1000;

interface Options extends PlaceOptions {
  label?: string[];
  config?: string;
  store: "etcd" | "embedded";
  etcdEndpoints?: string[];
  etcdCa?: string;
  etcdCert?: string;
  etcdKey?: string;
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
    .option("--config <file>", `where to write the CLI's config (default: ${userConfigPath()})`)
    .addOption(store.choices(["etcd", "embedded"]).default("etcd"))
    .option(
      "--etcd-endpoints <urls>",
      "use this outside etcd instead of running one",
      commaSeparated,
    )
    .option("--etcd-ca <file>", "the CA of the outside etcd")
    .option("--etcd-cert <file>", "a client certificate for it")
    .option("--etcd-key <file>", "that certificate's key")
    .action(init);
}

async function init(options: Options): Promise<void> {
  const folder = resolve(options.dataDir);
  const config = resolve(options.config ?? userConfigPath());
  Home.refuseIfTaken(folder);
  if (existsSync(config)) {
    throw new Problem({
      code: "AlreadyExists",
      message: `${config} holds the access to another cluster`,
      remedy: "Move it away, or name another file with --config.",
    });
  }
  const store = storeChoiceOf(options);
  if (store.backend === "etcd") await requireEtcd(join(folder, "bin"));

  const place = placeOf(options);
  const founder = {
    ...place,
    folder,
    roles: ["control", "work"],
    labels: parseLabels(options.label),
  };
  const { foundCluster } = await import("../../daemon/identity/founding.ts");
  const { endpoints, credentials } = await foundCluster([founder], store);
  writeConfig(config, endpoints, credentials);

  await print(options.output, { name: place.name, dataDir: folder, config, endpoints }, () => [
    `Made a cluster whose first control peer is ${place.name}, at ${endpoints.join()}.`,
    `The administrator's config is ${config}; keep it and the folder beside it private.`,
    `Start the peer with "tend daemon --data-dir ${folder}", then add nodes with "tend invite".`,
  ]);
}

function storeChoiceOf({ store, etcdEndpoints, etcdCa, etcdCert, etcdKey }: Options): StoreChoice {
  if (!etcdEndpoints && !etcdCa && !etcdCert && !etcdKey) {
    return store === "etcd" ? { backend: store, electionMs: ELECTION_MS } : { backend: store };
  }
  const isSecure = etcdEndpoints?.every((url) => /^https:\/\/[^/]+:\d+$/.test(url));
  if (store !== "etcd" || !etcdEndpoints || !isSecure || !etcdCa || !etcdCert || !etcdKey) {
    throw new Problem({
      code: "Usage",
      message: "an outside etcd is reached only over mutual TLS",
      remedy:
        "Give --etcd-endpoints as https://HOST:PORT, with --etcd-ca, --etcd-cert and --etcd-key.",
    });
  }
  const credentials = { ca: readPem(etcdCa), cert: readPem(etcdCert), key: readPem(etcdKey) };
  return { backend: "outside", endpoints: etcdEndpoints, credentials };
}

function readPem(path: string): string {
  try {
    const pem = readFileSync(path, "utf8");
    if (!pem.includes("-----BEGIN")) throw new Error("it is not PEM");
    return pem;
  } catch (cause) {
    const message = `cannot use ${path}: ${messageOf(cause)}`;
    throw new Problem({ code: "MissingFile", message, remedy: "Name a PEM file.", cause });
  }
}
