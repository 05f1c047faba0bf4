// The first host of a cluster, and the operator's way in.
import { existsSync } from "node:fs";
import { joinHostPort } from "../../apis/address.ts";
import type { Labels } from "../../apis/selector.ts";
import { writeConfig } from "../../client/config-writing.ts";
import type { Certificate } from "../../client/users.ts";
import { DEFAULT_PORT } from "../../daemon/home/settings.ts";
import { createKeyPair } from "../../daemon/identity/key-pair.ts";
import { parseRecord } from "../../daemon/state/records.ts";
import { remark } from "../output/terminal.ts";
import { quote } from "../shell-words.ts";
import type { Host } from "./hosts.ts";
import { LAUNCHER, STARTING } from "./layout.ts";

export async function found(host: Host, store: string, labels: Labels): Promise<void> {
  const { name, address, remote } = host;
  remark(`${name}: founding the cluster, at ${address}`);
  const flags = [
    ...[`--name=${name}`, `--address=${address}`, `--store=${store}`, "--no-config"],
    ...Object.entries(labels).map(([key, value]) => `--label=${key}=${value}`),
  ];
  await remote.run("found the cluster", `${LAUNCHER} init ${quote(...flags)}\n${STARTING}`);
}

/** The administrator's key is made here, and never leaves. */
export async function obtainConfig(
  path: string,
  [first, ...others]: [Host, ...Host[]],
): Promise<void> {
  if (existsSync(path)) return;
  const { publicKey, privateKey: key } = createKeyPair();
  const printed = await first.remote.run(
    "certify the administrator",
    `${LAUNCHER} user rescue -`,
    publicKey,
  );
  const { ca, cert } = parseRecord<Certificate>(printed.slice(printed.search(/^\{$/m)));
  // Behind NAT, the operator comes in at another address than the other nodes do.
  const endpoints: string[] = [];
  for (const { remote, address, settings } of [first, ...others]) {
    endpoints.push(
      joinHostPort((await remote.hostName()) ?? address, settings?.port ?? DEFAULT_PORT),
    );
  }
  writeConfig(path, endpoints, { ca, cert, key });
  remark(`The administrator's config is ${path}`);
}
