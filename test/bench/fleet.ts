// What a run costs on a cluster: its start-up beside ssh, a barrier, and its writes to the store.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { generatedName, referenceTo } from "../../apis/object.ts";
import type { Client } from "../../client/client.ts";
import { ok, tend } from "../support/cli.ts";
import { object } from "../support/manifests.ts";
import { withCluster } from "./cluster.ts";
import { median } from "./measure.ts";
import { startSshd, type Sshd } from "./sshd.ts";

const NODES = 10;
const WARM_UPS = 2;
const ROUNDS = { exec: 9, barrier: 5 };
const BARRIERS = 50;
const SIZES = { nodes: [1, 3, NODES], steps: [1, 10, 100] };

/** Milliseconds. They take turns, so that a slow spell of the machine hits them alike. */
async function timeInTurns(rounds: number, ...contenders: (() => Promise<unknown>)[]) {
  const times = contenders.map(() => [] as number[]);
  for (let round = 0; round < WARM_UPS + rounds; round++) {
    for (const [index, contender] of contenders.entries()) {
      const start = performance.now();
      await contender();
      times[index]!.push(performance.now() - start);
    }
  }
  return times.map((all) => ({ first: all[0]!, usual: median(all.slice(WARM_UPS)) }));
}

/** Stores a manual TaskBook, and returns what runs it. */
async function prepare(client: Client, target: object, steps: object[]) {
  const taskBook = generatedName("bench");
  await client.create(object("TaskBook", taskBook, { mode: "manual", target, steps }));
  return async () => {
    const run = await client.create(object("Run", generatedName("run"), { taskBook }));
    const report = await client.follow(referenceTo(run));
    if (report.status !== "succeeded") throw new Error(JSON.stringify(report));
  };
}

export function measureExec(sshd: Sshd) {
  return withCluster(NODES, async ({ folder, config }) => {
    const exec = (...words: string[]) =>
      ok(tend(["exec", "--all", "--", ...words], { env: { TEND_CONFIG: config } }));
    const addresses = Array.from({ length: NODES }, (_, index) => `127.0.0.${11 + index}`);
    const ssh = await startSshd(sshd, join(folder, "ssh"), addresses);
    try {
      console.log(
        `\n| On ${NODES} nodes | \`tend exec\` | ssh, all at once | Ratio | First \`exec\` |`,
      );
      console.log("| --- | --- | --- | --- | --- |");
      // One prints nothing, and one does.
      for (const command of ["true", "uname"]) {
        const [own, peer] = await timeInTurns(
          ROUNDS.exec,
          () => exec(command),
          () => ssh.runOnAll(command),
        );
        const [usual, theirs, first] = [own!.usual, peer!.usual, own!.first].map(
          (it) => `${it.toFixed(0)} ms`,
        );
        const ratio = (own!.usual / peer!.usual).toFixed(2);
        console.log(`| \`${command}\` | ${usual} | ${theirs} | ${ratio} | ${first} |`);
      }
      const { stdout } = await exec("echo", "here");
      if (!stdout.includes(`(${NODES} nodes) succeeded\nhere\n`)) throw new Error(stdout);
    } finally {
      await ssh.stop();
    }
  });
}

/** The same steps with and without `barrier`, so that all else cancels out. */
export function measureBarrier() {
  return withCluster(3, async ({ client }) => {
    const stepsWith = (barrier: boolean) =>
      Array.from({ length: BARRIERS }, () => ({ stat: { path: "/" }, barrier }));
    const [free, held] = await timeInTurns(
      ROUNDS.barrier,
      await prepare(client, { all: true }, stepsWith(false)),
      await prepare(client, { all: true }, stepsWith(true)),
    );
    const cells = [free!.usual, held!.usual, (held!.usual - free!.usual) / BARRIERS];
    console.log(`\n| ${BARRIERS} steps on 3 nodes | With a barrier at each | One barrier |`);
    console.log("| --- | --- | --- |");
    console.log(`| ${cells.map((it) => `${it.toFixed(1)} ms`).join(" | ")} |`);
  });
}

/** Every step changes a file of its node's own, so no two reports are alike. */
export function measureWrites() {
  return withCluster(NODES, async ({ folder, client }) => {
    // Each transaction, of whatever kind, takes one revision of the store.
    const revision = async () =>
      Number(/\d+$/.exec((await client.list({ kind: "Namespace" })).resourceVersion));
    const writesOf = async (nodeCount: number, stepCount: number) => {
      const root = join(folder, `${nodeCount}-by-${stepCount}`);
      mkdirSync(root);
      const nodes = Array.from({ length: nodeCount }, (_, index) => `n${index + 1}`);
      const steps = Array.from({ length: stepCount }, (_, index) => ({
        file: { path: `${root}/{{ node.name }}-${index}`, content: "" },
      }));
      const run = await prepare(client, { nodes }, steps);
      const before = await revision();
      await run();
      return (await revision()) - before;
    };

    console.log(`\n| Store writes, by steps | ${SIZES.steps.join(" | ")} |`);
    console.log(`| --- |${" --- |".repeat(SIZES.steps.length)}`);
    for (const nodes of SIZES.nodes) {
      const cells: number[] = [];
      for (const steps of SIZES.steps) cells.push(await writesOf(nodes, steps));
      console.log(`| ${nodes} of ${NODES} nodes | ${cells.join(" | ")} |`);
    }
  });
}
