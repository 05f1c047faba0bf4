// The gossip simulator with 5% loss, at growing sizes or at BENCH_NODES.
import { fork } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { namesOf, Simulator } from "../daemon/gossip/simulator.ts";
import { median } from "./measure.ts";

const SIZES = process.env.BENCH_NODES ? [Number(process.env.BENCH_NODES)] : [5, 100, 1000, 5000];
/** Each size is tried with as many seeds as make up so many nodes. */
const NODES_IN_ALL = 1000;
const QUIET_SECONDS = 10;
/** Each node has a table of all the others. */
const HEAP_MB = 8000;
const VICTIM = "node-0";
const THIS_FILE = fileURLToPath(import.meta.url);

export async function measureGossip() {
  const heads = ["Dead on all: median, worst", "False deaths", "False suspicions"];
  console.log(`\n| Nodes | Seeds | ${heads.join(" | ")} | Each node sends, a second |`);
  console.log("| --- | --- | --- | --- | --- | --- |");
  for (const size of SIZES) {
    const execArgv = [...process.execArgv, `--max-old-space-size=${HEAP_MB}`];
    const [status] = await once(fork(THIS_FILE, [`${size}`], { execArgv }), "exit");
    if (status !== 0) throw new Error(`the simulation of ${size} nodes failed`);
  }
}

function simulate(size: number, seed: number) {
  const simulator = new Simulator(seed);
  Object.assign(simulator.network, { loss: 0.05, delayMs: 10 });
  simulator.startFormed(namesOf(size));
  simulator.advance(2000);
  const traffic = simulator.meter();
  simulator.advance(QUIET_SECONDS * 1000);
  const { packets, bytes } = traffic;

  simulator.kill(VICTIM);
  const deathMs = simulator.until(() => simulator.allSee([VICTIM], "dead"), 60_000);
  const takenFor = (health: string) => {
    const mistakes = simulator.sightings.filter((it) => it.health === health && it.name !== VICTIM);
    return new Set(mistakes.map(({ name }) => name)).size;
  };
  return { deathMs, dead: takenFor("dead"), suspect: takenFor("suspect"), packets, bytes };
}

function printRow(size: number) {
  const seeds = Math.ceil(NODES_IN_ALL / size);
  const runs = Array.from({ length: seeds }, (_, index) => simulate(size, index + 1));
  const total = (field: keyof (typeof runs)[0]) => runs.reduce((sum, run) => sum + run[field], 0);
  const rate = (field: "packets" | "bytes") => total(field) / (seeds * size * QUIET_SECONDS);
  const deaths = runs.map(({ deathMs }) => deathMs / 1000);
  const times = [median(deaths), Math.max(...deaths)].map((it) => `${it.toFixed(1)} s`).join(", ");
  const traffic = `${rate("packets").toFixed(1)} packets, ${(rate("bytes") / 1000).toFixed(1)} kB`;
  console.log(`| ${[size, seeds, times, total("dead"), total("suspect"), traffic].join(" | ")} |`);
}

if (process.argv[1] === THIS_FILE) printRow(Number(process.argv[2]));
