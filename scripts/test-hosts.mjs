// Runs the tests that need throwaway hosts, after installing the Debian packages that they use.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, run, runTests, setUp } from "./project.mjs";

const LIST = join(ROOT, "test", "hosts", "support", "debian-packages.txt");

function isInstalled(name) {
  const query = ["--show", "--showformat=${db:Status-Status}", name];
  return spawnSync("dpkg-query", query, { encoding: "utf8" }).stdout?.startsWith("installed");
}

if (process.getuid() !== 0) {
  console.error("These tests boot throwaway hosts, which needs root.");
  process.exit(1);
}

const wanted = readFileSync(LIST, "utf8").replace(/#.*/g, "").match(/\S+/g);
const missing = wanted.filter((name) => !isInstalled(name));
if (missing.length > 0) {
  console.error(`Installing ${missing.join(", ")}...`);
  const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
  const install = ["install", "-qq", "--no-install-recommends", "-o", "DPkg::Lock::Timeout=300"];
  run("apt-get", ["update", "-qq"]);
  run("apt-get", [...install, ...missing], { env, stdio: ["ignore", "ignore", "inherit"] });
}

setUp();
runTests(["--project", "hosts", ...process.argv.slice(2)]);
