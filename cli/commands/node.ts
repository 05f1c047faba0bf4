import type { Command } from "commander";
import type { Client } from "../../client/client.ts";
import { findConfig } from "../../client/contexts.ts";
import { parseLabels } from "../arguments/assignments.ts";
import { withClient } from "../connect.ts";
import { currentConfig } from "../current-config.ts";
import { enlist } from "../fleet/enlisting.ts";
import { isOfCluster, refuseStrangers, surveyHosts, withHostOptions } from "../fleet/hosts.ts";
import { withSshOptions, type HostOptions } from "../fleet/hosts.ts";
import { Installer } from "../fleet/installer.ts";
import { Ledger } from "../fleet/ledger.ts";
import { removeNode, type RemovalOptions } from "../fleet/removal.ts";
import { promoteAndWait, replaceVoter, voteLines } from "../fleet/voting.ts";
import {
  addCommand,
  addGroup,
  contextOption,
  endpointOption,
  labelOption,
  rolesOption,
} from "../options.ts";
import type { ClusterOptions, OutputOptions } from "../options.ts";
import { print } from "../output/data.ts";
import { formatTable } from "../output/table.ts";
import { keepSystemTrue } from "../system/record.ts";

interface AddOptions extends ClusterOptions, HostOptions {
  roles: string[];
  label?: string[];
}

export function register(program: Command): void {
  const node = addGroup(
    program,
    "node",
    "Add and remove nodes, and change which are control peers",
    ["tend node add --ssh root@192.0.2.4 --label role=web", "tend node replace n2 n4"],
  );
  const adding = addCommand(
    node,
    "add",
    "Install tend on hosts over SSH and join them, or let them back in",
    [
      "tend node add --ssh web1 web2 --label role=web",
      "tend node add --ssh n4=root@192.0.2.4 --roles control,work",
    ],
  );
  withHostOptions(adding)
    .addOption(rolesOption())
    .addOption(labelOption())
    .addOption(endpointOption())
    .action(add);

  const removing = addCommand(
    node,
    "remove <node>",
    "Take a node out of the cluster, and tend off its host",
    ["tend node remove web1", "tend node remove web1 --no-ssh"],
  )
    .option("--ssh <host>", "where ssh finds it (default: where it did when it was added)")
    .option("--no-ssh", "leave the host alone, as when it is gone");
  withSshOptions(removing).addOption(endpointOption()).action(remove);

  addCommand(node, "promote <node>", "Make a node a control peer, and a voter of the store", [
    "tend node promote n4",
  ])
    .addOption(endpointOption())
    .action((name: string, options: ClusterOptions) =>
      changeVoters(options, `${name} is a control peer.`, (client) => promoteAndWait(client, name)),
    );
  addCommand(
    node,
    "demote <node>",
    "Make a control peer a mere worker, unless that would lose quorum",
    ["tend node demote n2"],
  )
    .addOption(endpointOption())
    .action((name: string, options: ClusterOptions) =>
      changeVoters(options, `${name} is no control peer.`, (client) =>
        client.operations.demote(name),
      ),
    );
  addCommand(
    node,
    "replace <old> <new>",
    "Give a control peer's place to a worker, in the order that is safe",
    ["tend node replace n2 n4"],
  )
    .addOption(endpointOption())
    .action((old: string, name: string, options: ClusterOptions) =>
      changeVoters(options, `${name} has taken the place of ${old}.`, (client) =>
        replaceVoter(client, old, name),
      ),
    );
  addCommand(node, "hosts", "Show what has been installed on which host from this machine", [
    "tend node hosts -o yaml",
  ])
    .addOption(contextOption())
    .action(showHosts);
}

async function add(options: AddOptions): Promise<void> {
  const { path, credentials } = currentConfig();
  const ledger = new Ledger(path);
  const terms = { roles: options.roles, labels: parseLabels(options.label) };
  await withClient(options, async (client) => {
    // Finds a lack of rights, or bad roles, before any host is touched.
    await client.invite({ ...terms, ttlSeconds: 1 });
    const { store } = await client.status();
    const hosts = await surveyHosts(options, terms.labels);
    refuseStrangers(hosts, (cluster) => isOfCluster(credentials, cluster));
    for (const host of hosts) ledger.note(host, "installing");
    await new Installer().installOn(hosts, { needsEtcd: store?.backend === "etcd" });
    for (const host of hosts) {
      ledger.note(host, "installed");
      await enlist(client, host, terms);
      ledger.note(host, "ready");
    }
    await keepSystemTrue(
      client,
      hosts.map(({ name, remote }) => ({ name, ssh: remote.destination })),
    );
    const nodes = hosts.map(({ name, address }) => ({ name, address }));
    await print(options.output, { nodes }, () =>
      nodes.map(({ name }) => `node/${name} is in the cluster`),
    );
  });
}

async function remove(name: string, options: ClusterOptions & RemovalOptions): Promise<void> {
  const removal = await withClient(options, (client) =>
    removeNode(client, name, options).finally(() => keepSystemTrue(client)),
  );
  await print(options.output, { name, ...removal }, () => [
    `node/${name} is out of the cluster.`,
    removal.isCleared
      ? "tend is off its host. What its TaskBooks made there stays."
      : `Its host is as it was. "tend node remove ${name} --ssh HOST" takes tend off it.`,
    ...(removal.keepsKeys
      ? ["It could not be told, and can still reach the store: stop it and delete its data folder."]
      : []),
    ...(removal.wasControl
      ? [
          'It had the cluster\'s keys. If it is not to be trusted, see "tend ca" and "tend secret rekey".',
        ]
      : []),
  ]);
}

async function changeVoters(
  options: ClusterOptions,
  done: string,
  change: (client: Client) => Promise<unknown>,
): Promise<void> {
  await withClient(options, async (client) => {
    await change(client);
    await keepSystemTrue(client);
    const { nodes } = await client.status();
    const controlPeers = nodes
      .filter(({ roles }) => roles.includes("control"))
      .map(({ name }) => name);
    await print(options.output, { controlPeers }, () => [done, ...voteLines(controlPeers)]);
  });
}

async function showHosts({ output }: OutputOptions): Promise<void> {
  const { hosts: items } = new Ledger(findConfig());
  const rows = items.map((it) => [it.name, it.ssh, it.address, it.stage, it.release ?? "-", it.at]);
  await print(output, { items }, () =>
    formatTable(["NAME", "SSH", "ADDRESS", "STAGE", "INSTALLED", "AT"], rows),
  );
}
