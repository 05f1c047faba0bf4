// Starts the bundled engine in a thread of the daemon, which names the first request's kind.
const { runBundle } = require("./bytecode.cjs");

const WARM_AFTER_MS = 1000;

runBundle("engine.cjs", `engine-${process.argv[2]}`, (keep) => setTimeout(keep, WARM_AFTER_MS));
