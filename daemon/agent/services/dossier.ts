import { existsSync, readdirSync } from "node:fs";
import { chown, mkdir, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { SecretSet } from "../../../engine/secrets/secret-set.ts";
import { masked } from "../../../engine/secrets/secrets.ts";
import type { ProcessMark } from "../../../modules/programs/mark.ts";
import { readOutput } from "../../../modules/programs/output.ts";
import type { Home } from "../../home/home.ts";
import type { Assignment } from "../../services/entries.ts";
import type { InstanceOutput } from "../../services/reports.ts";
import { keep, readKept } from "../shelf.ts";

const FILE = "instance";
const LIVES_KEPT = 3;

export type SecretValues = [secret: string, key: string, value: string][];

interface Kept {
  assignment: Assignment;
  /** As they were when it first started. It is replaced when they change. */
  secrets?: SecretValues;
  /** Of the loopback address, unless it is on a Network. */
  port?: number;
  process?: ProcessMark;
  /** Of a Function: the logs of its last few generic instances, oldest first, each in its own folder. */
  lives?: string[];
  restarts: number;
  wasReady?: boolean;
  isRetiring?: boolean;
  /** When it was taken down. Its output is kept for a while. */
  goneAt?: number;
}

/** One instance's folder: all that it takes to start it again with no cluster, and its output. */
export class Dossier {
  readonly folder: string;
  kept: Kept;
  private saving: Promise<void> = Promise.resolve();
  private hidden: SecretSet | undefined;

  constructor(parent: string, kept: Kept) {
    this.folder = join(parent, kept.assignment.token);
    this.kept = kept;
  }

  static folderIn(home: Home): string {
    return home.path("services", "instances");
  }

  static allIn(parent: string): Dossier[] {
    return (existsSync(parent) ? readdirSync(parent) : []).flatMap((token) => {
      const kept = readKept<Kept>(join(parent, token, FILE));
      return kept ? new Dossier(parent, kept) : [];
    });
  }

  get log(): string {
    return join(this.folder, "output.log");
  }

  get pidFile(): string {
    return join(this.folder, "pid");
  }

  get secretsFolder(): string {
    return join(this.folder, "secrets");
  }

  /** Takes effect at once, and resolves when it is on the disk. */
  note(changes: Partial<Kept>): Promise<void> {
    this.kept = { ...this.kept, ...changes };
    if (changes.secrets) this.hidden = undefined;
    const write = (): Promise<void> => keep(join(this.folder, FILE), this.kept);
    return (this.saving = this.saving.then(write, write));
  }

  /** Of each of its logs, with its Secrets hidden. Cursors are by `instance`. */
  outputs(cursors: Record<string, string>, mostBytes: number): InstanceOutput[] {
    const { token, number, version } = this.kept.assignment;
    const logs = this.kept.lives ?? [this.log];
    return logs.map((log) => {
      const instance = log === this.log ? token : basename(dirname(log));
      const { text, cursor } = readOutput(
        log,
        cursors[instance],
        Math.ceil(mostBytes / logs.length),
      );
      return { instance, number, version, cursor, text: this.masked(text) };
    });
  }

  /** Adds a log, and drops the oldest. */
  async addLife(log: string): Promise<void> {
    const all = [...(this.kept.lives ?? []), log];
    await this.note({ lives: all.slice(-LIVES_KEPT) });
    await removeAll(all.slice(0, -LIVES_KEPT).map((it) => dirname(it)));
  }

  masked(text: string): string {
    const values = (this.kept.secrets ?? []).map(([, , value]) => value);
    if (values.length === 0) return text;
    return masked(text, [(this.hidden ??= new SecretSet(values))]);
  }

  /** As files that only this user can read. */
  async layOutSecrets(names: string[], uid: number | undefined): Promise<void> {
    const paths = [this.secretsFolder, ...names.map((name) => join(this.secretsFolder, name))];
    await rm(this.secretsFolder, { recursive: true, force: true });
    for (const path of paths) await mkdir(path, { recursive: true, mode: 0o700 });
    for (const [secret, key, value] of this.kept.secrets ?? []) {
      if (!names.includes(secret)) continue;
      paths.push(join(this.secretsFolder, secret, key));
      await writeFile(join(this.secretsFolder, secret, key), value, { mode: 0o400 });
    }
    if (uid !== undefined) for (const path of paths) await chown(path, uid, uid);
  }

  async close(): Promise<void> {
    await rm(this.secretsFolder, { recursive: true, force: true });
    await this.note({ goneAt: Date.now(), process: undefined });
  }

  async discard(): Promise<void> {
    await Promise.allSettled([this.saving]);
    await removeAll([...(this.kept.lives ?? []).map((it) => dirname(it)), this.folder]);
  }
}

async function removeAll(folders: string[]): Promise<void> {
  for (const folder of folders) await rm(folder, { recursive: true, force: true });
}
