// The hosts that a command is given: their names and addresses, and whether they can be one cluster.
import { X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import { Option, type Command } from "commander";
import type { ClientCredentials } from "../../apis/identity.ts";
import { Problem } from "../../apis/problem.ts";
import type { Labels } from "../../apis/selector.ts";
import { DEFAULT_PORT } from "../../daemon/home/settings.ts";
import { nodeRecordOf } from "../../daemon/identity/node-record.ts";
import { splitAssignment } from "../arguments/assignments.ts";
import { collect } from "../options.ts";
import { remark } from "../output/terminal.ts";
import { Remote, type SshOptions } from "./ssh.ts";
import { survey, type Survey } from "./survey.ts";

export interface HostOptions extends SshOptions {
  ssh: string[];
  address?: string[];
  /** Those of `ssh` that have only just been created, and may still be booting. */
  fresh?: string[];
}

export interface Host extends Survey {
  remote: Remote;
}

export function withSshOptions(command: Command): Command {
  return command
    .option("--ssh-config <file>", "the config for ssh, as with its -F")
    .option(
      "--ssh-option <name=value>",
      "an option for ssh, as with its -o; may be repeated",
      collect,
    );
}

export function withHostOptions(command: Command, isRequired = true): Command {
  const description = "where ssh finds it; the name is by default its host name";
  command
    .addOption(new Option("--ssh <[name=]host...>", description).makeOptionMandatory(isRequired))
    .option(
      "--address <name=address>",
      "where other nodes reach it, if not where ssh comes in; may be repeated",
      collect,
    );
  return withSshOptions(command);
}

/** One at a time, since ssh may ask about a host's key. Nothing is changed. */
export async function surveyHosts(options: HostOptions, labels: Labels): Promise<Host[]> {
  const addresses = new Map(options.address?.map((text) => splitAssignment(text, "an address")));
  const given = options.ssh.map((text) => {
    const [, name, destination = text] = /^([^=@/]+)=(.*)$/.exec(text) ?? [];
    return {
      name,
      remote: new Remote(destination, options),
      isFresh: options.fresh?.includes(text),
    };
  });
  const hosts: Host[] = [];
  for (const { name: chosen, remote, isFresh } of given) {
    if (isFresh) await remote.awaitLogin();
    remark(`${remote.destination}: looking around`);
    const found = await survey(remote);
    const name = found.settings?.name ?? chosen ?? found.name;
    if (name !== (chosen ?? name))
      throw refusal(`${remote.destination} is the node ${name} already`, "Use that name.");
    const address = found.settings?.address ?? addresses.get(name) ?? found.address;
    if (!found.settings && !addresses.has(name) && isLocal(address)) {
      throw refusal(
        `ssh reaches ${name} at "${address}", where no other node could`,
        `Add --address ${name}=ADDRESS.`,
      );
    }
    nodeRecordOf({ name, address, port: DEFAULT_PORT, roles: [], labels });
    addresses.delete(name);
    hosts.push({ ...found, name, address, remote });
  }
  const [unused] = addresses.keys();
  if (unused !== undefined)
    throw refusal(`--address names ${unused}, and no host has that name`, "Check the spelling.");
  refuseTwins(hosts);
  return hosts;
}

/** The name of each of a cluster's CAs has its id. */
export function isOfCluster({ ca }: ClientCredentials, cluster: string): boolean {
  return new X509Certificate(ca).subject.split(" ").includes(cluster);
}

export function refuseStrangers(hosts: Host[], isOurs: (cluster: string) => boolean): void {
  const stranger = hosts.find(({ settings }) => settings && !isOurs(settings.cluster));
  if (!stranger) return;
  throw refusal(
    `${stranger.name} is a node of another cluster`,
    'Check --context, or take it out of that one with "tend node remove".',
  );
}

function refuseTwins(hosts: Host[]): void {
  for (const [index, host] of hosts.entries()) {
    const twin = hosts
      .slice(0, index)
      .find(({ name, address }) => name === host.name || address === host.address);
    if (!twin) continue;
    const both = `${twin.remote.destination} and ${host.remote.destination}`;
    if (twin.address === host.address)
      throw refusal(
        `${both} are both at ${host.address}`,
        "Name each host once, or give --address.",
      );
    throw refusal(`${both} are both called ${host.name}`, "Give them names: --ssh NAME=HOST.");
  }
}

function isLocal(address: string): boolean {
  return isIP(address) === 0 || /^(127\.|::1$|fe80:)/i.test(address);
}

function refusal(message: string, remedy: string): Problem {
  return new Problem({ code: "Refused", message, remedy });
}
