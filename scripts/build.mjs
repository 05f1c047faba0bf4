// Generates the RPC code and bundles the program. With --types, also the package's declarations.
import { createHash } from "node:crypto";
import { chmodSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { ROOT, runTool, TEND } from "./project.mjs";

const DIST = join(ROOT, "dist");
const COMMON = { absWorkingDir: ROOT, platform: "node", target: "node20", logLevel: "warning" };

/** yaml looks up LOG_TOKENS for each token, and prints to standard output if it or LOG_STREAM is set. */
const quietYaml = {
  name: "quiet-yaml",
  setup(bundler) {
    bundler.onLoad(
      { filter: /yaml\/dist\/(parse\/parser|compose\/composer)\.js$/ },
      ({ path }) => ({
        contents: readFileSync(path, "utf8").replace(/\w+\.env\.LOG_(TOKENS|STREAM)/, "false"),
      }),
    );
  },
};

/** One CommonJS file, whose parts are set up only when first imported. */
function bundle(entry, name) {
  return build({
    ...COMMON,
    entryPoints: [entry],
    outfile: join(DIST, name),
    bundle: true,
    format: "cjs",
    mainFields: ["module", "main"],
    // These load native code or their own files by path, or are large and seldom needed.
    external: ["acorn", "etcd3", "lmdb", "pino", "tar", "yauzl", "@napi-rs/xattr"],
    plugins: [quietYaml],
    supported: { "dynamic-import": false },
    define: { "import.meta.url": "__moduleUrl" },
    banner: {
      js: '"use strict";const __moduleUrl = require("node:url").pathToFileURL(__filename).href;',
    },
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 400,
  });
}

runTool("buf", ["generate"]);
rmSync(join(DIST, "bytecode"), { recursive: true, force: true });

await Promise.all([
  bundle("cli/main.ts", "program.cjs"),
  bundle("daemon/agent/engine-worker.ts", "engine-worker.cjs"),
  bundle("cli/dev/isolated/relay.ts", "dev-relay.cjs"),
  build({
    ...COMMON,
    entryPoints: { client: "client/index.ts", module: "engine/module/own/api.ts" },
    outdir: DIST,
    bundle: true,
    format: "esm",
    packages: "external",
  }),
]);

const program = readFileSync(join(DIST, "program.cjs"));
const BUILD_ID = JSON.stringify(createHash("sha256").update(program).digest("hex").slice(0, 16));
await build({ ...COMMON, entryPoints: ["cli/launcher.cjs"], outfile: TEND, define: { BUILD_ID } });
chmodSync(TEND, 0o755);

if (process.argv.includes("--types")) runTool("tsc", ["--project", "tsconfig.types.json"]);
