// Where this copy of tend is. The built program is a flat folder, `dist`, in the package's root.
import { existsSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import manifest from "../package.json" with { type: "json" };

export const VERSION = manifest.version;

/** In a package from `tend pack`, it holds the version with the digest of the package's contents. */
export const RELEASE_FILE = "RELEASE";

export function installedVersion(): string {
  const file = new URL(`../${RELEASE_FILE}`, import.meta.url);
  return existsSync(file) ? readFileSync(file, "utf8").trim() : VERSION;
}

export function packageFolder(): string {
  return fileURLToPath(new URL("..", import.meta.url));
}

export function builtFile(
  name:
    "tend.cjs" | "engine-worker.cjs" | "git-worker.cjs" | "gateway-worker.cjs" | "dev-relay.cjs",
): string {
  return fileURLToPath(new URL(`../dist/${name}`, import.meta.url));
}

export function dashboardFolder(): string {
  return fileURLToPath(new URL("../dist/web", import.meta.url));
}

/** Where a fetched etcd is kept: once for a whole checkout, otherwise in the folder given. */
export function etcdCacheFolder(otherwise: string): string {
  const isCheckout = existsSync(new URL("../scripts/build.mjs", import.meta.url));
  return isCheckout ? fileURLToPath(new URL("../.cache/etcd", import.meta.url)) : otherwise;
}
