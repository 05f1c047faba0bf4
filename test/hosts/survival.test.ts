// A rolling run over five hosts is held at each of its points in turn, while the leader or the node
// at work loses its power, is frozen or is cut off. A rival run competes for the same budget.
import { appendFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import type { RunReport } from "../../apis/report.ts";
import { readIfAny } from "../support/cluster.ts";
import { effort } from "../support/effort.ts";
import { book, runsOf } from "../support/fleet.ts";
import { manifest, object } from "../support/manifests.ts";
import { useIsolatedCluster } from "./support/cluster.ts";

const NODES = ["n1", "n2", "n3", "n4", "n5"];
const BUDGET = 2;
const PATIENTLY = { timeout: 60_000 };

const FAULTS = ["kill", "freeze", "cut"].flatMap((fault) =>
  ["leader", "worker"].map((whom) => ({ fault, whom })),
);
const RECOVERY: Record<string, string> = { kill: "start", freeze: "thaw", cut: "heal" };
/** Where a node is held, and whether the one at work is that node or the other of its batch. */
const POINTS = [
  { point: "a query", hold: "query", isMate: false },
  { point: "a serial command", hold: "work", isMate: false },
  { point: "the wait for its turn", hold: "work", isMate: true },
  { point: "a once step", hold: "once", isMate: false },
  { point: "the barrier", hold: "late", isMate: true },
  { point: "a handler", hold: "restart", isMate: false },
  { point: "verify", hold: "verify", isMate: false },
];
const TRIALS = effort(
  [1, 2, 4, 5].map((index) => ({ ...POINTS[index]!, ...FAULTS[index]! })),
  POINTS.flatMap((point) => FAULTS.map((fault) => ({ ...point, ...fault }))),
);

const cluster = useIsolatedCluster("--nodes", "5");
const { start, follow } = runsOf(cluster);

beforeAll(() =>
  cluster.apply(manifest("NodeGroup", "all", { nodes: NODES, maxDisrupted: BUDGET })),
);

/** Each host notes what it does in its data folder, which outlasts a power cut, by the one clock. */
function diaries(trial: string) {
  const inside = `/var/lib/tend/node/${trial}`;
  const pathOf = (node: string, name = "") => join(cluster.home(node).folder, trial, name);
  for (const node of NODES) mkdirSync(pathOf(node));
  const note = (word: string) => `echo $(date +%s%6N) ${word} >> ${inside}/diary`;
  const entries = () =>
    NODES.flatMap((node) =>
      (readIfAny(pathOf(node, "diary"))?.trim().split("\n") ?? []).map((line) => {
        const [time, word = ""] = line.split(" ");
        return { time: Number(time), node, word };
      }),
    ).sort((a, b) => a.time - b.time);
  return {
    inside,
    pathOf,
    note,
    entries,
    who: (word: string) => entries().flatMap((it) => (it.word === word ? [it.node] : [])),
    holding: (word: string) =>
      `${note(word)}; for i in $(seq 2400); do test -e ${inside}/hold-${word} || break; sleep 0.05; done`,
    /** The most nodes that were ever in any of these spans at once. */
    mostIn(...spans: [first: string, last: string][]) {
      const open = spans.map(() => new Set<string>());
      let most = 0;
      for (const { node, word } of entries()) {
        for (const [index, [first, last]] of spans.entries()) {
          if (word === first) open[index]?.add(node);
          if (word === last) open[index]?.delete(node);
        }
        most = Math.max(most, new Set(open.flatMap((nodes) => [...nodes])).size);
      }
      return most;
    },
  };
}

function taskBooks(name: string, { inside, note, holding }: ReturnType<typeof diaries>) {
  const rolling = book(name, {
    rollout: {
      order: [{ nodes: ["n4"] }, { nodes: ["n3", "n5"] }],
      verify: [{ shell: holding("verify") }],
      verifyTimeout: "3m",
    },
    steps: [
      { name: "begin", shell: `${note("begin")}; echo {{ node.name }}`, register: "begun" },
      { file: { path: `${inside}/conf`, content: "new" }, notify: "restart" },
      { shell: { run: holding("query"), readOnly: true } },
      { name: "work", shell: `${holding("work")}; ${note("worked")}`, serial: 1 },
      {
        name: "once",
        shell: `${holding("once")}; echo token`,
        once: true,
        register: "shared",
        when: "node.name != 'n4'",
      },
      { name: "late", shell: holding("late"), when: "node.name == 'n3'", barrier: true },
      {
        file: {
          path: `${inside}/result`,
          content: "{{ begun.stdout | trim }} {{ shared.stdout | default('token') | trim }}",
        },
      },
    ],
    handlers: [{ name: "restart", shell: `${holding("restart")}; ${note("restarted")}` }],
  });
  const rival = book(`${name}-rival`, {
    steps: [{ name: "rival", shell: `${note("rival")}; sleep 0.1; ${note("rivalled")}` }],
  });
  return { rolling, rival };
}

/** Does as an operator would, and returns the steps that a report has called unknown. */
async function retryUntilDone(name: string, isTrue: (run: RunReport) => void) {
  const unknown: string[] = [];
  for (let run = await follow(name), tries = 1; ; tries++) {
    isTrue(run);
    if (run.status === "succeeded") return unknown;
    const doubts = Object.entries(run.nodes).flatMap(([node, { steps }]) =>
      steps.flatMap((step) => (step.status === "unknown" ? [`${node} ${step.name}`] : [])),
    );
    // Nothing but a command that was in flight at a power cut may stop a run.
    expect(doubts, JSON.stringify(run)).toHaveLength(1);
    expect(tries).toBe(1);
    unknown.push(...doubts);
    const retry = `${name}-retry`;
    await cluster.api.create(object("Run", retry, { taskBook: run.taskBook, retries: name }));
    run = await follow(retry);
  }
}

test.each(TRIALS)("$fault the $whom in $point", async ({ fault, whom, hold, isMate }) => {
  const name = `trial-${Date.now()}`;
  const log = diaries(name);
  const batch = ["n3", "n5"];
  const { rolling, rival } = taskBooks(name, log);
  for (const node of batch) writeFileSync(log.pathOf(node, `hold-${hold}`), "");

  const [run = ""] = await start(rolling);
  const heldNode = () => log.who(hold).find((node) => batch.includes(node));
  await expect.poll(heldNode, PATIENTLY).toBeDefined();
  const worker = isMate ? batch.find((node) => node !== heldNode())! : heldNode()!;
  const [rivalRun = ""] = await start(rival);
  const victim = whom === "leader" ? await cluster.leader() : worker;
  const witness = NODES.find((node) => node !== victim)!;
  const client = cluster.client([cluster.endpoint(witness)]);

  await cluster.dev(fault, victim);
  if (fault === "kill") {
    // The power cut has ended its command.
    const wasWorking = log.who("work").includes(victim) && !log.who("worked").includes(victim);
    if (wasWorking) appendFileSync(log.pathOf(victim, "diary"), `${Date.now() * 1000} worked\n`);
  }
  for (const node of batch) rmSync(log.pathOf(node, `hold-${hold}`));
  // Only a leader writes that, so a leader that is frozen has been replaced by now.
  await expect.poll(() => cluster.health(victim, client), PATIENTLY).toBe("dead");
  await cluster.dev(RECOVERY[fault]!, victim);

  const isTrue = (first: string, last: string) => (report: RunReport) => {
    for (const [node, { status }] of Object.entries(report.nodes)) {
      if (status === "succeeded") expect(log.who(last)).toContain(node);
      else if (status === "untouched") expect(log.who(first)).not.toContain(node);
      else expect(status).toBe("failed");
    }
  };
  const unknown = await Promise.all([
    retryUntilDone(run, isTrue("begin", "restarted")),
    retryUntilDone(rivalRun, isTrue("rival", "rivalled")),
  ]).then((both) => both.flat());
  if (fault !== "kill") expect(unknown).toEqual([]);

  // A command has run again only where it was reported unknown, and the operator retried.
  const commands = { begin: 5, work: 5, once: 1, late: 1, restart: 5, rival: 5 };
  for (const [word, count] of Object.entries(commands)) {
    const repeats = unknown.filter((it) => it.endsWith(` ${word}`)).length;
    expect(log.who(word).length, word).toBeLessThanOrEqual(count + repeats);
    expect(new Set(log.who(word)).size, word).toBeGreaterThanOrEqual(count);
  }
  expect(log.who("restarted").sort()).toEqual(NODES);
  expect(NODES.map((node) => readIfAny(log.pathOf(node, "result")))).toEqual(
    NODES.map((node) => `${node} token`),
  );
  expect(log.mostIn(["work", "worked"])).toBe(1);
  expect(log.mostIn(["begin", "restarted"], ["rival", "rivalled"])).toBe(BUDGET);
  await cluster.api.delete([name, `${name}-rival`].map((it) => ({ kind: "TaskBook", name: it })));
});
