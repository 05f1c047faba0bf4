import { lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync, rmSync } from "node:fs";
import { join } from "node:path";
import { digestOf } from "../../apis/digest.ts";

const WARM_UPS = 2;

/** One tool, set up for one size of the workload. */
export interface Contender {
  name: string;
  /** Holds a folder for each host. */
  base: string;
  converge(): Promise<unknown>;
}

export function median(numbers: number[]) {
  return numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)]!;
}

/** Contenders take turns within each round, so that a slow spell of the machine hits them alike. */
export async function race(contenders: Contender[], hosts: string[], rounds: number) {
  const times = contenders.map(({ name }) => ({
    name,
    first: [] as number[],
    noOp: [] as number[],
  }));
  const timed = async ({ converge }: Contender) => {
    const start = performance.now();
    await converge();
    return (performance.now() - start) / 1000;
  };

  for (let round = -WARM_UPS; round < rounds; round++) {
    const trees = new Set<string>();
    for (const [index, contender] of contenders.entries()) {
      rmSync(contender.base, { recursive: true, force: true });
      for (const host of hosts) mkdirSync(join(contender.base, host), { recursive: true });
      const first = await timed(contender);
      const made = treeOf(contender.base, true);
      const noOp = await timed(contender);

      if (treeOf(contender.base, true) !== made)
        throw new Error(`${contender.name} changed something twice`);
      trees.add(treeOf(contender.base, false));
      if (trees.size > 1)
        throw new Error(`${contender.name} left another tree than ${contenders[0]!.name}`);
      if (round < 0) continue;
      times[index]!.first.push(first);
      times[index]!.noOp.push(noOp);
    }
  }
  return times.map(({ name, first, noOp }) => ({ name, first: median(first), noOp: median(noOp) }));
}

function treeOf(base: string, withTimes: boolean) {
  const paths = readdirSync(base, { recursive: true, encoding: "utf8" }).sort();
  const entries = paths.map((path) => {
    const full = join(base, path);
    const stats = lstatSync(full);
    const target = stats.isSymbolicLink() ? readlinkSync(full).replace(base, "") : "";
    const content = stats.isFile() ? readFileSync(full, "utf8") : target;
    return [path, stats.mode, content, withTimes && stats.isFile() ? stats.mtimeMs : 0];
  });
  return digestOf(JSON.stringify(entries));
}
