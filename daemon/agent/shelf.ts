// What a node keeps of its Networks and Services, so that it needs no cluster after a restart.
import { existsSync, readFileSync } from "node:fs";
import { writePrivateFileLater } from "../../apis/private-file.ts";
import { messageOf, Problem } from "../../apis/problem.ts";
import { unknownFormat } from "../../engine/journal/folder.ts";
import { parseRecord } from "../state/records.ts";

const FORMAT = 1;

// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- it names the cast
export function readKept<Content>(path: string): Content | undefined {
  if (!existsSync(path)) return undefined;
  let stored: { format: unknown; content: Content };
  try {
    stored = parseRecord(readFileSync(path));
  } catch (cause) {
    const message = `cannot read ${path}: ${messageOf(cause)}`;
    const remedy =
      "Remove it. Containers that were put on a Network by hand must then be deployed again.";
    throw new Problem({ code: "Environment", message, remedy, cause });
  }
  if (stored.format !== FORMAT) throw unknownFormat(path, stored.format);
  return stored.content;
}

/** Writes to one path must take turns. */
export function keep(path: string, content: object): Promise<void> {
  return writePrivateFileLater(path, JSON.stringify({ format: FORMAT, content }));
}
