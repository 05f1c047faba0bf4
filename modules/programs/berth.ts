// A program's private folder in the state folder, with the record of what was started there.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { digestOf } from "../../apis/digest.ts";
import { writePrivateFile } from "../../apis/private-file.ts";
import { Problem } from "../../apis/problem.ts";
import type { Host } from "../../engine/module/index.ts";
import { textIfThere } from "../system/text-files.ts";
import { isRunning, type ProcessMark } from "./mark.ts";
import type { Settings } from "./settings.ts";

const VERSION = 1;

/** Written before anything starts, so that what a crash leaves can be found. */
export interface Launch<Own extends Settings = Settings> {
  settings: Own;
  /** The `MARK` in the program's environment. */
  mark: string;
  /** Set once it has started. */
  process?: ProcessMark;
}

export class Berth<Own extends Settings = Settings> {
  readonly name: string;
  /** For people, such as `process web`. */
  readonly title: string;
  readonly folder: string;
  /** No other state folder on the machine has a program of this name. */
  readonly uniqueName: string;

  constructor(kind: string, name: string, { stateFolder }: Host) {
    this.name = name;
    this.title = `${kind} ${name}`;
    this.folder = resolve(stateFolder, "programs", `${kind}-${name}`);
    this.uniqueName = `tend-${name}-${digestOf(this.folder).slice(-12)}`;
  }

  path(name: string): string {
    return join(this.folder, name);
  }

  read(): Launch<Own> | undefined {
    const text = textIfThere(this.path("launch.json"));
    if (text === undefined) return undefined;
    const { version, launch } = JSON.parse(text) as { version: number; launch: Launch<Own> };
    if (version === VERSION) return launch;
    throw new Problem({
      code: "Environment",
      message: `the ${this.title} was started by a later version of tend`,
      remedy: "Upgrade tend on this node.",
    });
  }

  record(launch: Launch<Own>): void {
    writePrivateFile(this.path("launch.json"), JSON.stringify({ version: VERSION, launch }));
  }

  /** Writes a private file that need not outlast this boot, and gives its path. */
  put(name: string, text: string): string {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    writeFileSync(this.path(name), text, { mode: 0o600 });
    return this.path(name);
  }

  /** Undefined until the file has been written. */
  numberIn(name: string): number | undefined {
    const text = textIfThere(this.path(name))?.trim();
    return text ? Number(text) : undefined;
  }

  remove(): void {
    rmSync(this.folder, { recursive: true, force: true });
  }
}

export function runningPid({ process }: Launch): number | undefined {
  return process && isRunning(process) ? process.pid : undefined;
}
