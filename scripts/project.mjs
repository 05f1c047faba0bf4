// What the npm scripts share. They run on a fresh clone, so they import only Node's own modules.
import { spawnSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));
export const TEND = join(ROOT, "dist", "tend.cjs");

/** Runs a program in the project's root, and exits as it did if it fails. */
export function run(program, args, options = {}) {
  const { status, error } = spawnSync(program, args, { cwd: ROOT, stdio: "inherit", ...options });
  if (error) console.error(`cannot run ${program}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

export function runTool(name, args, options) {
  run(join(ROOT, "node_modules", ".bin", name), args, options);
}

/** Page faults are dear in a virtual machine, and this has malloc take huge pages. */
export const HUGE_PAGES = { GLIBC_TUNABLES: "glibc.malloc.hugetlb=1" };

/** Tests start Node hundreds of times, and reading extra CAs triples what a start costs. */
export function runTests(args) {
  const mayUseRegistry = args.includes("package");
  const env = {
    ...HUGE_PAGES,
    ...process.env,
    ...(!mayUseRegistry && { NODE_EXTRA_CA_CERTS: undefined }),
  };
  runTool("vitest", ["run", ...args], { env });
}

export function hasBuildTools() {
  return existsSync(join(ROOT, "node_modules", "esbuild"));
}

/** Installs what the lock file says, even from within a global install of this package. */
export function install() {
  console.error("Installing dependencies...");
  const local = ["--global=false", "--prefix", ".", "--include=dev", "--dry-run=false"];
  const quickly = ["--ignore-scripts", "--no-audit"];
  run("npm", ["ci", ...local, ...quickly, "--loglevel=error"], { stdio: ["ignore", 2, 2] });
}

export function build(...flags) {
  run(process.execPath, [join(ROOT, "scripts", "build.mjs"), ...flags]);
}

/** Takes a fresh clone, or one that has moved on, to a built program. CI has done that already. */
export function setUp() {
  if (process.env.TEND_BUILT === ROOT) return;
  const changedAt = (path) => statSync(join(ROOT, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const isStale =
    changedAt("node_modules/.package-lock.json") + 1000 < changedAt("package-lock.json");
  if (!hasBuildTools() || isStale) install();
  build();
}
