import { runTool, setUp } from "./project.mjs";

setUp();
runTool("vitest", ["run", ...process.argv.slice(2)]);
