import { mkdir, open, readdir, readFile, rename, rm, stat, utimes } from "node:fs/promises";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import { digestOf } from "../../apis/digest.ts";
import { MiB } from "../../apis/limits.ts";
import { messageOf, Problem } from "../../apis/problem.ts";
import type { PinnedBook } from "../runs/pins.ts";
import { parseRecord } from "../state/records.ts";

const KEPT_BYTES = 256 * MiB;
const KEPT_FILES = 20_000;
/** The folder is tidied each time it has grown by this share of either limit. */
const TIDY_AFTER_SHARE = 0.05;

type Fetch = (digest: string) => Promise<Uint8Array>;

/** A node's copies of the TaskBooks and files that it has been given, each named by its digest. */
export class ContentFolder {
  private readonly folder: string;
  private readonly fileLists = new LRUCache<string, string[]>({ max: 100, maxSize: KEPT_FILES });
  private readonly inUse = new Set<string[]>();
  /** As a share of the limits. It starts high, as what an earlier daemon left is not known. */
  private growth = TIDY_AFTER_SHARE;

  constructor(folder: string) {
    this.folder = folder;
  }

  /** Makes sure that a TaskBook and its files are here for as long as `use` takes. */
  async with<Result>(taskBook: string, fetch: Fetch, use: () => Promise<Result>): Promise<Result> {
    const digests = [taskBook];
    this.inUse.add(digests);
    try {
      await this.obtain(taskBook, fetch);
      for (const digest of await this.filesOf(taskBook)) {
        digests.push(digest);
        await this.obtain(digest, fetch);
      }
      if (this.growth >= TIDY_AFTER_SHARE) await this.dropLeastUsed();
      return await use();
    } finally {
      this.inUse.delete(digests);
    }
  }

  private async filesOf(taskBook: string): Promise<string[]> {
    const known = this.fileLists.get(taskBook);
    if (known) return known;

    const { files = {} } = parseRecord<PinnedBook>(await readFile(join(this.folder, taskBook)));
    const digests = [...new Set(Object.values(files))];
    this.fileLists.set(taskBook, digests, { size: digests.length + 1 });
    return digests;
  }

  private async obtain(digest: string, fetch: Fetch): Promise<void> {
    const path = join(this.folder, digest);
    const now = new Date();
    const isHere = await utimes(path, now, now).then(
      () => true,
      () => false,
    );
    if (isHere) return;

    const content = await fetch(digest);
    if (digestOf(content) !== digest) {
      const message = `the content fetched for ${digest} has another digest`;
      throw new Problem({ code: "Environment", message, remedy: "Run the TaskBook again." });
    }
    await this.store(path, content).catch((cause: unknown) => {
      throw new Problem({
        code: "Environment",
        message: `cannot keep the TaskBook's files in ${this.folder}: ${messageOf(cause)}`,
        remedy: "Make sure that this user can write there, and that the disk has room.",
        cause,
      });
    });
    this.growth += Math.max(content.length / KEPT_BYTES, 1 / KEPT_FILES);
  }

  private async store(path: string, content: Uint8Array): Promise<void> {
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    const temporary = `${path}.${randomUUID()}`;
    const file = await open(temporary, "wx", 0o600);
    try {
      await file.writeFile(content);
      await file.sync();
      await rename(temporary, path);
    } catch (error) {
      await rm(temporary, { force: true });
      throw error;
    } finally {
      await file.close();
    }
  }

  private async dropLeastUsed(): Promise<void> {
    this.growth = 0;
    const entries = await Promise.all(
      (await readdir(this.folder)).map(async (name) => {
        const stats = await stat(join(this.folder, name)).catch(() => undefined);
        return { name, size: stats?.size ?? 0, usedAt: stats?.mtimeMs ?? 0 };
      }),
    );
    let bytes = 0;
    for (const [index, { name, size }] of entries.sort((a, b) => b.usedAt - a.usedAt).entries()) {
      bytes += size;
      if (bytes <= KEPT_BYTES && index < KEPT_FILES) continue;
      if ([...this.inUse].some((digests) => digests.includes(name))) continue;
      await rm(join(this.folder, name), { force: true });
    }
  }
}
