import { existsSync, mkdirSync, mkdtempSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findOnPath } from "../../daemon/store/etcd/binary-sources.ts";
import { launch, ok, ROOT } from "./cli.ts";
import { removeFolder } from "./temporary.ts";

const CACHE_FOLDER = join(ROOT, ".cache", "conda-forge");
export const FETCH_TIMEOUT_MS = 300_000;

/** The path of a program that needs no library, fetched into the checkout's cache if the machine has none. */
export async function fromCondaForge(program: string, packageName = program) {
  const cached = join(CACHE_FOLDER, program);
  const found = findOnPath(program) ?? (existsSync(cached) ? cached : undefined);
  if (found) return found;

  return withScratch(async (folder) => {
    const prefix = join(folder, "environment");
    await install(folder, ["--no-deps", "--prefix", prefix, packageName]);
    renameSync(join(prefix, "bin", program), cached);
    return cached;
  });
}

/** The folder of a package with all that it needs. It is made in place, since it cannot be moved. */
export async function condaEnvironment(packageName: string) {
  const prefix = join(CACHE_FOLDER, `${packageName}.environment`);
  const mark = join(prefix, "complete");
  if (existsSync(mark)) return prefix;
  removeFolder(prefix);
  await withScratch((folder) => install(folder, ["--prefix", prefix, packageName]));
  writeFileSync(mark, "");
  return prefix;
}

async function withScratch<Result>(use: (folder: string) => Promise<Result>) {
  mkdirSync(CACHE_FOLDER, { recursive: true });
  const folder = mkdtempSync(join(CACHE_FOLDER, "fetching-"));
  try {
    return await use(folder);
  } finally {
    removeFolder(folder);
  }
}

async function install(folder: string, words: string[]) {
  const installer = ["micromamba", "mamba", "conda"].find((name) => findOnPath(name));
  if (!installer) throw new Error(`These tests need micromamba, to fetch ${words.at(-1)}.`);
  const create = ["create", "--yes", "--override-channels", "--channel", "conda-forge", ...words];
  const env = {
    HOME: folder,
    MAMBA_ROOT_PREFIX: join(folder, "root"),
    CONDA_PKGS_DIRS: join(CACHE_FOLDER, "packages"),
  };
  await ok(launch(installer, create, { env, timeoutMs: FETCH_TIMEOUT_MS }).ended);
}
