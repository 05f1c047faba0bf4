import { runTests, setUp } from "./project.mjs";

setUp();
runTests(process.argv.slice(2));
