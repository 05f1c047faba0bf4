// Programs for tests that need a process to kill or confine. They are bundled once, since loading
// the engine as TypeScript would cost seconds at each start.
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { ROOT } from "./cli.ts";

const HELPERS = {
  engine: "test/engine/support/child.ts",
  facts: "test/engine/facts/print.ts",
  "hung-mount": "test/engine/facts/hung-mount.ts",
};
/** As deep as `dist`, so that the engine finds the standard TaskBooks. */
const FOLDER = join(ROOT, ".cache");

/** The command that starts one. */
export function helper(name: keyof typeof HELPERS) {
  return [process.execPath, join(FOLDER, `${name}.mjs`)];
}

export async function bundleHelpers() {
  const { outputFiles } = await build({
    absWorkingDir: ROOT,
    entryPoints: HELPERS,
    outdir: FOLDER,
    outExtension: { ".js": ".mjs" },
    bundle: true,
    packages: "external",
    format: "esm",
    platform: "node",
    write: false,
  });
  mkdirSync(FOLDER, { recursive: true });
  for (const { path, contents } of outputFiles) {
    // Another run of tests may be starting it.
    writeFileSync(`${path}.${process.pid}`, contents);
    renameSync(`${path}.${process.pid}`, path);
  }
}
