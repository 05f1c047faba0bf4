// What a node keeps of its Beacons, so that they go on after a restart even if it is cut off.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { writePrivateFileLater } from "../../../apis/private-file.ts";
import { messageOf } from "../../../apis/problem.ts";
import { unknownFormat } from "../../../engine/journal/folder.ts";
import type { Log } from "../../log.ts";
import { parseRecord } from "../../state/records.ts";

const FORMAT = 1;

/** A folder of records by name. With a disk that is full, the Beacons go on without it. */
export class Shelf<Content> {
  private readonly folder: string;
  private readonly log: Log;

  constructor(folder: string, log: Log) {
    this.folder = folder;
    this.log = log;
  }

  names(): string[] {
    const files = existsSync(this.folder) ? readdirSync(this.folder) : [];
    return files.filter((it) => it.endsWith(".json")).map((it) => basename(it, ".json"));
  }

  read(name: string): Content | undefined {
    const path = this.pathOf(name);
    let stored: { format: unknown; content: Content };
    try {
      if (!existsSync(path)) return undefined;
      stored = parseRecord(readFileSync(path));
    } catch (error) {
      this.log.warn({ path, reason: messageOf(error) }, "cannot read what was kept of Beacons");
      return undefined;
    }
    if (stored.format !== FORMAT) throw unknownFormat(path, stored.format);
    return stored.content;
  }

  /** Without content, it removes the record. */
  async write(name: string, content: Content | undefined): Promise<void> {
    const path = this.pathOf(name);
    try {
      if (content === undefined) await rm(path, { force: true });
      else await writePrivateFileLater(path, JSON.stringify({ format: FORMAT, content }));
    } catch (error) {
      this.log.warn({ path, reason: messageOf(error) }, "cannot keep what Beacons know");
    }
  }

  private pathOf(name: string): string {
    return join(this.folder, `${name}.json`);
  }
}
