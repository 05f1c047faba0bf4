// Preloaded into a daemon, and so into its threads but not into what it starts. It moves their time
// of day by the milliseconds in a file.
/* eslint-disable no-global-assign */
const { readFileSync } = require("node:fs");
const { join } = require("node:path");

const SKEW_FILE = join(__dirname, "skew");
const REREAD_MS = 100;
const realNow = Date.now;
let known = { skewMs: 0, at: -Infinity };

function now() {
  const at = realNow();
  if (at - known.at > REREAD_MS) known = { skewMs: Number(readFileSync(SKEW_FILE, "utf8")), at };
  return at + known.skewMs;
}

Date.now = now;
Date = new Proxy(Date, {
  construct: (target, args, newTarget) =>
    Reflect.construct(target, args.length > 0 ? args : [now()], newTarget),
});
