import { runTool, setUp } from "./project.mjs";

setUp();
runTool("tsx", ["test/fuzz/main.ts", ...process.argv.slice(2)]);
