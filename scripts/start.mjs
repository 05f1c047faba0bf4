// The tour: three peers, an example applied twice and, on a terminal, a cluster to play with.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { ROOT, setUp, TEND } from "./project.mjs";

const FOLDER = join(ROOT, ".tend", "tour");
const HOSTS = join(FOLDER, "hosts");
const CONFIG = join(FOLDER, "config.yaml");
const DIR = ["--dir", relative(ROOT, FOLDER)];
const APPLY = ["apply", "-f", "examples/hello", "--var", `root=${HOSTS}`];

const interruption = new AbortController();

async function tend(args, { isShown = true } = {}) {
  if (isShown) {
    interruption.signal.throwIfAborted();
    console.log(`\n$ tend ${args.join(" ")}`);
  }
  const child = spawn(process.execPath, [TEND, ...args], {
    cwd: ROOT,
    env: { ...process.env, TEND_CONFIG: CONFIG },
    stdio: ["ignore", isShown ? "inherit" : "ignore", "inherit"],
    // Cleaning up must outlive a second Ctrl-C.
    detached: !isShown,
  });
  const [status] = await once(child, "exit");
  if (status !== 0) throw new Error(`"tend ${args[0]}" failed.`);
}

async function removeCluster() {
  await tend(["dev", "down", ...DIR], { isShown: false });
  rmSync(FOLDER, { recursive: true, force: true });
}

async function tour() {
  await tend(["dev", "up", ...DIR]);
  await tend(["get", "nodes"]);
  await tend(APPLY);
  for (const node of readdirSync(HOSTS).sort()) {
    const file = join(HOSTS, node, "site.conf");
    console.log(`\n$ cat ${relative(ROOT, file)}\n${readFileSync(file, "utf8").trimEnd()}`);
  }
  await tend(APPLY);
}

async function stayUp() {
  console.log(`
The cluster is still up. In another terminal, in this folder:

  export TEND_CONFIG=${CONFIG}
  npx tend status
  npx tend plan ${APPLY.slice(1).join(" ")} --var port=9090
  npx tend label node n2 tier=canary    # n2 gets another Variable, and converges by itself
  npx tend get runs
  npx tend dev kill n1 ${DIR.join(" ")}    # the other two carry on

Press Ctrl-C to stop it and remove it.`);
  const keepAlive = setInterval(() => undefined, 3_600_000);
  if (!interruption.signal.aborted) await once(interruption.signal, "abort");
  clearInterval(keepAlive);
}

setUp();
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"])
  process.on(signal, () => interruption.abort());
// A closed pipe or terminal must not cut the clean-up short.
process.stdout.on("error", () => interruption.abort());
try {
  await removeCluster();
  await tour();
  if (process.stdin.isTTY && process.stdout.isTTY) await stayUp();
} catch (error) {
  if (!interruption.signal.aborted) console.error(error.message);
  process.exitCode = 1;
} finally {
  await removeCluster();
}
console.log("\nThe cluster is stopped and removed.");
