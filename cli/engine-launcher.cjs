// Starts the bundled engine in a thread of the daemon, which names the first request's kind.
const { loadBundle } = require("./bytecode.cjs");

const WARM_AFTER_MS = 1000;

const use = `engine-${process.argv[2]}`;
const run = loadBundle("engine.cjs", use, (keep) => setTimeout(keep, WARM_AFTER_MS));
run(require);
