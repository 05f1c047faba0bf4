import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cluster, type Simulator } from "./simulator.ts";

// Lines that begin with ">" or "#" are the script. `vitest --update` writes the rest anew.
const folder = join(import.meta.dirname, "transcripts");

const COMMANDS: Record<string, (simulator: Simulator, ...words: string[]) => void> = {
  advance: (simulator, time) => simulator.advance(parseFloat(time) * 1000),
  start: (simulator, name) => simulator.start(name),
  introduce: (simulator, name, _to, ...others) => simulator.introduce(name, others),
  forget: (simulator, name, _on, ...observers) =>
    observers.forEach((observer) => simulator.tell(observer, { kind: "forget", name })),
  kill: (simulator, ...names) => names.forEach((name) => simulator.kill(name)),
  leave: (simulator, name) => simulator.leave(name),
  freeze: (simulator, name) => simulator.freeze(name),
  thaw: (simulator, name) => simulator.thaw(name),
  isolate: (simulator, ...names) => simulator.partition(names),
  cut: (simulator, from, _to, ...others) => simulator.cut([from], others),
  heal: (simulator) => simulator.heal(),
  parts: (simulator, name, ...words) => {
    const parts = Object.fromEntries(words.map((word) => [word.slice(1), word[0] === "+"]));
    simulator.tell(name, { kind: "parts", parts });
  },
  tune: (simulator, interval, multiplier) => {
    const tuning = { probeIntervalMs: parseInt(interval), suspicionMultiplier: Number(multiplier) };
    for (const name of simulator.running) simulator.tell(name, { kind: "tune", tuning });
  },
};

/** What each node came to believe since the last call, timed from `sinceMs`. */
function report(simulator: Simulator, sinceMs: number) {
  const stories = new Map<string, string[]>();
  for (const { observer, name, health, parts, atMs } of simulator.sightings.splice(0)) {
    if (observer === name) continue;
    const words = Object.entries(parts).map(([part, isWell]) => (isWell ? "+" : "-") + part);
    const event = [health, ...words, `at ${(Math.max(0, atMs - sinceMs) / 1000).toFixed(1)}s`].join(
      " ",
    );
    const subject = `${observer} sees ${name}`;
    stories.set(subject, [...(stories.get(subject) ?? []), event]);
  }
  const lines = [...stories].map(([subject, events]) => `${subject}: ${events.join(", then ")}`);
  return lines.length > 0 ? lines.sort() : ["no change"];
}

function play(script: string[]) {
  let simulator = cluster(1, []);
  const output = script.flatMap((line) => {
    if (!line.startsWith(">")) return [line];
    const [command = "", ...words] = line.split(" ").slice(1);
    const startMs = simulator.nowMs;
    if (command === "cluster") simulator = cluster(1, words);
    else COMMANDS[command]!(simulator, ...words);
    return command === "advance" ? [line, ...report(simulator, startMs)] : [line];
  });
  return output.join("\n");
}

test.each(readdirSync(folder))("%s", async (name) => {
  const file = join(folder, name);
  const script = readFileSync(file, "utf8")
    .split("\n")
    .filter((line) => /^([>#]|$)/.test(line));
  await expect(play(script)).toMatchFileSnapshot(file);
});
