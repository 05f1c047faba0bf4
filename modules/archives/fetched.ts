// Archives from the web, kept in the state folder so that a repair can unpack them again.
import { closeSync, existsSync, mkdirSync, openSync, readdirSync } from "node:fs";
import { renameSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { digestOf } from "../../apis/digest.ts";
import { Unknowable, type Host } from "../../engine/module/index.ts";
import { fetchInto, type Origin } from "../downloads/fetch.ts";
import { temporaryBeside } from "../paths/write-file.ts";
import { shownUrl } from "../web/url.ts";
import type { Source } from "./entry.ts";

/** The least recently used of more than these are removed. */
const MOST_KEPT = 20;

export async function fetchedSource(origin: Origin, host: Host): Promise<Source> {
  const name = shownUrl(origin.request.url);
  const folder = join(host.stateFolder, "fetched");
  const path = join(folder, digestOf(origin.request.url));
  await host.fillCache(async () => {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    if (existsSync(path)) utimesSync(path, new Date(), new Date());
    else await fetchTo(path, origin, host);
    const all = readdirSync(folder).map((it) => join(folder, it));
    all.sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs);
    for (const old of all.slice(MOST_KEPT)) rmSync(old, { force: true });
  });
  if (existsSync(path)) return { name, path };
  throw new Unknowable(`depends on ${name}, which a plan does not download`);
}

async function fetchTo(path: string, origin: Origin, host: Host): Promise<void> {
  const temporary = temporaryBeside(path);
  const descriptor = openSync(temporary, "wx", 0o600);
  try {
    await fetchInto(descriptor, origin, host);
    renameSync(temporary, path);
  } finally {
    closeSync(descriptor);
    rmSync(temporary, { force: true });
  }
}
