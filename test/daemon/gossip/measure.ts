// Prints the simulator's figures in docs/gossip.md: npx tsx measure.ts NODES [SEEDS]
import { namesOf, Simulator } from "./simulator.ts";

const [size = 5, seeds = 1] = process.argv.slice(2).map(Number);
const QUIET_SECONDS = 5;

function measure(seed: number) {
  const simulator = new Simulator(seed);
  Object.assign(simulator.network, { loss: 0.05, delayMs: 10 });
  simulator.startFormed(namesOf(size));
  simulator.advance(2000);
  const traffic = simulator.meter();
  simulator.advance(QUIET_SECONDS * 1000);
  const { packets, bytes } = traffic;

  simulator.kill("node-0");
  const deathMs = simulator.until(() => simulator.allSee(["node-0"], "dead"), 60_000);
  const mistakes = simulator.sightings.filter(
    ({ name, health }) => health === "dead" && name !== "node-0",
  );
  return { deathMs, falseDeaths: mistakes.length, packets, bytes };
}

const runs = Array.from({ length: seeds }, (_, index) => measure(index + 1));
const deaths = runs.map(({ deathMs }) => deathMs).sort((a, b) => a - b);
const total = (field: keyof (typeof runs)[0]) => runs.reduce((sum, run) => sum + run[field], 0);
const nodeSeconds = seeds * size * QUIET_SECONDS;
console.log({
  size,
  medianDeathMs: deaths[Math.floor(seeds / 2)],
  worstDeathMs: deaths.at(-1),
  falseDeaths: total("falseDeaths"),
  packetsPerNodeSecond: total("packets") / nodeSeconds,
  bytesPerNodeSecond: total("bytes") / nodeSeconds,
});
