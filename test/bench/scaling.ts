// How time and memory grow from a TaskBook of 1,000 steps to one of 10,000.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { launch, ok, ROOT, TEND } from "../support/cli.ts";
import { makeFolder, removeFolder, writeFiles } from "../support/temporary.ts";
import { median } from "./measure.ts";
import { forTend, workloadOf } from "./workload.ts";

const [SMALL, LARGE] = [1000, 10_000];
const ROUNDS = 3;

/** Loaded before each program. The kernel's peak covers all of its threads. */
const NOTE_PEAK = `process.on("exit", () => {
  require("node:fs").writeFileSync(process.env.PEAK_FILE, String(process.resourceUsage().maxRSS));
});`;

const READ = `
const { loadManifests } = await import("${pathToFileURL(join(ROOT, "dist/client.js"))}");
const { objects, problems } = await loadManifests([process.argv[1]]);
if (objects.length !== 1 || problems.length > 0) throw new Error("the TaskBook was not read");`;

const TASKS = {
  Reading: (site: string) => ["--input-type=module", "--eval", READ, site],
  "`tend check`": (site: string) => [TEND, "check", site],
  "`tend plan --local`": (site: string) => [
    ...[TEND, "plan", "--local", "-f", site],
    ...["--state-dir", `${site}-state`],
  ],
};

async function measure(folder: string, args: string[]) {
  const env = { PEAK_FILE: join(folder, "peak"), NODE_EXTRA_CA_CERTS: undefined };
  const [seconds, mebibytes]: number[][] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    const words = ["--require", join(folder, "peak.cjs"), ...args];
    const { elapsedMs } = await ok(launch(process.execPath, words, { env }).ended);
    seconds.push(elapsedMs / 1000);
    mebibytes.push(Number(readFileSync(env.PEAK_FILE, "utf8")) / 1024);
  }
  return { seconds: median(seconds), mebibytes: median(mebibytes) };
}

/** Prints a Markdown table. Growth in step with the size is a ratio of 10 at most. */
export async function measureScaling() {
  const folder = makeFolder();
  const siteOf = (steps: number) => join(folder, `site-${steps}`);
  try {
    writeFiles(folder, { "peak.cjs": NOTE_PEAK });
    for (const steps of [SMALL, LARGE]) {
      writeFiles(siteOf(steps), forTend(workloadOf(steps), "workload", join(folder, "hosts")));
    }
    console.log("\n| Whole process | 1,000 steps | 10,000 steps | Ratio of time, of memory |");
    console.log("| --- | --- | --- | --- |");
    for (const [name, argsFor] of Object.entries(TASKS)) {
      const small = await measure(folder, argsFor(siteOf(SMALL)));
      const large = await measure(folder, argsFor(siteOf(LARGE)));
      const cells = [small, large].map(
        ({ seconds, mebibytes }) => `${seconds.toFixed(2)} s, ${mebibytes.toFixed(0)} MiB`,
      );
      const ratios = [large.seconds / small.seconds, large.mebibytes / small.mebibytes];
      console.log(
        `| ${name} | ${cells.join(" | ")} | ${ratios.map((it) => it.toFixed(1)).join(", ")} |`,
      );
    }
  } finally {
    removeFolder(folder);
  }
}
