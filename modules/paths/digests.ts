// The digests of files of any size.
import { createHash } from "node:crypto";
import { lstatSync } from "node:fs";
import { LRUCache } from "lru-cache";
import type { Host } from "../../engine/module/index.ts";
import { chunksOf } from "../queries/content.ts";
import { pacing } from "../queries/pace.ts";
import { PATH } from "./kind.ts";

/** A file's clock ticks coarsely, so one that has just changed may change again unseen. */
const SETTLED_MS = 1000;

const known = new LRUCache<string, string[]>({ max: 10_000 });

/** In hexadecimal. A file that is as it was at the last call is not read again. */
export async function digestsOf(
  id: string,
  algorithms: readonly string[],
  host: Host,
): Promise<string[]> {
  const key = host.overlay(PATH).get(id) === undefined ? keyOf(id, algorithms) : undefined;
  const remembered = key === undefined ? undefined : known.get(key);
  if (remembered) return remembered;

  const hashes = algorithms.map((algorithm) => createHash(algorithm));
  const breathe = pacing(`the checksum of ${id}`, host);
  for (const chunk of chunksOf(id, host)) {
    for (const hash of hashes) hash.update(chunk);
    await breathe();
  }
  const digests = hashes.map((hash) => hash.digest("hex"));
  if (key !== undefined) known.set(key, digests);
  return digests;
}

export async function digestOfFile(id: string, host: Host, algorithm = "sha256"): Promise<string> {
  return (await digestsOf(id, [algorithm], host)).join();
}

/** The files of /proc and /sys take no blocks, and change without a sign. */
function keyOf(id: string, algorithms: readonly string[]): string | undefined {
  const { dev, ino, size, blocks, ctimeMs } = lstatSync(id);
  const isSettled = blocks > 0 && Date.now() - ctimeMs > SETTLED_MS;
  return isSettled ? [dev, ino, size, ctimeMs, ...algorithms].join() : undefined;
}
