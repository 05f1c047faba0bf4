// How long a hand edit stands, with 1,000 files managed.
import { mkdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { launch, ok, tend } from "../support/cli.ts";
import { makeFolder, removeFolder, writeFiles } from "../support/temporary.ts";
import type { Cfengine } from "./cfengine.ts";
import { median } from "./measure.ts";
import { forCfengine, forTend, workloadOf } from "./workload.ts";

const FILES = 1000;
const EDITS = { tend: 101, cfengine: 7 };
const PATIENCE_MS = 30_000;
/** So that each edit finds the node at rest. */
const BETWEEN_EDITS_MS = 50;

/** Every other edit is made as editors do, by renaming a new file over the old. */
async function timeEdits(paths: string[], prompt?: () => Promise<unknown>) {
  const times: number[] = [];
  for (const [index, path] of paths.entries()) {
    const right = readFileSync(path, "utf8");
    const start = performance.now();
    writeFileSync(index % 2 === 0 ? path : `${path}~`, "tampered\n");
    if (index % 2 === 1) renameSync(`${path}~`, path);
    await prompt?.();
    while (readFileSync(path, "utf8") !== right) {
      if (performance.now() - start > PATIENCE_MS) throw new Error(`${path} was not repaired`);
      await delay(1);
    }
    times.push(performance.now() - start);
    await delay(BETWEEN_EDITS_MS);
  }
  return `${median(times).toFixed(0)} ms | ${Math.max(...times).toFixed(0)} ms`;
}

export async function measureRepair(cfengine: Cfengine) {
  const whole = workloadOf(FILES * 2);
  const workload = {
    ...whole,
    files: whole.files.slice(0, FILES),
    lines: [],
    links: [],
    stamps: [],
  };
  const folder = makeFolder();
  const at = (...parts: string[]) => join(folder, ...parts);
  const pathsIn = (base: string, count: number) =>
    workload.files
      .filter((_, index) => index % 9 === 0)
      .slice(0, count)
      .map(({ path }) => at(base, "n1", path));
  writeFiles(at("tend"), forTend(workload, "workload", at("by-tend")));
  writeFiles(at("cfengine"), forCfengine(workload, at("by-cfengine")));
  for (const host of ["n1", "n2", "n3"]) mkdirSync(at("by-tend", host), { recursive: true });
  mkdirSync(at("by-cfengine", "n1"), { recursive: true });
  mkdirSync(at("work"), { mode: 0o700 });
  symlinkSync(cfengine.programs, at("work", "bin"));
  const env = { ...cfengine.env, HOST_NAME: "n1", CFENGINE_TEST_OVERRIDE_WORKDIR: at("work") };
  const agent = join(cfengine.programs, "cf-agent");
  const pass = () => ok(launch(agent, ["-K", "-f", at("cfengine", "promises.cf")], { env }).ended);

  console.log("\n| Repair of 1 file in 1,000 | Median | Slowest |\n| --- | --- | --- |");
  try {
    await ok(tend(["dev", "up", "--dir", at("cluster")]));
    await ok(
      tend(["apply", "-f", at("tend")], { env: { TEND_CONFIG: at("cluster", "config.yaml") } }),
    );
    console.log(`| tend, unasked | ${await timeEdits(pathsIn("by-tend", EDITS.tend))} |`);
  } finally {
    await ok(tend(["dev", "down", "--dir", at("cluster")]));
  }
  await pass();
  const times = await timeEdits(pathsIn("by-cfengine", EDITS.cfengine), pass);
  console.log(`| CFEngine, started at once | ${times} |`);
  removeFolder(folder);
}
