import { resolve } from "node:path";
import { Option, type Command } from "commander";
import type { TendObject } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import type { Client } from "../../client/client.ts";
import { findConfig, userConfigPath } from "../../client/contexts.ts";
import { parseLabels } from "../arguments/assignments.ts";
import { STORES } from "../arguments/store.ts";
import { withClient } from "../connect.ts";
import { repositoryObjects, type RepositoryOptions } from "../fleet/first-repository.ts";
import { checkShape, formCluster, type ShapeOptions } from "../fleet/forming.ts";
import { withHostOptions, type HostOptions } from "../fleet/hosts.ts";
import { Ledger } from "../fleet/ledger.ts";
import { addCommand, collect, commaSeparated, contextOption, filesOption } from "../options.ts";
import { labelOption, varOption, type OutputOptions } from "../options.ts";
import { print } from "../output/data.ts";
import { remark, warn } from "../output/terminal.ts";
import { awaitReadiness } from "../readiness.ts";
import { applyManifests, bringUp, furtherOf, type FurtherOptions } from "../system/bringing-up.ts";
import { switchBusOn } from "../system/bus.ts";
import { hostsIn, tofuVars } from "../system/cast-hosts.ts";
import { BROKER, chosenExtras, objectsOfExtras, type ExtraOptions } from "../system/extras.ts";
import { Foundry, FOUNDRY_RESOURCE } from "../system/foundry.ts";
import { SYSTEM } from "../system/objects.ts";
import { recordSystem } from "../system/record.ts";

const FIRST_SYNC_MS = 300_000;

interface Options
  extends
    OutputOptions,
    Partial<HostOptions>,
    ShapeOptions,
    RepositoryOptions,
    ExtraOptions,
    FurtherOptions {
  label?: string[];
  opentofu?: string;
  var?: string[];
  allowDestroy?: boolean;
}

export function register(program: Command): void {
  const description =
    "Install tend on hosts over SSH, and make a cluster of them. It is safe to run again";
  const command = addCommand(program, "bootstrap", description, [
    "tend bootstrap --ssh root@192.0.2.1 root@192.0.2.2 root@192.0.2.3",
    "tend bootstrap --ssh a b c --repository ssh://git@example.com/infra.git --deploy-key key --known-hosts hosts",
    "tend bootstrap --opentofu hosts/ --var count=3 --with consul,rabbitmq -f site/ --up staging",
  ]);
  withHostOptions(command, false)
    .option("--opentofu <dir>", 'first create the hosts that its output "hosts" names')
    .addOption(varOption("a variable of that folder"))
    .option("--allow-destroy", "go on even if its plan destroys something")
    .addOption(
      new Option(
        "--control <count>",
        "how many of the first hosts are control peers (default: 3, or 1 of fewer)",
      ).choices(["1", "3", "5"]),
    )
    .addOption(
      new Option("--store <store>", "embedded needs no etcd, but allows one control peer")
        .choices(STORES)
        .default("etcd"),
    )
    .addOption(labelOption())
    .option(
      "--repository <url>",
      "a git repository, whose manifests the cluster then keeps applied",
    )
    .option("--ref <ref>", "its branch or tag (default: main)")
    .option("--path <dir>", "the folder of it to read")
    .option("--deploy-key <file>", "a private SSH key that can read it")
    .option("--known-hosts <file>", "the key of its SSH server")
    .option("--token-file <file>", "a token that can read it over HTTPS")
    .option("--with <names>", "also provision consul, rabbitmq or both", commaSeparated)
    .option("--with-var <name.param=value>", "a param of one of those; may be repeated", collect)
    .addOption(filesOption())
    .option("--up <[namespace/]environment>", "bring it up in the end; may be repeated", collect)
    .addOption(contextOption("the context to write the config as"))
    .action(bootstrap);
}

async function bootstrap(options: Options): Promise<void> {
  const config = resolve(userConfigPath());
  const labels = parseLabels(options.label);
  const repository = repositoryObjects(options);
  const extras = chosenExtras(options);
  const foundry = foundryOf(options, config);
  const { manifests, environments } = await furtherOf(options);
  const ledger = new Ledger(config);
  checkShape(options);
  const isOverruled = resolve(findConfig()) !== config;
  process.env["TEND_CONFIG"] = config;

  const { ssh: named = [], address = [] } = options;
  const cast = foundry ? hostsIn(await foundry.cast()) : { ssh: [], address: [] };
  const hosts = await formCluster({
    ...options,
    ssh: [...named, ...cast.ssh],
    address: [...cast.address, ...address],
    fresh: cast.ssh,
    ...{ config, ledger, labels, needsGit: repository.length > 0 },
  });

  await withClient({}, async (client) => {
    await foundry?.store(client);
    const { objects = [], ...additions } = await objectsOfExtras(client, extras);
    await recordSystem(client, {
      ...additions,
      objects: foundry ? [...objects, foundry.resource] : objects,
      hosts: hosts.map(({ name, remote }, index) => ({
        name,
        ssh: remote.destination,
        maker: index < named.length ? undefined : FOUNDRY_RESOURCE,
      })),
    });
    const isQuiet = options.output !== "text";
    if (extras.size > 0) await bringUp(client, SYSTEM, { resources: [...extras.keys()], isQuiet });
    await handOver(client, repository);
    if (manifests) await applyManifests(client, manifests);
    // After the operator's own Config, which would replace it.
    if (extras.has(BROKER)) await switchBusOn(client);
    const operations = [];
    for (const it of process.exitCode ? [] : environments)
      operations.push(await bringUp(client, it, { isQuiet }));

    const nodes = (await client.status()).nodes.map(({ name, roles, address }) => ({
      name,
      roles,
      address,
    }));
    const state = foundry?.statePath;
    const data = { config, nodes, record: ledger.path, state, environments: operations };
    await print(options.output, data, () => [
      `The cluster is up: ${nodes.map(({ name, roles }) => (roles.includes("control") ? `${name} (control)` : name)).join(", ")}.`,
      `Its config is ${config}; keep it and the folder beside it private.`,
      ...(state ? [`The state of its hosts is in the store, and in ${state}.`] : []),
      'See "tend status", "tend doctor" and "tend get resources -n system", and take a "tend backup".',
    ]);
  });
  if (isOverruled)
    warn("in this folder the dev cluster's config counts first: work elsewhere, or give --context");
}

function foundryOf(options: Options, config: string): Foundry | undefined {
  const { opentofu: folder, ssh, allowDestroy = false } = options;
  const vars = tofuVars(options.var);
  if (folder !== undefined)
    return new Foundry(config, { folder, vars, allowDestroy, hasOtherHosts: ssh !== undefined });
  if (ssh && vars.size === 0 && !allowDestroy) return undefined;
  throw new Problem({
    code: "Usage",
    message: ssh ? "--var and --allow-destroy are about an OpenTofu folder" : "there is no host",
    remedy: ssh
      ? "Add --opentofu FOLDER."
      : "Name some with --ssh, or create them with --opentofu.",
  });
}

async function handOver(client: Client, objects: TendObject[]): Promise<void> {
  if (objects.length === 0) return;
  remark("Waiting for the first commit");
  const { changes } = await client.apply({ objects });
  await awaitReadiness(client, changes, { timeout: FIRST_SYNC_MS, isText: false });
}
