// How the CLI's work on a cluster grows from 1,000 objects to 10,000.
import { join } from "node:path";
import { ok, tend } from "../support/cli.ts";
import { writeFiles } from "../support/temporary.ts";
import { withCluster } from "./cluster.ts";
import { median } from "./measure.ts";
import { pidOf, processorMs } from "./usage.ts";

const SIZES = [1000, 10_000];
const PEERS = ["n1", "n2", "n3"];
const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 3);
const OBJECTS_IN_A_FILE = 100;

/** Each command, and what it prints for every object. */
const TASKS = {
  apply: { args: (site: string) => ["apply", "-f", site], line: /created$/gm },
  "apply, unchanged": { args: (site: string) => ["apply", "-f", site], line: /unchanged$/gm },
  get: { args: () => ["get", "variables"], line: /^item-\d+/gm },
  delete: { args: (site: string) => ["delete", "-f", site], line: /deleted$/gm },
};

/** One in ten is a TaskBook that waits to be asked, and the others are Variables. */
function manifestOf(index: number) {
  const [kind, spec] =
    index % 10 === 0
      ? ["TaskBook", `mode: manual\n  steps:\n    - stat: {path: /srv/${index}}`]
      : ["Variable", `values:\n    port_${index}: ${index}`];
  return `apiVersion: v1alpha
kind: ${kind}
metadata: {name: item-${index}, labels: {team: t${index % 7}}}
spec:
  target: {all: true}
  ${spec}
`;
}

function writeSite(site: string, size: number) {
  for (let first = 0; first < size; first += OBJECTS_IN_A_FILE) {
    const manifests = Array.from({ length: OBJECTS_IN_A_FILE }, (_, at) => manifestOf(first + at));
    writeFiles(site, { [`${first}.yaml`]: manifests.join("---\n") });
  }
}

export function measureObjects() {
  return withCluster(PEERS.length, async ({ folder, config }) => {
    const env = { TEND_CONFIG: config };
    const peersMs = () => PEERS.reduce((sum, name) => sum + processorMs(pidOf(folder, name)), 0);
    const costs: { task: string; size: number; ms: number; peersMs: number }[] = [];
    for (const size of SIZES) writeSite(join(folder, `${size}`), size);

    for (let round = 0; round < ROUNDS; round++) {
      for (const size of SIZES) {
        for (const [task, { args, line }] of Object.entries(TASKS)) {
          const before = peersMs();
          const { stdout, elapsedMs } = await ok(tend(args(join(folder, `${size}`)), { env }));
          const count = stdout.match(line)?.length;
          const expected = task === "get" ? size * 0.9 : size;
          if (count !== expected)
            throw new Error(`${task}: ${count} of ${expected}\n${stdout.slice(-500)}`);
          costs.push({ task, size, ms: elapsedMs, peersMs: peersMs() - before });
        }
      }
    }

    console.log("\n| Time; processor time of the peers | 1,000 objects | 10,000 | Ratios |");
    console.log("| --- | --- | --- | --- |");
    for (const task of Object.keys(TASKS)) {
      const [small, large] = SIZES.map((size) => {
        const own = costs.filter((it) => it.task === task && it.size === size);
        return (["ms", "peersMs"] as const).map((key) => median(own.map((it) => it[key])) / 1000);
      });
      const cells = [small!, large!].map((both) =>
        both.map((it) => `${it.toFixed(2)} s`).join("; "),
      );
      const ratios = large!.map((it, index) => (it / small![index]!).toFixed(1)).join("; ");
      console.log(`| ${task} | ${cells.join(" | ")} | ${ratios} |`);
    }
  });
}
