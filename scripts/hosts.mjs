// What the scripts that boot throwaway hosts share.
import { spawnSync } from "node:child_process";
import { run } from "./project.mjs";

function isInstalled(name) {
  const query = ["--show", "--showformat=${db:Status-Status}", name];
  return spawnSync("dpkg-query", query, { encoding: "utf8" }).stdout?.startsWith("installed");
}

/** A host starts with the machine's packages, so those that it needs are installed there. */
export function prepareMachine(packages) {
  if (process.getuid() !== 0) {
    console.error("This boots throwaway hosts, which needs root.");
    process.exit(1);
  }

  const missing = packages.filter((name) => !isInstalled(name));
  if (missing.length === 0) return;
  console.error(`Installing ${missing.join(", ")}...`);
  const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
  const install = ["install", "-qq", "--no-install-recommends", "-o", "DPkg::Lock::Timeout=300"];
  run("apt-get", ["update", "-qq"]);
  run("apt-get", [...install, ...missing], { env, stdio: ["ignore", "ignore", "inherit"] });
}
