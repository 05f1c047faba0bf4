import { chmodSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { Problem } from "../../apis/problem.ts";

/** The version of everything in the journal's folder. */
export const FORMAT = 1;

export function journalFolder(stateFolder: string): string {
  return join(stateFolder, "journal");
}

export function recordsFolder(stateFolder: string): string {
  return join(journalFolder(stateFolder), "ownership");
}

/** It holds old contents of files and whole command lines, so it is its owner's alone. */
export function makePrivate(folder: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  chmodSync(folder, 0o700);
}

export function unknownFormat(path: string, format: unknown): Problem {
  return new Problem({
    code: "Environment",
    message: `${path} is in format ${String(format)}, and this version of tend reads ${FORMAT}`,
    remedy: "Upgrade tend on this node. The journal was left untouched.",
  });
}
