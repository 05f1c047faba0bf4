import { randomInt, randomUUID } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import type { Credentials } from "../../../../apis/identity.ts";
import { createAuthority, issueCredentials } from "../../../../daemon/identity/certificates.ts";
import { type EtcdStoreOptions, openEtcdStore } from "../../../../daemon/store/etcd/etcd-store.ts";
import {
  type Member,
  type MemberOptions,
  superviseMember,
} from "../../../../daemon/store/etcd/member.ts";
import { etcdBinary } from "../../../support/etcd.ts";
import { makeFolder, removeFolder, writeFiles } from "../../../support/temporary.ts";
import { recordingLog } from "../fixtures.ts";

const FAST_TIMING = { heartbeatMs: 30, electionMs: 300 };

export class TestMember {
  readonly log = recordingLog();
  readonly options: MemberOptions;
  private running: Member | undefined;

  constructor(options: Omit<MemberOptions, "log">) {
    this.options = { ...options, log: this.log };
  }

  get pid() {
    return Number(readFileSync(`${this.options.dataFolder}.pid`, "utf8"));
  }

  async start(changes: Partial<MemberOptions> = {}) {
    this.running ??= await superviseMember({ ...this.options, ...changes });
  }

  async stop() {
    await this.running?.stop();
    this.running = undefined;
  }

  /** Until it is started again. */
  async kill() {
    if (this.running) process.kill(this.pid, "SIGKILL");
    await this.stop();
  }

  /** The signal stops its threads one by one, and until the last has stopped it may still vote. */
  async freeze() {
    const tasks = `/proc/${this.pid}/task`;
    const isStopped = (task: string) =>
      /^State:\s+T/m.test(readFileSync(`${tasks}/${task}/status`, "utf8"));
    process.kill(this.pid, "SIGSTOP");
    await vi.waitUntil(() => readdirSync(tasks).every(isStopped), { timeout: 20_000, interval: 5 });
  }

  /** Undoes `kill` or `freeze`. */
  async revive() {
    if (this.running) process.kill(this.pid, "SIGCONT");
    await this.start();
  }
}

/** Real members under mutual TLS, on a loopback address that no other test uses. */
export class TestCluster {
  readonly host = `127.${randomInt(100, 250)}.${randomInt(256)}.${randomInt(2, 255)}`;
  readonly members: TestMember[] = [];
  credentials!: Credentials;
  private readonly folder = makeFolder();

  /** The first `founders` members are started, as one cluster. */
  static async start(size: number, { founders = size, timing = FAST_TIMING } = {}) {
    const cluster = new TestCluster();
    const { host, folder } = cluster;
    // etcd checks a peer's certificate against the address that it calls from.
    const subject = { name: "test", kind: "store" as const, hosts: [host, "127.0.0.1"] };
    cluster.credentials = await issueCredentials(await createAuthority("store"), subject);
    writeFiles(folder, { ...cluster.credentials });

    const peers = Array.from({ length: size }, (_, index) => ({
      name: `m${index}`,
      clientUrl: `https://${host}:${23790 + index}`,
      peerUrl: `https://${host}:${23800 + index}`,
    }));
    const shared = {
      binary: await etcdBinary(),
      tls: {
        caFile: join(folder, "ca"),
        certFile: join(folder, "cert"),
        keyFile: join(folder, "key"),
      },
      initialCluster: peers.slice(0, founders),
      isNew: true,
      timing,
    };
    for (const peer of peers) {
      cluster.members.push(
        new TestMember({ ...shared, ...peer, dataFolder: join(folder, peer.name) }),
      );
    }
    await Promise.all(cluster.members.slice(0, founders).map((member) => member.start()));
    return cluster;
  }

  /** A store with a prefix of its own, closed when the current test ends. */
  open(changes: Partial<EtcdStoreOptions> = {}, first?: TestMember) {
    const members = first ? [first, ...this.members] : this.members;
    const store = openEtcdStore({
      endpoints: members.map((member) => member.options.clientUrl),
      credentials: this.credentials,
      prefix: `${randomUUID()}/`,
      discover: false,
      log: recordingLog(),
      ...changes,
    });
    onTestFinished(() => store.close());
    return store;
  }

  /** Revives every member, and waits until each one serves. */
  async heal() {
    for (const member of this.members) await member.revive();
    for (const { options } of this.members) {
      await this.open({ endpoints: [options.clientUrl] }).get("any", { timeoutMs: 30_000 });
    }
  }

  async roles() {
    const store = this.open();
    let leader: TestMember | undefined;
    const findLeader = async () => {
      const name = (await store.status()).members.find((member) => member.isLeader)?.name;
      return (leader = this.members.find((member) => member.options.name === name));
    };
    await expect.poll(findLeader).toBeDefined();
    return { leader: leader!, follower: this.members.find((member) => member !== leader)! };
  }

  async destroy() {
    await Promise.all(this.members.map((member) => member.kill()));
    removeFolder(this.folder);
  }
}
