import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { assert, vi } from "vitest";
import type { Share } from "../../../cli/dev/host/boot-script.ts";
import { ThrowawayHost } from "../../../cli/dev/host/throwaway-host.ts";
import { addressOf } from "../../../cli/dev/isolated/addresses.ts";
import { Isolation } from "../../../cli/dev/isolated/isolation.ts";
import { obtainSshd } from "../../bench/sshd.ts";
import { launch, TEND, type Invocation } from "../../support/cli.ts";
import { loopbackAddress } from "../../support/cluster.ts";
import { etcdBinary } from "../../support/etcd.ts";
import { removeFolder, writeFiles } from "../../support/temporary.ts";
import { TestHost } from "./host.ts";
import { makeHostFolder } from "./leftovers.ts";

const SSHD_FOLDER = "/run/sshd-tree";

/** Bare servers on a private network, with sshd and Node but nothing of tend, and an operator beside them. */
export class Servers {
  readonly folder = makeHostFolder();
  readonly config = join(this.folder, "operator", "config.yaml");
  private readonly isolation = new Isolation(this.folder);
  private readonly sshd = obtainSshd();
  private etcd = "";
  /** What every host sees of this machine. */
  readonly shares: Share[] = [];
  /** More of the operator's environment. */
  readonly env: Record<string, string> = {};

  /** Makes the network for these hosts, and provides the `first` of them. */
  async start(names: string[], first = names) {
    this.etcd = await etcdBinary();
    const at = (name: string) => join(this.folder, name);
    for (const key of ["host", "user"])
      execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", at(key)]);
    writeFiles(this.folder, {
      known_hosts: `server ${readFileSync(at("host.pub"), "utf8")}`,
      ssh_config: [
        ...names.flatMap((name) => [`Host ${name}`, `HostName ${addressOf(name)}`]),
        ...[
          "Host *",
          "BatchMode yes",
          "HostKeyAlias server",
          `UserKnownHostsFile ${at("known_hosts")}`,
        ],
        ...[
          `IdentityFile ${at("user")}`,
          "IdentitiesOnly yes",
          "IdentityAgent none",
          "KexAlgorithms curve25519-sha256",
        ],
      ].join("\n"),
    });
    this.isolation.network.create(false);
    // The network lasts only as long as it has something to forward.
    const place = (address: string) => ({ address, port: 7420 });
    await this.isolation.network.start([
      { from: place(loopbackAddress()), to: place(addressOf("n1")) },
    ]);
    await Promise.all(first.map((name) => this.provide(name)));
  }

  async destroy() {
    await this.isolation.clear();
    removeFolder(this.folder);
  }

  host(name: string) {
    return new TestHost(new ThrowawayHost(join(this.isolation.folder, name)));
  }

  async boot(name: string) {
    const tree = this.sshd.program.replace(/\/usr\/sbin\/sshd$/, "");
    const shares = tree === "" ? [] : [{ source: tree, target: SSHD_FOLDER, isWritable: false }];
    await this.host(name).machine.boot({
      networking: this.isolation.network.plugging(name),
      shares: [...shares, ...this.shares],
    });
    const log = () => this.host(name).sh("journalctl --boot -u test-sshd -o cat");
    await vi.waitFor(async () => assert.match(await log(), /Server listening/), {
      timeout: 20_000,
      interval: 100,
    });
  }

  /** tend on this machine, as its operator runs it, but with the private network for its own. */
  launch(args: string[], invocation: Invocation = {}) {
    const relay = readFileSync(join(this.isolation.folder, "network", "relay.pid"), "utf8").trim();
    const env = {
      TEND_CONFIG: this.config,
      TEND_ETCD: this.etcd,
      NODE_EXTRA_CA_CERTS: undefined,
      ...this.env,
      ...invocation.env,
    };
    const words = [`--net=/proc/${relay}/ns/net`, process.execPath, TEND, ...args];
    return launch("nsenter", words, { cwd: this.folder, ...invocation, env });
  }

  async provide(name: string) {
    const host = this.host(name);
    const { machine } = host;
    mkdirSync(machine.folder, { recursive: true });
    machine.create({
      name,
      addresses: { [name]: addressOf(name) },
      nameServer: "127.0.0.1",
      hidden: ["/tmp"],
    });
    const tree = this.sshd.program.replace(/\/usr\/sbin\/sshd$/, "");
    const libraries = (this.sshd.env["LD_LIBRARY_PATH"] ?? "").replaceAll(tree, SSHD_FOLDER);
    const program = `${tree && SSHD_FOLDER}/usr/sbin/sshd`;
    const settings = [
      "HostKey /etc/test-host-key",
      "AuthorizedKeysFile /etc/test-user-key",
      "StrictModes no",
      "PidFile none",
    ];
    machine.disk.write("/etc/test-sshd", `${settings.join("\n")}\n`);
    machine.disk.write(
      "/etc/test-host-key",
      readFileSync(join(this.folder, "host"), "utf8"),
      0o600,
    );
    machine.disk.write("/etc/test-user-key", readFileSync(join(this.folder, "user.pub"), "utf8"));
    machine.addUnit(
      "test-sshd.service",
      `[Service]
RuntimeDirectory=sshd
Environment=LD_LIBRARY_PATH=${libraries}
ExecStartPre=/bin/sh -c 'id sshd || useradd --system sshd'
ExecStart=${program} -D -e -f /etc/test-sshd
`,
    );
    await this.boot(name);
    await host.sh(`rm -f /usr/local/bin/tend /usr/bin/etcd
[ -e /usr/local/bin/node ] || ln -s ${process.execPath} /usr/local/bin/node`);
  }
}
