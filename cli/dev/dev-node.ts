import { statSync, truncateSync } from "node:fs";
import { MiB } from "../../apis/limits.ts";
import type { Home } from "../../daemon/home/home.ts";
import { argumentsOf, statOf } from "./processes.ts";

const LONGEST_LOG_BYTES = 10 * MiB;

/** A node of a dev cluster. */
export abstract class DevNode {
  readonly home: Home;

  constructor(home: Home) {
    this.home = home;
  }

  get name(): string {
    return this.home.settings.name;
  }

  get logFile(): string {
    return this.home.path("daemon.log");
  }

  /** Whether its daemon can be expected to answer. */
  get isActive(): boolean {
    const { pid } = this;
    return pid !== undefined && statOf(pid).state !== "T" && !this.isCut;
  }

  /** The daemon's process id, if it is running or frozen. */
  abstract get pid(): number | undefined;

  abstract get isCut(): boolean;

  /** Starts it, or thaws it. `etcd` is the program for a control peer's member. */
  abstract start(etcd: string | undefined): Promise<void>;

  /** Signals the daemon and its etcd member. */
  abstract signal(signal: NodeJS.Signals): void;

  abstract kill(): Promise<void>;

  protected emptyLogIfLong(): void {
    const size = statSync(this.logFile, { throwIfNoEntry: false })?.size ?? 0;
    if (size > LONGEST_LOG_BYTES) truncateSync(this.logFile);
  }
}

/** The daemon and etcd both have the node's data folder among their arguments. */
export function worksIn(dataFolder: string, pid: number): boolean {
  return argumentsOf(pid).some((arg) => arg === dataFolder || arg.includes(`=${dataFolder}/`));
}
