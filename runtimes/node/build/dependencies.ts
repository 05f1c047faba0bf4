import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { readText } from "./files.ts";
import { Mistake } from "./mistake.ts";
import type { Package } from "./package.ts";

interface Lock {
  packages: Record<string, { hasInstallScript?: boolean }>;
}

const DEADLINE_MS = 15 * 60_000;
const LOCKS = ["package-lock.json", "npm-shrinkwrap.json"];
const FLAGS = ["--omit=dev", "--no-audit", "--no-fund", "--no-update-notifier", "--logs-max=0"];

function npm(root: string, scratch: string, verb: string, args: string[]): void {
  console.log(`Running npm ${verb}.`);
  const { error, status } = spawnSync("npm", [verb, ...FLAGS, "--prefix=.", ...args], {
    cwd: root,
    stdio: ["ignore", "inherit", "inherit"],
    timeout: DEADLINE_MS,
    env: {
      ...process.env,
      HOME: scratch,
      TMPDIR: scratch,
      PATH: `${dirname(process.execPath)}:${process.env.PATH ?? "/usr/local/bin:/usr/bin:/bin"}`,
      npm_config_cache: join(scratch, "npm"),
    },
  });
  if (status === 0) return;
  const place = { file: "package.json" };
  if (error && "code" in error && error.code === "ENOENT") {
    const remedy = "Install npm on the nodes, or include node_modules in the source.";
    throw new Mistake(place, "there are dependencies, but this node has no npm", remedy);
  }
  throw new Mistake(
    place,
    `npm ${verb} failed${error ? `: ${error.message}` : ""}`,
    "Correct what npm reports above, or include node_modules in the source.",
  );
}

/** Native addons, mostly. */
function packagesWithScripts(root: string): string[] {
  const installed = join(root, "node_modules", ".package-lock.json");
  if (!existsSync(installed)) return [];
  return Object.entries((JSON.parse(readText(installed)) as Lock).packages)
    .filter(([path, { hasInstallScript }]) => hasInstallScript && path.includes("node_modules/"))
    .map(([path]) => path.replace(/^.*node_modules\//, ""));
}

export function installDependencies(root: string, manifest: Package, scratch: string): void {
  const wanted = Object.keys({ ...manifest.dependencies, ...manifest.optionalDependencies });
  if (wanted.length === 0 || existsSync(join(root, "node_modules"))) return;
  const isLocked = LOCKS.some((lock) => existsSync(join(root, lock)));
  // In two steps, so that the dependencies' scripts run but the function's own do not.
  npm(root, scratch, isLocked ? "ci" : "install", ["--ignore-scripts"]);
  const unfinished = packagesWithScripts(root);
  if (unfinished.length > 0) npm(root, scratch, "rebuild", unfinished);
}
