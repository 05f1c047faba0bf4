// What has been put on which host. It is kept beside the config, as JSON.
import { existsSync, readFileSync } from "node:fs";
import { writePrivateFile } from "../../apis/private-file.ts";
import { messageOf, Problem } from "../../apis/problem.ts";
import type { Host } from "./hosts.ts";
import { MADE } from "./layout.ts";

const FORMAT = 1;

export interface Posting {
  name: string;
  ssh: string;
  address: string;
  /** How far the last command got. */
  stage: "installing" | "installed" | "ready";
  at: string;
  /** The one that it had then. */
  release?: string;
  paths: string[];
}

export class Ledger {
  readonly path: string;
  hosts: Posting[];

  constructor(configPath: string) {
    this.path = `${configPath}.hosts`;
    this.hosts = existsSync(this.path) ? this.read() : [];
  }

  note({ name, remote, address, release }: Host, stage: Posting["stage"]): void {
    const at = new Date().toISOString();
    this.write(name, { name, ssh: remote.destination, address, stage, at, release, paths: MADE });
  }

  forget(name: string): void {
    if (this.hosts.some((host) => host.name === name)) this.write(name);
  }

  private write(name: string, ...postings: Posting[]): void {
    const others = this.hosts.filter((host) => host.name !== name);
    this.hosts = [...others, ...postings].sort((a, b) => (a.name < b.name ? -1 : 1));
    writePrivateFile(
      this.path,
      `${JSON.stringify({ format: FORMAT, hosts: this.hosts }, null, 2)}\n`,
    );
  }

  private read(): Posting[] {
    try {
      const { format, hosts } = JSON.parse(readFileSync(this.path, "utf8")) as {
        format: number;
        hosts: Posting[];
      };
      if (format === FORMAT) return hosts;
      throw new Error(`it has format ${format}, and this tend knows only ${FORMAT}`);
    } catch (cause) {
      const message = `cannot use ${this.path}: ${messageOf(cause)}`;
      throw new Problem({
        code: "Refused",
        message,
        remedy: "Upgrade tend, or move the file away.",
        cause,
      });
    }
  }
}
