// What tend has unpacked into a directory. With it, a later run need not open the archive.
import { existsSync, lstatSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { digestOf } from "../../apis/digest.ts";
import { writePrivateFile } from "../../apis/private-file.ts";
import { Problem } from "../../apis/problem.ts";
import type { Host } from "../../engine/module/index.ts";
import { digestOfFile } from "../paths/digests.ts";
import { lookPlanned, PATH } from "../paths/kind.ts";
import type { Attributes, PathState } from "../paths/state.ts";

const FORMAT = 1;

export interface Member {
  type: "file" | "directory" | "link";
  /** A file's digest, or a link's target. */
  holds: string;
  /** Those that the step asked for, and which must stay so. */
  attributes: Partial<Attributes>;
  /** Whether any content will do. */
  isKept: boolean;
  /** While this stays the same, the file need not be read. */
  stamp?: string;
  /** What was there before any archive: nothing, the same thing, or something that is now lost. */
  origin: "new" | "found" | "replaced";
  /** Whether it took the place of another archive's file. */
  displaces?: boolean;
}

export interface Receipt {
  /** Stands for the archive's content, and all that the step said of it. */
  recipe: string;
  /** By path, each directory before what is in it. */
  members: Map<string, Member>;
}

/** By the archive's name. */
export type Receipts = Map<string, Receipt>;

interface Stored {
  format: number;
  directory: string;
  archives: [name: string, recipe: string, members: [string, Member][]][];
}

function fileFor(directory: string, { stateFolder }: Host): string {
  return join(stateFolder, "archives", `${digestOf(directory)}.json`);
}

export function loadReceipts(directory: string, host: Host): Receipts {
  const file = fileFor(directory, host);
  if (!existsSync(file)) return new Map();
  const { format, archives } = JSON.parse(readFileSync(file, "utf8")) as Stored;
  if (format !== FORMAT) {
    throw new Problem({
      code: "Environment",
      message: `${file} is in format ${format}, and this version of tend reads ${FORMAT}`,
      remedy: "Upgrade tend on this node.",
    });
  }
  return new Map(archives.map(([name, recipe, all]) => [name, { recipe, members: new Map(all) }]));
}

export function saveReceipts(directory: string, receipts: Receipts, host: Host): void {
  const file = fileFor(directory, host);
  if (receipts.size === 0) return rmSync(file, { force: true });
  const stored: Stored = {
    format: FORMAT,
    directory,
    archives: Array.from(receipts, ([name, { recipe, members }]) => [name, recipe, [...members]]),
  };
  writePrivateFile(file, JSON.stringify(stored));
}

export function stampOf(path: string): string {
  const { ino, size, mtimeMs, ctimeMs } = lstatSync(path);
  return [ino, size, mtimeMs, ctimeMs].join();
}

/** Whether what was `found` at a path has the member's type and content. */
export async function holdsSame(
  path: string,
  found: PathState | null,
  { type, holds, stamp }: Pick<Member, "type" | "holds" | "stamp">,
  host: Host,
): Promise<boolean> {
  if (found?.type !== type) return false;
  if (found.type !== "file") return found.type !== "link" || found.target === holds;
  const isPlanned = host.overlay(PATH).get(path) !== undefined;
  return (!isPlanned && stamp === stampOf(path)) || holds === (await digestOfFile(path, host));
}

export async function isIntact(path: string, member: Member, host: Host): Promise<boolean> {
  const found = lookPlanned(path, host);
  if (member.isKept) return found !== null;
  return hasAttributes(found, member) && (await holdsSame(path, found, member, host));
}

export function hasAttributes(found: PathState | null, { attributes }: Member): boolean {
  const has: Partial<Attributes> = found ?? {};
  return (["mode", "uid", "gid"] as const).every(
    (key) => (attributes[key] ?? has[key]) === has[key],
  );
}
