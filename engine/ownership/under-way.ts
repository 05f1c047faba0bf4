// A TaskBook's record is written when its run ends. Until then a marker says that the record is
// behind, and lists the resources that the run has come to, so that no repair works against it.
import { appendFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { digestOf } from "../../apis/digest.ts";
import { syncFolder, writePrivateFile } from "../../apis/private-file.ts";
import { systemCodeOf } from "../../apis/problem.ts";
import type { Records } from "./records.ts";

const SUFFIX = ".under-way";

export class UnderWay {
  private readonly path: string;
  private isMarked = false;

  constructor(records: Records, taskBook: string) {
    this.path = join(records.folder, digestOf(taskBook) + SUFFIX);
  }

  /** Those that the run has come to. */
  get resources(): string[] {
    return linesOf(this.path).slice(1);
  }

  /** The journal's key of the run that is under way, or was cut off. */
  get journalKey(): string | undefined {
    return linesOf(this.path)[0];
  }

  /** The marker is durable when it returns. Its list need not outlast the machine. */
  mark(journalKey: string, resources: readonly string[]): void {
    const lineOf = (text: string): string => `${JSON.stringify(text)}\n`;
    if (!this.isMarked) writePrivateFile(this.path, lineOf(journalKey));
    this.isMarked = true;
    appendFileSync(this.path, resources.map(lineOf).join(""));
  }

  clear(): void {
    this.isMarked = false;
    if (!existsSync(this.path)) return;
    rmSync(this.path);
    syncFolder(dirname(this.path));
  }
}

function linesOf(path: string): string[] {
  try {
    // A power cut may have torn the end.
    const lines = readFileSync(path, "utf8").match(/^"[^\0\n]*"(?=\n)/gm) ?? [];
    return lines.map((line) => JSON.parse(line) as string);
  } catch (error) {
    if (["ENOENT", "ENOTDIR"].includes(systemCodeOf(error) ?? "")) return [];
    throw error;
  }
}
