// Makes one cluster of hosts, from whatever point each has come to.
import { existsSync } from "node:fs";
import { Problem } from "../../apis/problem.ts";
import type { Labels } from "../../apis/selector.ts";
import { readConfig } from "../../client/config.ts";
import type { STORES } from "../arguments/store.ts";
import { withClient } from "../connect.ts";
import { enlist } from "./enlisting.ts";
import { found, obtainConfig } from "./founding.ts";
import { isOfCluster, refuseStrangers, surveyHosts, type Host, type HostOptions } from "./hosts.ts";
import { Installer } from "./installer.ts";
import { STARTING } from "./layout.ts";
import type { Ledger } from "./ledger.ts";

export interface ShapeOptions {
  control?: string;
  store: (typeof STORES)[number];
}

export interface Formation extends HostOptions, ShapeOptions {
  /** The path of the administrator's config, which the client reads. */
  config: string;
  ledger: Ledger;
  labels: Labels;
  needsGit: boolean;
}

/** Returns the hosts in the order of `ssh`. */
export async function formCluster(formation: Formation): Promise<Host[]> {
  const { config, ledger, labels, store } = formation;
  const peerCount = controlPeersOf(formation);
  const hosts = await surveyHosts(formation, labels);
  const peers = hosts.slice(0, peerCount);
  const first = firstOf(hosts, config);
  const gitless = formation.needsGit && peers.find(({ hasGit }) => !hasGit);
  if (gitless)
    throw refusal(
      `${gitless.name} has no git, which a control peer needs for --repository`,
      "Install it there.",
    );

  for (const host of hosts) ledger.note(host, "installing");
  await new Installer().installOn(hosts, { needsEtcd: store === "etcd" });
  for (const host of hosts) ledger.note(host, "installed");
  if (!first.settings) await found(first, store, labels);
  // Together, as none of them may be able to answer before there is a quorum.
  const joined = hosts.filter(({ settings }) => settings);
  await Promise.all(joined.map(({ remote }) => remote.run("start the daemon", STARTING)));
  await obtainConfig(config, [first, ...peers.filter((host) => host !== first)]);

  await withClient({}, async (client) => {
    for (const host of [first, ...hosts.filter((it) => it !== first)]) {
      const roles = peers.includes(host) ? ["control", "work"] : ["work"];
      await enlist(client, host, { roles, labels, isRunning: host === first });
      ledger.note(host, "ready");
    }
  });
  return hosts;
}

export function checkShape({ control = "1", store }: ShapeOptions): void {
  if (control !== "1" && store === "embedded")
    throw refusal("the embedded store has one control peer", "Leave out --control or --store.");
}

function controlPeersOf({ control, store, ssh }: Formation): number {
  const count = Number(control ?? (store === "etcd" && ssh.length >= 3 ? 3 : 1));
  if (count > ssh.length)
    throw refusal(`${count} control peers need as many hosts`, "Name more, or lower --control.");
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

function refusal(message: string, remedy: string): Problem {
  return new Problem({ code: "Refused", message, remedy });
}
