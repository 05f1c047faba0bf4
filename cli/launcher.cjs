#!/usr/bin/env node
// Starts the bundled program.
const { spareAddressPattern } = require("./built-ins.cjs");
const BUNDLES = require("./bundles.json");
const { loadBundle } = require("./bytecode.cjs");
const { tuneForShortLife } = require("./short-life.cjs");

spareAddressPattern(require("node:net"));

const args = process.argv.slice(2);
const command = /^[a-z]{1,12}$/.test(args[0] ?? "") ? args[0] : "other";
const variant = args.includes("--local") ? "-local" : "";
const isTypical = !args.includes("--help") && !args.includes("-h");

// A bundle costs by its size, even the parts that are never set up.
const bundle = Object.keys(BUNDLES).find((name) => BUNDLES[name].includes(command)) ?? "program";

const setUp = loadBundle(`${bundle}.cjs`, command + variant, (keep) => {
  if (isTypical) process.on("exit", (status) => status === 0 && keep());
});
// A daemon's engine threads are short-lived too, and the flags hold for them.
setUp(tuneForShortLife(require)).runAndExit(args);
