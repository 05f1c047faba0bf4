import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { readIfAny, useCluster } from "../support/cluster.ts";
import { book, diary, runsOf, statusesOf } from "../support/fleet.ts";
import { manifest } from "../support/manifests.ts";

const NODES = ["n1", "n2", "n3"];
const PATIENTLY = { timeout: 45_000 };
const cluster = useCluster();
const { start, follow, apply, at, command, status } = runsOf(cluster);

const givingUpAfter = (unreachableAfter: string) =>
  cluster.apply(manifest("Config", "default", { runs: { unreachableAfter } }));

async function follower() {
  const leader = await cluster.leader();
  return NODES.findLast((node) => node !== leader)!;
}

test("a run keeps its pins and goes on when every control peer is killed and restarted", async () => {
  const log = diary();
  const word = (value: string) => manifest("Variable", "word", { values: { word: value } });
  const steps = [
    { shell: `${log.note("first")}; echo $$`, register: "first", notify: "restart" },
    { shell: { run: `${log.note("held")}; ${log.latch("go")}`, readOnly: true } },
    { shell: `${log.note("{{ word }}")}; test {{ first.stdout | int }} -gt 1` },
  ];
  const handlers = [{ name: "restart", shell: log.note("restart") }];
  await start(
    word("pinned"),
    book("pins", { mode: "manual", rollout: { batches: 1 }, steps, handlers }),
  );
  const { name } = await command("run", "pins", "--no-wait");
  await expect.poll(() => log.who("held")).toEqual(["n1"]);
  await start(word("later"));

  await Promise.all(NODES.map((node) => cluster.dev("kill", node)));
  log.open("go");
  await cluster.dev("up");
  expect(statusesOf(await follow(name))).toBe("succeeded succeeded succeeded");
  expect(["first", "pinned", "restart"].map(log.who)).toEqual([NODES, NODES, NODES]);
});

test("a command that outlives its killed daemon is ended before the node gives up its turn", async () => {
  const log = diary();
  const victim = await follower();
  // The daemon dies as early as can be: it may not yet have learnt the command's pid.
  const kill = `kill -KILL ${cluster.pid(victim)}`;
  const steps = [{ shell: `${kill}; echo $$ > ${log.folder}/pid; ${log.latch("never")}` }];
  const [name = ""] = await start(book("straggler", { target: { nodes: [victim] }, steps }));
  await expect.poll(() => readIfAny(`${log.folder}/pid`)).toMatch(/\d\n/);
  const isRunning = () => {
    const command = `/proc/${readIfAny(`${log.folder}/pid`)?.trim()}/cmdline`;
    return existsSync(command) && readIfAny(command) !== "";
  };
  await cluster.dev("start", victim);
  expect((await follow(name)).nodes[victim]).toMatchObject({ status: "failed", unknown: 1 });
  expect(isRunning()).toBe(false);
});

test("a node that vanishes keeps its turn, fails those that wait, and finishes when it returns", async () => {
  await givingUpAfter("3s");
  const log = diary();
  const victim = await follower();
  const isVictim = `node.name == '${victim}'`;
  const steps = [
    { shell: { run: log.latch("entered"), readOnly: true }, when: `not (${isVictim})` },
    { shell: `${log.note("in")}; ${log.latch("go")}`, serial: 1, notify: "restart" },
  ];
  const handlers = [{ name: "restart", shell: log.note("restart") }];
  const [name = ""] = await start(book("vanishing", { steps, handlers }));
  await expect.poll(() => log.who("in")).toEqual([victim]);
  log.open("entered");
  await at(name, /waiting for its turn/);
  await cluster.dev("freeze", victim);
  log.open("go");

  const { nodes } = await follow(name);
  expect(nodes[victim]?.status).toBe("unreachable");
  const other = NODES.find((node) => node !== victim)!;
  expect(nodes[other]?.problem?.message).toContain(`${victim} may still be in`);
  await cluster.dev("thaw", victim);
  await expect
    .poll(() => status("run", name), PATIENTLY)
    .toMatchObject({
      phase: "failed",
      nodes: { succeeded: 1, failed: 2, unreachable: 0 },
    });
  expect(log.lines()).toEqual([`${victim} in`, `${victim} restart`]);
});

test("a node that is offline halts a strict rollout, fails a barrier, and catches up otherwise", async () => {
  await givingUpAfter("2s");
  const log = diary();
  const victim = await follower();
  await cluster.dev("kill", victim);
  const rollout = (maxFailures: number) => ({ order: [{ nodes: [victim] }], maxFailures });

  const strict = await apply(
    book("strict", { rollout: rollout(0), steps: [{ shell: log.note("strict") }] }),
  );
  expect(statusesOf(strict).split(" ").sort()).toEqual(["unreachable", "untouched", "untouched"]);
  const together = await apply(book("together", { steps: [{ log: "x", barrier: true }] }));
  expect(statusesOf(together).split(" ").sort()).toEqual(["failed", "failed", "unreachable"]);
  await cluster.api.delete([{ kind: "TaskBook", name: "together" }]);
  await apply(book("lenient", { rollout: rollout(1), steps: [{ shell: log.note("lenient") }] }));

  await cluster.dev("start", victim);
  await expect.poll(() => log.who("lenient").sort(), PATIENTLY).toEqual(NODES);
  await cluster.settle();
  expect(log.who("strict")).toEqual([]);
});

test("a canary that goes down under a bad revision is reverted when it returns", async () => {
  await givingUpAfter("2s");
  const log = diary();
  const victim = await follower();
  const path = `${log.folder}/conf`;
  const verify = [{ shell: `${log.note("verify")}; ${log.latch("go")}` }];
  const spec = { target: { nodes: [victim] }, rollout: { verify, onFailure: "revert" } };
  const [name = ""] = await start(
    book("down", { ...spec, steps: [{ file: { path, content: "bad" } }] }),
  );
  await expect.poll(() => log.who("verify")).toEqual([victim]);
  await cluster.dev("kill", victim);
  log.open("go");
  expect(statusesOf(await follow(name))).toBe("unreachable");
  await cluster.dev("start", victim);
  await expect.poll(() => existsSync(path), PATIENTLY).toBe(false);
});
