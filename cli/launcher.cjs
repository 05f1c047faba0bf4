#!/usr/bin/env node
// Starts the bundled program. Compiling it is most of what a short command costs, so the bytecode
// that each command needed is kept beside it, where only those who could edit the code can write.
const fs = require("node:fs");
const { join } = require("node:path");
const { Script } = require("node:vm");

/* global BUILD_ID -- the build puts the digest of the bundle here */

const PROGRAM = join(__dirname, "program.cjs");
const CACHE_FOLDER = join(__dirname, "bytecode");

const args = process.argv.slice(2);
const command = /^[a-z]{1,12}$/.test(args[0] ?? "") ? args[0] : "other";
const variant = args.includes("--local") ? "-local" : "";
// V8 checks only the length of the source, so the name has to say which build it was.
const cacheFile = join(CACHE_FOLDER, `${BUILD_ID}-${process.versions.v8}-${command}${variant}`);

function readCache() {
  try {
    return fs.readFileSync(cacheFile);
  } catch {
    return undefined;
  }
}

function writeCache(script) {
  const temporary = `${cacheFile}.${process.pid}`;
  try {
    fs.mkdirSync(CACHE_FOLDER, { recursive: true, mode: 0o755 });
    fs.writeFileSync(temporary, script.createCachedData(), { mode: 0o644, flush: true });
    fs.renameSync(temporary, cacheFile);
  } catch {
    // A read-only installation is slower to start, and otherwise the same.
  }
}

const cachedData = readCache();
const source = `(function (require, __filename) {${fs.readFileSync(PROGRAM, "utf8")}\n})`;
const script = new Script(source, { filename: PROGRAM, cachedData });

const isTypical = !args.includes("--help") && !args.includes("-h");
if (isTypical && (!cachedData || script.cachedDataRejected)) {
  process.on("exit", (status) => status === 0 && writeCache(script));
}
script.runInThisContext()(require, PROGRAM);
