import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build, type Plugin } from "esbuild";
import UNBUNDLED from "../../../cli/fleet/unbundled.json" with { type: "json" };
import { DECLARATION, quickSpreads, withQuickSpreads } from "../../../scripts/quick-spreads.mjs";
import { ROOT } from "../../support/cli.ts";

const SOURCES = join(ROOT, "test", "bench", "crowd");
const BUILT = join(ROOT, ".cache", "crowd");
const MODULE_URL = 'const __moduleUrl = require("node:url").pathToFileURL(__filename).href;';
const IMPORT = /^import [^;]+;$/gm;

/** The only two differences from the built program. */
const sharedThreads: Plugin = {
  name: "shared-threads",
  setup(bundler) {
    bundler.onResolve({ filter: /^node:worker_threads$/ }, ({ importer }) =>
      importer.endsWith("engine-thread.ts") ? { path: join(SOURCES, "lodger.ts") } : undefined,
    );
    // What a thread would do once is done for each engine, with a port and settings of its own.
    bundler.onLoad({ filter: /engine-worker\.ts$/ }, ({ path }) => {
      const source = readFileSync(path, "utf8");
      const contents = `${source.match(IMPORT)!.join("\n")}
        export function startEngine(parentPort, workerData) { ${source.replace(IMPORT, "")} }`;
      return { contents: withQuickSpreads(contents, "__nothing"), loader: "ts" };
    });
  },
};

/** Returns the path of the program. */
export async function bundleCrowd() {
  const { outputFiles } = await build({
    entryPoints: ["daemons.ts", "engines.ts"].map((name) => join(SOURCES, name)),
    outdir: BUILT,
    outExtension: { ".js": ".cjs" },
    bundle: true,
    platform: "node",
    mainFields: ["module", "main"],
    external: UNBUNDLED,
    plugins: [sharedThreads, quickSpreads],
    minifyWhitespace: true,
    write: false,
    define: { "import.meta.url": "__moduleUrl" },
    banner: { js: `"use strict";${DECLARATION}${MODULE_URL}` },
  });
  mkdirSync(BUILT, { recursive: true });
  for (const { path, contents } of outputFiles) writeFileSync(path, contents);
  return join(BUILT, "daemons.cjs");
}
