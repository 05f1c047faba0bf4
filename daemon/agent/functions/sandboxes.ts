// Where generic instances and builds run. Unlike a Service's instances, they end with their daemon.
import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { chown, mkdir, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Isolation } from "../../../apis/kinds/service.ts";
import { messageOf } from "../../../apis/problem.ts";
import { isRunning, markOf, type ProcessMark } from "../../../modules/programs/mark.ts";
import { textIfThere } from "../../../modules/system/text-files.ts";
import type { Home } from "../../home/home.ts";
import type { Log } from "../../log.ts";
import type { Provisioner } from "../provisioner.ts";
import { askToEnd } from "../services/ending.ts";
import { programBook, userOf, type Mount, type Program } from "../services/program-book.ts";

/** All that a sandbox has but its log. While it is there, the engine may have something to undo. */
const WORK = "work";
const PID_FILE = "pid";
const KILL_PATIENCE_MS = 5000;

export interface SandboxParts {
  folder: string;
  isolation: Isolation;
  provisioner: Provisioner;
  log: Log;
}

export class Sandboxes {
  readonly isolation: Isolation;
  private readonly parts: SandboxParts;
  private readonly open = new Set<Sandbox>();
  private isClosed = false;

  constructor(parts: SandboxParts) {
    this.parts = parts;
    this.isolation = parts.isolation;
  }

  static folderIn(home: Home): string {
    return home.path("services", "sandboxes");
  }

  static pidFilesIn(folder: string): string[] {
    return idsIn(folder).map((id) => join(folder, id, WORK, PID_FILE));
  }

  create(): Sandbox {
    const sandbox: Sandbox = new Sandbox(this.parts, randomBytes(8).toString("hex"), {
      isCalledOff: () => this.isClosed,
      onEnd: () => this.open.delete(sandbox),
    });
    this.open.add(sandbox);
    return sandbox;
  }

  /** Ends what an earlier daemon has left. It must be called before any is created. */
  async clearUp(keptLogs: string[]): Promise<void> {
    const kept = new Set(keptLogs);
    const owner = { isCalledOff: () => true, onEnd: () => undefined };
    for (const id of idsIn(this.parts.folder)) {
      const sandbox = new Sandbox(this.parts, id, owner);
      sandbox.keepsLog = kept.has(sandbox.log);
      await sandbox.clear();
    }
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all(Array.from(this.open, (sandbox) => sandbox.kill()));
  }
}

interface Owner {
  isCalledOff: () => boolean;
  onEnd: () => void;
}

/** One program, with a folder and a user of its own. */
export class Sandbox {
  readonly log: string;
  /** Whether another has taken on its log, and will remove that one's folder. */
  keepsLog = false;
  private readonly parts: SandboxParts;
  private readonly owner: Owner;
  private readonly name: string;
  private readonly work: string;
  private mark: ProcessMark | undefined;

  constructor(parts: SandboxParts, id: string, owner: Owner) {
    this.parts = parts;
    this.owner = owner;
    this.name = `sandbox-${id}`;
    this.work = join(parts.folder, id, WORK);
    this.log = join(parts.folder, id, "output.log");
  }

  get isRunning(): boolean {
    return this.mark !== undefined && isRunning(this.mark);
  }

  /** In bytes, without what it shares or could drop. */
  get memory(): number {
    const status = this.mark && textIfThere(`/proc/${this.mark.pid}/status`);
    return 1024 * Number(/^RssAnon:\s*(\d+)/m.exec(status ?? "")?.[1] ?? 0);
  }

  /** A folder that its program can write to. */
  async makeFolder(name: string): Promise<Mount> {
    const source = join(this.work, name);
    await mkdir(source, { recursive: true, mode: 0o700 });
    if (this.parts.isolation === "container")
      await chown(source, userOf(this.name), userOf(this.name));
    return { source, target: `/${name}`, writable: true };
  }

  /** It may have ended again by the time that this returns. */
  async start(program: Omit<Program, "name" | "log" | "pidFile" | "user">): Promise<void> {
    const { name, log, parts } = this;
    const pidFile = join(this.work, PID_FILE);
    await mkdir(this.work, { recursive: true, mode: 0o700 });
    const whole = { ...program, name, log, pidFile, user: userOf(name) };
    if (this.owner.isCalledOff()) return;
    await parts.provisioner.apply(programBook(whole, parts.isolation));
    this.mark = markOf(Number(readFileSync(pidFile, "utf8")));
    if (this.owner.isCalledOff()) await this.kill();
  }

  /** What the program has started is ended by `clear`. */
  async kill(graceMs = 0): Promise<void> {
    if (graceMs > 0) await askToEnd(this.mark, graceMs);
    await askToEnd(this.mark, KILL_PATIENCE_MS, { how: "SIGKILL" });
  }

  /** Never throws. What it cannot remove, the next daemon does. */
  async clear(): Promise<void> {
    const { provisioner, log } = this.parts;
    try {
      await this.kill();
      if (existsSync(this.work)) await provisioner.remove(this.name);
      await rm(this.keepsLog ? this.work : dirname(this.work), { recursive: true, force: true });
    } catch (error) {
      if (!this.owner.isCalledOff())
        log.warn({ reason: messageOf(error) }, "cannot clear up after a program");
    }
    this.owner.onEnd();
  }
}

function idsIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder) : [];
}
