import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Notifier } from "../../apis/waiting.ts";
import { launch, ok } from "../support/cli.ts";
import { writeFiles } from "../support/temporary.ts";
import { fromDebian } from "./debian.ts";

const INSTALLED = "/usr/sbin/sshd";
const PORT = 2222;
const START_TIMEOUT_MS = 10_000;

/** It runs as a user whom only its own namespaces know, so it needs no root and no account. */
const AS_OWN_USER = [
  ...["--map-root-user", "--mount", "sh", "-c"],
  'mount --bind "$0" /etc/passwd && exec unshare --map-user=1000 --map-group=1000 "$@"',
];

export interface Sshd {
  program: string;
  env: Record<string, string>;
}

export function obtainSshd(): Sshd {
  if (existsSync(INSTALLED)) return { program: INSTALLED, env: {} };
  const { tree, env } = fromDebian("openssh-server");
  return { program: join(tree, INSTALLED), env };
}

/** A real sshd on these loopback addresses, with keys of its own, default ciphers and no PAM. */
export async function startSshd({ program, env }: Sshd, folder: string, addresses: string[]) {
  const at = (name: string) => join(folder, name);
  writeFiles(folder, {
    passwd: `bench:x:1000:1000::${folder}:/bin/sh\n`,
    sshd_config: [
      ...addresses.map((address) => `ListenAddress ${address}:${PORT}`),
      ...[`HostKey ${at("host")}`, `AuthorizedKeysFile ${at("user.pub")}`],
      ...["PasswordAuthentication no", "KbdInteractiveAuthentication no", "StrictModes no"],
      ...["MaxStartups 100", "PidFile none"],
    ].join("\n"),
    ssh_config: [
      ...["User bench", `Port ${PORT}`, "BatchMode yes", "HostKeyAlias bench"],
      ...[`IdentityFile ${at("user")}`, "IdentitiesOnly yes", "IdentityAgent none"],
      `UserKnownHostsFile ${at("known_hosts")}`,
    ].join("\n"),
  });
  const keygen = (...args: string[]) => execFileSync("ssh-keygen", args, { encoding: "utf8" });
  for (const key of ["host", "user"]) keygen("-q", "-t", "ed25519", "-N", "", "-f", at(key));
  writeFiles(folder, { known_hosts: `bench ${keygen("-y", "-f", at("host"))}` });

  const words = [at("passwd"), program, "-D", "-e", "-f", at("sshd_config")];
  const server = launch("unshare", [...AS_OWN_USER, ...words], { env });
  const stop = async () => {
    server.child.kill();
    await server.ended;
  };
  const spoke = new Notifier();
  server.child.stderr.on("data", () => spoke.notify());
  const isListening = () => server.output.stderr.match(/listening/g)?.length === addresses.length;
  if (!(await spoke.until(isListening, START_TIMEOUT_MS))) {
    await stop();
    throw new Error(`sshd did not start: ${server.output.stderr}`);
  }

  const runOn = (address: string, command: string) =>
    ok(launch("ssh", ["-F", at("ssh_config"), address, command]).ended);
  return {
    config: at("ssh_config"),
    runOnAll: (command: string) => Promise.all(addresses.map((it) => runOn(it, command))),
    stop,
  };
}
