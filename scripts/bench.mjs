import { runTool, setUp } from "./project.mjs";

setUp();
runTool("tsx", ["test/bench/main.ts", ...process.argv.slice(2)]);
