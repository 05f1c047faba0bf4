#!/usr/bin/env node
// Starts the bundled program.
const { runBundle } = require("./bytecode.cjs");

const args = process.argv.slice(2);
const command = /^[a-z]{1,12}$/.test(args[0] ?? "") ? args[0] : "other";
const variant = args.includes("--local") ? "-local" : "";
const isTypical = !args.includes("--help") && !args.includes("-h");

runBundle("program.cjs", command + variant, (keep) => {
  if (isTypical) process.on("exit", (status) => status === 0 && keep());
});
