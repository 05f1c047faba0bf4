import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import type { RunReport } from "../../apis/report.ts";
import { readIfAny, type TestCluster } from "./cluster.ts";
import { documents, manifest } from "./manifests.ts";
import { temporaryFolder } from "./temporary.ts";

/** A file to which the commands of all nodes append, so that their order can be read afterwards. */
export function diary() {
  const folder = temporaryFolder();
  const path = join(folder, "diary");
  const lines = () => readIfAny(path)?.trim().split("\n") ?? [];
  return {
    folder,
    lines,
    /** Shell code that notes a word, with the node's name. */
    note: (word: string) => `echo {{ node.name }} ${word} >> ${path}`,
    /** The nodes that have noted it, in order. */
    who: (word: string) =>
      lines().flatMap((line) => (line.endsWith(` ${word}`) ? [line.split(" ")[0]] : [])),
    /** Shell code that waits, for a minute at most, until the test opens this latch or ends. */
    latch: (name: string) =>
      `for i in $(seq 3000); do test -e ${folder}/${name} -o ! -d ${folder} && break; sleep 0.02; done`,
    open: (name: string) => writeFileSync(join(folder, name), ""),
    has: (name: string) => existsSync(join(folder, name)),
    /** The most of these nodes that were ever between the two words at once. */
    mostBetween(first: string, last: string, among?: string[]) {
      const inside = new Set<string>();
      let most = 0;
      for (const [node = "", word] of lines().map((line) => line.split(" "))) {
        if (among && !among.includes(node)) continue;
        if (word === first) inside.add(node);
        if (word === last) inside.delete(node);
        most = Math.max(most, inside.size);
      }
      return most;
    },
  };
}

export function book(name: string, spec: object) {
  return manifest("TaskBook", name, { target: { all: true }, ...spec });
}

export function group(name: string, nodes: string[], maxDisrupted: number) {
  return manifest("NodeGroup", name, { nodes, maxDisrupted });
}

export const ALL_WELL = "succeeded succeeded succeeded succeeded";

export function statusesOf({ nodes }: RunReport) {
  return Object.values(nodes)
    .map(({ status }) => status)
    .join(" ");
}

/** Runs, whether they succeed or not. */
export function runsOf(cluster: TestCluster) {
  const follow = (name: string) => cluster.api.follow({ namespace: "default", name });
  const start = async (...manifests: string[]): Promise<string[]> => {
    const { runs } = await cluster.apply(documents(...manifests), "--no-wait");
    return runs.map(({ name }: RunReport) => name);
  };
  const status = async (kind: string, name: string) =>
    (await cluster.json(["get", kind, name])).status;
  return {
    follow,
    start,
    status,
    async apply(...manifests: string[]) {
      const [name = ""] = await start(...manifests);
      return follow(name);
    },
    async command(verb: string, ...args: string[]): Promise<RunReport> {
      return JSON.parse((await cluster.tend([verb, "-o", "json", ...args])).stdout).runs[0];
    },
    /** Resolves once a node of the run says that it is at, or waiting for, something like this. */
    async at(name: string, step: RegExp) {
      let seen = "";
      const following = cluster.api.follow({ namespace: "default", name }, ({ currentStep }) => {
        if (step.test(currentStep)) seen = currentStep;
      });
      following.catch(() => undefined);
      await expect.poll(() => seen).toMatch(step);
      return seen;
    },
    async clear() {
      for (const kind of ["TaskBook", "NodeGroup", "Variable"]) {
        const { items } = await cluster.api.list({ kind });
        const references = items.map(({ metadata: { name } }) => ({ kind, name }));
        if (references.length > 0) await cluster.api.delete(references);
      }
    },
    readiness: async (name: string) => (await status("taskbook", name)).conditions[0].reason,
  };
}
