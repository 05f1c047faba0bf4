import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { Option, type Command } from "commander";
import type { TendObject } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import type { Client } from "../../client/client.ts";
import { readConfig } from "../../client/config.ts";
import { findConfig, userConfigPath } from "../../client/contexts.ts";
import { parseLabels } from "../assignments.ts";
import { withClient } from "../connect.ts";
import { enlist } from "../fleet/enlisting.ts";
import { repositoryObjects, type RepositoryOptions } from "../fleet/first-repository.ts";
import { found, obtainConfig } from "../fleet/founding.ts";
import { isOfCluster, refuseStrangers, surveyHosts, withHostOptions } from "../fleet/hosts.ts";
import type { Host, HostOptions } from "../fleet/hosts.ts";
import { Installer } from "../fleet/installer.ts";
import { STARTING } from "../fleet/layout.ts";
import { Ledger } from "../fleet/ledger.ts";
import { addCommand, contextOption, labelOption, type OutputOptions } from "../options.ts";
import { print } from "../output/data.ts";
import { remark, warn } from "../output/terminal.ts";
import { awaitReadiness } from "../readiness.ts";
import { STORES } from "../store-options.ts";

const FIRST_SYNC_MS = 300_000;

interface Options extends OutputOptions, HostOptions, RepositoryOptions {
  control?: string;
  store: (typeof STORES)[number];
  label?: string[];
}

export function register(program: Command): void {
  const description =
    "Install tend on hosts over SSH, and make a cluster of them. It is safe to run again";
  const command = addCommand(program, "bootstrap", description, [
    "tend bootstrap --ssh root@192.0.2.1 root@192.0.2.2 root@192.0.2.3",
    "tend bootstrap --ssh a b c --repository ssh://git@example.com/infra.git --deploy-key key --known-hosts hosts",
  ]);
  withHostOptions(command)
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
    .option("--path <folder>", "the folder of it to read")
    .option("--deploy-key <file>", "a private SSH key that can read it")
    .option("--known-hosts <file>", "the key of its SSH server")
    .option("--token-file <file>", "a token that can read it over HTTPS")
    .addOption(contextOption("the context to write the config as"))
    .action(bootstrap);
}

async function bootstrap(options: Options): Promise<void> {
  const config = resolve(userConfigPath());
  const labels = parseLabels(options.label);
  const repository = repositoryObjects(options);
  const peerCount = controlPeersOf(options);
  const ledger = new Ledger(config);
  const hosts = await surveyHosts(options, labels);
  const peers = hosts.slice(0, peerCount);
  const first = firstOf(hosts, config);
  const gitless = repository.length > 0 && peers.find(({ hasGit }) => !hasGit);
  if (gitless)
    throw refusal(
      `${gitless.name} has no git, which a control peer needs for --repository`,
      "Install it there.",
    );

  for (const host of hosts) ledger.note(host, "installing");
  await new Installer().installOn(hosts, { needsEtcd: options.store === "etcd" });
  for (const host of hosts) ledger.note(host, "installed");
  if (!first.settings) await found(first, options.store, labels);
  // Together, as none of them may be able to answer before there is a quorum.
  const joined = hosts.filter(({ settings }) => settings);
  await Promise.all(joined.map(({ remote }) => remote.run("start the daemon", STARTING)));
  await obtainConfig(config, [first, ...peers.filter((host) => host !== first)]);

  const isOverruled = resolve(findConfig()) !== config;
  process.env["TEND_CONFIG"] = config;
  await withClient({}, async (client) => {
    for (const host of [first, ...hosts.filter((it) => it !== first)]) {
      const roles = peers.includes(host) ? ["control", "work"] : ["work"];
      await enlist(client, host, { roles, labels, isRunning: host === first });
      ledger.note(host, "ready");
    }
    await handOver(client, repository);
    const { nodes } = await client.status();
    const listed = nodes.map(({ name, roles, address }) => ({ name, roles, address }));
    await print(options.output, { config, nodes: listed, record: ledger.path }, () => [
      `The cluster is up: ${listed.map(({ name, roles }) => (roles.includes("control") ? `${name} (control)` : name)).join(", ")}.`,
      `Its config is ${config}; keep it and the folder beside it private.`,
      'See "tend status", "tend doctor" and "tend node hosts", and take a "tend backup".',
    ]);
  });
  if (isOverruled)
    warn("in this folder the dev cluster's config counts first: work elsewhere, or give --context");
}

function controlPeersOf({ control, store, ssh }: Options): number {
  const count = Number(control ?? (store === "etcd" && ssh.length >= 3 ? 3 : 1));
  if (count > ssh.length)
    throw refusal(`${count} control peers need as many hosts`, "Name more, or lower --control.");
  if (count > 1 && store === "embedded")
    throw refusal("the embedded store has one control peer", "Leave out --control or --store.");
  return count;
}

/** The host that has founded the cluster, or is to. Throws if they are of several clusters. */
function firstOf(hosts: Host[], config: string): Host {
  const peer = hosts.find(({ settings }) => settings?.roles.includes("control"));
  const first = peer ?? hosts[0];
  const cluster = peer?.settings?.cluster;
  if (existsSync(config) && !(cluster && isOfCluster(readConfig(config).credentials, cluster))) {
    throw refusal(
      `${config} holds the access to a cluster of which none of these hosts is a control peer`,
      'Add them to it with "tend node add", or give --context NAME for a new one.',
    );
  }
  refuseStrangers(hosts, (other) => other === cluster);
  if (!first) throw refusal("there is no host", "Name one with --ssh.");
  return first;
}

async function handOver(client: Client, objects: TendObject[]): Promise<void> {
  if (objects.length === 0) return;
  remark("Waiting for the first commit");
  const { changes } = await client.apply({ objects });
  await awaitReadiness(client, changes, { timeout: FIRST_SYNC_MS, isText: false });
}

function refusal(message: string, remedy: string): Problem {
  return new Problem({ code: "Refused", message, remedy });
}
