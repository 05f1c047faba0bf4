// Compiling a bundle is most of what a short command or a new thread costs, so the bytecode that each
// use needed is kept beside it, where only those who could edit the code can write.
const fs = require("node:fs");
const { join } = require("node:path");
const { Script } = require("node:vm");
const { deferringBuiltIns } = require("./built-ins.cjs");

/* global BUILD_ID -- the build puts the digest of the bundles here */

const CACHE_FOLDER = join(__dirname, "bytecode");

function readCache(cacheFile) {
  try {
    return fs.readFileSync(cacheFile);
  } catch {
    return undefined;
  }
}

function writeCache(cacheFile, script) {
  const { threadId } = require("node:worker_threads");
  const temporary = `${cacheFile}.${process.pid}.${threadId}`;
  try {
    fs.mkdirSync(CACHE_FOLDER, { recursive: true, mode: 0o755 });
    fs.writeFileSync(temporary, script.createCachedData(), { mode: 0o644, flush: true });
    fs.renameSync(temporary, cacheFile);
  } catch {
    // A read-only installation is slower to start, and otherwise the same.
  }
}

/**
 * Gives a function that takes a `require`, runs the bundle and returns its exports. If there is no
 * bytecode for this use yet, `whenWarm` is given what keeps it.
 */
exports.loadBundle = (name, use, whenWarm) => {
  const bundle = join(__dirname, name);
  // V8 checks only the length of the source, so the name has to say which build it was.
  const cacheFile = join(CACHE_FOLDER, `${BUILD_ID}-${process.versions.v8}-${use}`);
  const cachedData = readCache(cacheFile);
  // The build makes it one function, all in ASCII, so that it need not be decoded or copied here.
  const script = new Script(fs.readFileSync(bundle, "latin1"), { filename: bundle, cachedData });
  if (!cachedData || script.cachedDataRejected) whenWarm(() => writeCache(cacheFile, script));
  return (load) => script.runInThisContext()(deferringBuiltIns(load), bundle);
};
