// Packages that a step names by their URL. A copy is kept, for plans and repairs.
import { createHash } from "node:crypto";
import { closeSync, existsSync, mkdirSync, openSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { Unknowable, type Host } from "../../engine/module/index.ts";
import { fetchInto } from "../downloads/fetch.ts";
import { namesOnHost } from "../paths/kind.ts";
import { HOUR_MS } from "./lists.ts";
import { UNFORESEEN, type Database } from "./model.ts";

const MAX_SIZE = 4 * 2 ** 30;
const IDLE_MS = 60_000;
const KEPT_MS = 90 * 24 * HOUR_MS;

/** Returns the path of the copy. */
export async function fetchPackage(url: string, { name }: Database, host: Host): Promise<string> {
  const folder = join(host.stateFolder, "package-files");
  const path = join(folder, `${createHash("sha256").update(url).digest("hex")}.${name}`);
  const isFetched = await host.fillCache(async () => {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    removeOld(folder);
    const draft = `${path}.${process.pid}`;
    const descriptor = openSync(draft, "w", 0o600);
    try {
      const origin = { request: { url, idleMs: IDLE_MS }, checksum: undefined, maxSize: MAX_SIZE };
      await fetchInto(descriptor, origin, host);
      renameSync(draft, path);
    } finally {
      closeSync(descriptor);
      rmSync(draft, { force: true });
    }
  });
  if (isFetched) return path;
  if (!existsSync(path)) throw new Unknowable("a plan does not fetch the package", UNFORESEEN);
  host.note("going by the package that was last fetched");
  return path;
}

function removeOld(folder: string): void {
  for (const path of namesOnHost(folder).map((name) => join(folder, name))) {
    if (Date.now() - statSync(path).mtimeMs > KEPT_MS) rmSync(path);
  }
}
