import { readFile } from "node:fs/promises";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { MiB } from "../../apis/limits.ts";
import { Problem } from "../../apis/problem.ts";
import { etcdCacheFolder } from "../../daemon/installation.ts";
import { obtainEtcd } from "../../daemon/store/etcd/binary.ts";
import { stateFolder } from "../options.ts";
import { remark } from "../output/terminal.ts";
import { quote } from "../shell-words.ts";
import type { Host } from "./hosts.ts";
import { borrowing, ENABLING, receiving, releaseFolder, switching, unpacking } from "./layout.ts";
import { pack, type Package } from "./package.ts";
import { OWN } from "./survey.ts";

const HOSTS_AT_ONCE = 5;

type Program = keyof Host["programs"];

/** Puts tend and its unit on hosts, with Node and etcd where they have none. It starts nothing. */
export class Installer {
  private package: Promise<Package> | undefined;
  private readonly programs = new Map<Program, Promise<Buffer>>();

  async installOn(hosts: Host[], { needsEtcd }: { needsEtcd: boolean }): Promise<void> {
    const queue = [...hosts];
    const work = async (): Promise<void> => {
      for (let host = queue.shift(); host; host = queue.shift())
        await this.install(host, needsEtcd);
    };
    // None may still be under way when a failure ends the command.
    const lanes = Array.from({ length: HOSTS_AT_ONCE }, work);
    await Promise.allSettled(lanes);
    await Promise.all(lanes);
  }

  private async install(host: Host, needsEtcd: boolean): Promise<void> {
    const { name, remote } = host;
    await this.provide(host, "node");
    // Workers get it too, so that any can be promoted.
    if (needsEtcd) await this.provide(host, "etcd");
    // A node changes its release only by "tend upgrade", which can take that back.
    if (host.settings && host.release !== undefined) {
      await remote.run("install the unit", ENABLING);
      return;
    }
    const { release, archive } = await (this.package ??= pack());
    const isThere = host.release === release;
    if (!isThere) remark(`${name}: copying tend ${release} (${sizeOf(archive)})`);
    const placing = isThere ? [] : [unpacking(release), switching(quote(releaseFolder(release)))];
    await remote.run("install tend", [...placing, ENABLING].join("\n"), isThere ? "" : archive);
    host.release = release;
  }

  private async provide({ name, remote, programs }: Host, program: Program): Promise<void> {
    const found = programs[program];
    if (found === OWN) return;
    if (found !== undefined) {
      await remote.run(`link ${program}`, borrowing(program, found));
      return;
    }
    const packing = this.programs.get(program) ?? packed(program);
    this.programs.set(program, packing);
    const content = await packing;
    remark(`${name}: copying ${program} (${sizeOf(content)})`);
    await remote.run(`install this machine's ${program}`, receiving(program), content);
  }
}

async function packed(program: Program): Promise<Buffer> {
  if (program === "node" && Reflect.get(process.config.variables, "node_shared") === true) {
    throw new Problem({
      code: "Environment",
      message:
        "a host lacks Node 20.19 or later, and this machine's is not one file that can be copied",
      remedy: "Install Node on the hosts, or run this with a build from nodejs.org.",
    });
  }
  const path =
    program === "node"
      ? process.execPath
      : await obtainEtcd(etcdCacheFolder(stateFolder("bin")), remark);
  return promisify(gzip)(await readFile(path), { level: 1 });
}

function sizeOf({ length }: Buffer): string {
  return `${Math.ceil(length / MiB)} MiB`;
}
