import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { Mistake } from "./mistake.ts";
import type { Package } from "./package.ts";

const DEADLINE_MS = 15 * 60_000;
const LOCKS = ["package-lock.json", "npm-shrinkwrap.json"];
const FLAGS = ["--omit=dev", "--no-audit", "--no-fund", "--no-update-notifier", "--logs-max=0"];

export function installDependencies(root: string, manifest: Package, scratch: string): void {
  const wanted = Object.keys({ ...manifest.dependencies, ...manifest.optionalDependencies });
  if (wanted.length === 0 || existsSync(join(root, "node_modules"))) return;
  const verb = LOCKS.some((lock) => existsSync(join(root, lock))) ? "ci" : "install";
  console.log(`Running npm ${verb}.`);
  // Scripts would run the function's own code, as well as that of its dependencies.
  const { error, status } = spawnSync("npm", [verb, ...FLAGS, "--ignore-scripts", "--prefix=."], {
    cwd: root,
    stdio: ["ignore", "inherit", "inherit"],
    timeout: DEADLINE_MS,
    env: {
      ...process.env,
      HOME: scratch,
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
