// Generates the RPC code and bundles the program. With --types, also the package's declarations.
import { chmodSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { ROOT, runTool, TEND } from "./project.mjs";

const DIST = join(ROOT, "dist");

// Bundled libraries that were written for CommonJS still call `require` for Node's own modules.
const PROVIDE_REQUIRE = `import { createRequire as __createRequire } from "node:module";
const require = __createRequire(import.meta.url);`;

runTool("buf", ["generate"]);

const { metafile } = await build({
  absWorkingDir: ROOT,
  entryPoints: {
    tend: "cli/main.ts",
    client: "client/index.ts",
    "engine-worker": "daemon/agent/engine-worker.ts",
  },
  outdir: DIST,
  bundle: true,
  // Each command, and each part that only some nodes need, becomes a chunk that loads on demand.
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  mainFields: ["module", "main"],
  // These load native code or their own files by path.
  external: ["etcd3", "lmdb", "pino", "@napi-rs/xattr"],
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 400,
  banner: { js: PROVIDE_REQUIRE },
  metafile: true,
  logLevel: "warning",
});
chmodSync(TEND, 0o755);

const written = new Set(Object.keys(metafile.outputs).map((path) => join(ROOT, path)));
const leftovers = readdirSync(DIST).filter(
  (name) => name.endsWith(".js") && !written.has(join(DIST, name)),
);
for (const name of leftovers) rmSync(join(DIST, name));

if (process.argv.includes("--types")) runTool("tsc", ["--project", "tsconfig.types.json"]);
