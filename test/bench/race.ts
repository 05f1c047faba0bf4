// Tools converge the same hosts in turn, twice each, and must all leave the same tree.
import { lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { digestOf } from "../../apis/digest.ts";
import { median, timed, WARM_UPS } from "./measure.ts";
import type { Workload } from "./workload.ts";

export interface Course {
  workload: Workload;
  hosts: string[];
  folder: string;
}

export interface Heat {
  first(): Promise<unknown>;
  again(): Promise<unknown>;
  end?(): Promise<unknown>;
}

export interface Contender {
  name: string;
  /** It takes minutes, and so runs in only one round. */
  isSlow?: boolean;
  /** Writes its input to `own`, for hosts that it has never seen: an empty folder each in `base`. */
  prepare(own: string, base: string): Heat;
}

/** They take turns within each round, so that a slow spell of the machine hits them alike. */
export async function race(contenders: Contender[], course: Course, rounds: number) {
  const times = contenders.map(() => ({ first: [] as number[], noOp: [] as number[] }));
  const trees = new Set<string>();
  for (let round = -WARM_UPS; round < rounds; round++) {
    for (const [index, contender] of contenders.entries()) {
      if (contender.isSlow && round !== rounds - 1) continue;
      const own = join(course.folder, `heat-${round + WARM_UPS}-${index}`);
      const { first, noOp, tree } = await runHeat(contender, own, course.hosts);
      if (trees.add(tree).size > 1)
        throw new Error(`${contender.name} left another tree than ${contenders[0]!.name}`);
      if (round < 0) continue;
      times[index]!.first.push(first);
      times[index]!.noOp.push(noOp);
    }
  }
  return times.map(({ first, noOp }, index) => ({
    name: contenders[index]!.name,
    first: median(first),
    noOp: median(noOp),
  }));
}

async function runHeat(contender: Contender, own: string, hosts: string[]) {
  const base = join(own, "hosts");
  for (const host of hosts) mkdirSync(join(base, host), { recursive: true });
  const heat = contender.prepare(join(own, "input"), base);
  const first = await timed(heat.first);
  const made = treeOf(base, true);
  const noOp = await timed(heat.again);
  if (treeOf(base, true) !== made) throw new Error(`${contender.name} changed something twice`);
  await heat.end?.();
  return { first, noOp, tree: treeOf(base, false) };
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
