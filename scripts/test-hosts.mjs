// Runs the tests that need throwaway hosts, after installing the Debian packages that they use.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { prepareMachine } from "./hosts.mjs";
import { ROOT, runTests, setUp } from "./project.mjs";

const LIST = join(ROOT, "test", "hosts", "support", "debian-packages.txt");

prepareMachine(readFileSync(LIST, "utf8").replace(/#.*/g, "").match(/\S+/g));
setUp();
runTests(["--project", "hosts", "--project", "host-deadlines", ...process.argv.slice(2)]);
