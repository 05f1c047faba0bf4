// Generates the RPC code and bundles the program. With --types, also the package's declarations.
// What would come out the same is not touched, so checks that run side by side may each build.
import { createHash } from "node:crypto";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { build } from "esbuild";
import BUNDLES from "../cli/bundles.json" with { type: "json" };
import UNBUNDLED from "../cli/fleet/unbundled.json" with { type: "json" };
import { lazyDescriptors, lazyIndexes, onlyCommands, quietYaml } from "./bundler-plugins.mjs";
import { ROOT, runTool, TEND } from "./project.mjs";
import { DECLARATION, quickSpreads } from "./quick-spreads.mjs";

const DIST = join(ROOT, "dist");
const COMMON = { absWorkingDir: ROOT, platform: "node", target: "node20", logLevel: "warning" };

function digestOf(paths) {
  const hash = createHash("sha256");
  for (const path of paths) hash.update(readFileSync(path));
  return hash.digest("hex").slice(0, 16);
}

function holds(path, content) {
  return existsSync(path) && readFileSync(path).equals(Buffer.from(content));
}

function write(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

function generateRpcCode() {
  const protos = readdirSync(join(ROOT, "apis", "proto"), { recursive: true })
    .filter((path) => path.endsWith(".proto"))
    .map((path) => join("apis", "proto", path));
  const inputs = ["buf.gen.yaml", "package.json", ...protos.sort()];
  const digest = digestOf(inputs.map((path) => join(ROOT, path)));
  const stamp = join(ROOT, "apis", "generated", "digest");
  if (holds(stamp, digest)) return;
  runTool("buf", ["generate"]);
  writeFileSync(stamp, digest);
}

/** esbuild leaves these in regular expressions, and one is enough to make a file slow to read. */
function escaped(text) {
  const escape = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(/[\u0080-\uffff]/g, escape);
}

/** Says whether any file changed. */
async function emit(options) {
  const built = await build({ ...COMMON, ...options, write: false });
  const outputFiles = built.outputFiles.map(({ path, text }) => ({
    path,
    contents: escaped(text),
  }));
  const changed = outputFiles.filter(({ path, contents }) => !holds(path, contents));
  for (const { path, contents } of changed) write(path, contents);
  return changed.length > 0;
}

/** The form in which `cli/bytecode.cjs` takes a bundle. */
const AS_FUNCTION = [
  '(function (require, __filename) {"use strict";const module = {};',
  "return module.exports})",
];

/** One CommonJS file, whose parts are set up only when first imported. */
function bundle(entry, name, [opening, closing] = ["", ""], plugins = []) {
  return emit({
    entryPoints: [entry],
    outfile: join(DIST, name),
    bundle: true,
    format: "cjs",
    mainFields: ["module", "main"],
    // These load native code or their own files by path, or are large and seldom needed. grpc-js
    // wants proto-loader only for services of its own, which tend does not offer.
    external: [...UNBUNDLED, "@grpc/proto-loader"],
    plugins: [quietYaml, lazyDescriptors, lazyIndexes, ...plugins, quickSpreads],
    supported: { "dynamic-import": false },
    define: { "import.meta.url": "__moduleUrl" },
    banner: {
      js: `${opening}"use strict";${DECLARATION}const __moduleUrl = require("node:url").pathToFileURL(__filename).href;`,
    },
    footer: { js: closing },
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 400,
  });
}

/** These run where nothing else of tend can be seen, so each holds all that it needs. */
function bundleNodeRuntime() {
  return emit({
    entryPoints: { build: "runtimes/node/build/main.ts", run: "runtimes/node/run/main.ts" },
    outdir: join(DIST, "runtimes", "node"),
    outExtension: { ".js": ".mjs" },
    bundle: true,
    format: "esm",
    mainFields: ["module", "main"],
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 400,
  });
}

function bundleDashboard() {
  return emit({
    entryPoints: {
      app: "web/main.tsx",
      style: "web/styles/index.css",
      index: "web/index.html",
      icon: "web/icon.svg",
    },
    outdir: join(DIST, "web"),
    loader: { ".html": "copy", ".svg": "copy" },
    bundle: true,
    format: "esm",
    platform: "browser",
    target: ["chrome123", "firefox128", "safari17.5"],
    minify: true,
  });
}

function copyPythonRuntime() {
  const [from, to] = [ROOT, DIST].map((folder) => join(folder, "runtimes", "python"));
  const modulesIn = (folder) =>
    readdirSync(folder, { recursive: true }).filter((path) => path.endsWith(".py"));
  const modules = modulesIn(from);
  for (const path of modules) {
    const content = readFileSync(join(from, path));
    if (!holds(join(to, path), content)) write(join(to, path), content);
  }
  for (const path of modulesIn(to)) {
    if (!modules.includes(path)) rmSync(join(to, path), { force: true });
  }
}

generateRpcCode();
copyPythonRuntime();

await Promise.all([
  bundle("cli/main.ts", "program.cjs", AS_FUNCTION),
  ...Object.entries(BUNDLES).map(([name, commands]) =>
    bundle("cli/main.ts", `${name}.cjs`, AS_FUNCTION, [onlyCommands(commands)]),
  ),
  bundle("daemon/agent/engine-worker.ts", "engine.cjs", AS_FUNCTION),
  bundle("daemon/git/reader-worker.ts", "git-worker.cjs"),
  bundle("daemon/ingress/gateway-worker.ts", "gateway-worker.cjs"),
  bundle("cli/dev/isolated/relay.ts", "dev-relay.cjs"),
  bundleNodeRuntime(),
  bundleDashboard(),
  emit({
    entryPoints: { client: "client/index.ts", module: "engine/module/own/api.ts" },
    outdir: DIST,
    bundle: true,
    format: "esm",
    packages: "external",
  }),
]);

const WITH_BYTECODE = ["program", "engine", ...Object.keys(BUNDLES)];
const BUILD_ID = digestOf(WITH_BYTECODE.map((name) => join(DIST, `${name}.cjs`)));
const isNew = await emit({
  entryPoints: { tend: "cli/launcher.cjs", "engine-worker": "cli/engine-launcher.cjs" },
  outdir: DIST,
  outExtension: { ".js": ".cjs" },
  bundle: true,
  define: { BUILD_ID: JSON.stringify(BUILD_ID) },
});
if (isNew) rmSync(join(DIST, "bytecode"), { recursive: true, force: true });
chmodSync(TEND, 0o755);

if (process.argv.includes("--types")) runTool("tsc", ["--project", "tsconfig.types.json"]);
