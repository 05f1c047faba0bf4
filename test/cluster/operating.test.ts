import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { toPlain } from "../../apis/values/plain.ts";
import { readIfAny, useCluster } from "../support/cluster.ts";
import { documents, manifest } from "../support/manifests.ts";
import { temporaryFolder } from "../support/temporary.ts";

const cluster = useCluster("--store", "embedded");

/** A command that runs until the test lets it end. */
function gate() {
  const path = join(temporaryFolder(), "open");
  return {
    wait: `until [ -e ${path} ]; do sleep 0.02; done`,
    open: () => writeFileSync(path, ""),
  };
}

async function start(name: string, spec: object): Promise<string> {
  const taskBook = manifest("TaskBook", name, { target: { all: true }, ...spec });
  return (await cluster.apply(taskBook, "--no-wait")).runs[0].name;
}

function linesOf(node: string, text: string) {
  return text.split("\n").filter((line) => line.startsWith(`${node} `));
}

test("logs shows output while a command runs, and the same again afterwards", async () => {
  const { wait, open } = gate();
  const steps = [
    { name: "talk", shell: `printf 'I am %s\\033[2J\\n' {{ node.name }}; ${wait}; echo late >&2` },
    { name: "never", command: "false", when: "false" },
  ];
  const run = await start("talk", { steps });

  const following = cluster.launch(["logs", run, "-f"]);
  await expect.poll(() => following.output.stdout.match(/I am/g)?.length).toBe(3);
  const soFar = await cluster.tend(["logs", run, "--nodes", "n2"]);
  expect(soFar.stdout).toBe("n2 > talk\nn2 | I am n2\\u001b[2J\n");
  const unread = cluster.launch(["logs", run, "-f"]);
  unread.child.stdout.destroy();
  expect(await unread.ended).toMatchObject({ status: 0, stderr: "" });
  open();

  const { status, stdout } = await following.ended;
  expect(status).toBe(0);
  expect(linesOf("n3", stdout).slice(0, 4)).toEqual([
    ...["n3 > talk", "n3 | I am n3\\u001b[2J", "n3 ! late", "n3 changed talk"],
  ]);
  const { items } = await cluster.json(["logs", run]);
  expect(items.filter(({ kind }: { kind: string }) => kind === "stdout")).toMatchObject(
    ["n1", "n2", "n3"].map((node) => ({ node, text: `I am ${node}\u001b[2J\n` })),
  );
  expect(items.at(-1)).toMatchObject({ node: "n3", step: "never", status: "skipped" });

  const stranger = await cluster.tend(["logs", run, "--nodes", "n9"]);
  expect(stranger).toMatchObject({ status: 2, stderr: expect.stringContaining('a node "n9"') });
  expect((await cluster.tend(["logs", "nothing"])).status).toBe(2);
});

test("a pause shows in get, describe and status, until it is lifted or runs out", async () => {
  const reason = "new \u001b[2Jdisk";
  const pause = await cluster.json(["pause", "node", "n2", "--reason", reason]);
  expect(pause).toMatchObject({ kind: "Node", name: "n2", by: "admin", reason });
  expect((Date.parse(pause.until) - Date.now()) / 3_600_000).toBeCloseTo(24, 1);

  const views = [["get", "nodes"], ["describe", "node", "n2"], ["status"]];
  for (const { stdout } of await Promise.all(views.map((args) => cluster.tend(args)))) {
    expect(stdout).toMatch(/n2.* by admin, for another (1d|23h\d+m): new \\u001b\[2Jdisk/);
  }
  expect(await cluster.json(["resume", "node/n2"])).toEqual({ wasPaused: true });
  await cluster.api.pause({ kind: "nodes", name: "n3" }, { forMs: 1 });
  await expect.poll(async () => (await cluster.api.restraints()).pauses).toEqual([]);

  const refusals = [
    cluster.api.pause({ kind: "Node", name: "n9" }),
    cluster.api.pause({ kind: "Namespace", name: "default" }),
    cluster.api.pause({ kind: "Node", name: "n1" }, { forMs: Infinity }),
    cluster.api.pause({ kind: "Node", name: "n1" }, { reason: "x".repeat(2000) }),
  ];
  expect(await Promise.all(refusals.map((it) => it.catch(({ code }) => code)))).toEqual([
    ...["NotFound", "Usage", "InvalidValue", "LimitExceeded"],
  ]);
});

test("exec passes its words as they are, and groups what nodes answer alike", async () => {
  const words = ["{{ node.name }}", "$HOME; id", "{% if", "0644", "-o", ""];
  const [run] = JSON.parse(
    (await cluster.tend(["exec", "-o", "json", "--all", "--", "printf", "<%s>", ...words])).stdout,
  ).runs;
  const stdout = words.map((word) => `<${word}>`).join("");
  const each = { status: "succeeded", changed: 1, rc: 0, stdout, stderr: "" };
  expect(run).toMatchObject({ status: "succeeded", nodes: { n1: each, n2: each, n3: each } });

  const silent = await cluster.tend(["exec", "-o", "json", "--nodes", "n1", "--", "true"]);
  expect(JSON.parse(silent.stdout).runs[0].nodes.n1).toMatchObject({ rc: 0, stdout: "" });

  const script = `echo same; [ $PPID != ${cluster.pid("n1")} ] || { echo odd >&2; exit 3; }`;
  const mixed = await cluster.tend(["exec", "--all", "--read-only", "--", "sh", "-c", script]);
  expect(mixed).toMatchObject({ status: 1, stderr: "" });
  expect(mixed.stdout.replace(/exec-\w+/, "RUN").split("\n")).toEqual([
    ...["== n2, n3 (2 nodes) succeeded", "same"],
    ...["== n1 failed with exit status 3", "same", "! odd"],
    ...["run RUN failed: 2 of 3 nodes succeeded, nothing changed", ""],
  ]);
});

test("exec runs nowhere unless it is told where, and ends a command at its time limit", async () => {
  const mark = join(temporaryFolder(), "mark");
  const exec = (...flags: string[]) => cluster.tend(["exec", ...flags, "--", "touch", mark]);
  const [slow, ...refused] = await Promise.all([
    cluster.tend([
      "exec",
      "--nodes",
      "n1",
      "--timeout",
      "200ms",
      "--",
      "sh",
      "-c",
      "echo up; exec sleep 60",
    ]),
    exec(),
    cluster.tend(["exec", "--all", "touch", "-n", "default", mark]),
    exec("-l", ""),
    exec("--nodes", "n1,n9"),
    exec("-l", "role=misspelt"),
  ]);
  expect(refused.map(({ status }) => status)).toEqual([2, 2, 2, 2, 2]);
  expect(existsSync(mark)).toBe(false);
  expect(slow).toMatchObject({ status: 1, stderr: expect.stringContaining("time limit") });
  expect(slow.stdout).toContain("== n1 failed\nup\n");
});

test("Ctrl-C leaves a run going, and cancel ends its processes and keeps their output", async () => {
  const pidFile = join(temporaryFolder(), "pid");
  const script = `echo so far; sleep 60 & echo $! > ${pidFile}; wait`;
  const exec = cluster.launch(["exec", "--nodes", "n2", "--", "sh", "-c", script]);
  await expect.poll(() => readIfAny(pidFile)).toMatch(/\n/);
  const isAlive = () => /\) [^Z]/.test(readIfAny(`/proc/${Number(readIfAny(pidFile))}/stat`) ?? "");
  exec.child.kill("SIGINT");
  const { status, stderr } = await exec.ended;
  const run = /tend cancel (\S+)/.exec(stderr)![1]!;
  expect([status, isAlive()]).toEqual([130, true]);

  const cancelled = await cluster.json(["cancel", run]);
  expect(cancelled.runs[0]).toMatchObject({
    status: "cancelled",
    problem: { message: "admin cancelled the run" },
  });
  expect(isAlive()).toBe(false);
  const [waited, logs] = await Promise.all([
    cluster.tend(["wait", run]),
    cluster.tend(["logs", run]),
  ]);
  expect(waited.status).toBe(1);
  expect(logs.stdout).toContain("n2 | so far\n");
});

test("a halt names the untouched nodes and the slot, and retry goes on after release", async () => {
  const mended = join(temporaryFolder(), "mended");
  const steps = [
    { name: "prepare", command: "true" },
    { name: "upgrade", command: `test -e ${mended}` },
  ];
  const input = documents(
    manifest("NodeGroup", "few", { nodes: ["n1", "n2", "n3"], maxDisrupted: 1 }),
    manifest("TaskBook", "roll", { target: { all: true }, rollout: { batches: [1] }, steps }),
  );
  const halted = await cluster.tend(["apply", "-f", "-"], { input });
  expect(halted.status).toBe(1);
  expect(halted.stdout).toMatch(/^n2, n3 roll untouched: the rollout halted after failing on n1/m);
  expect(halted.stderr).toContain('"tend release n1"');
  const run = /run (\S+) failed and halted: 0 of 3 nodes succeeded, 2 untouched/.exec(
    halted.stdout,
  )![1]!;
  expect((await cluster.tend(["get", "nodes"])).stdout).toContain(`${run}(stuck)`);

  expect(await cluster.json(["release", "n1"])).toMatchObject({ released: [{ run }] });
  writeFileSync(mended, "");
  const [retry] = (await cluster.json(["retry", run])).runs;
  const { n1, n2 } = retry.nodes;
  expect([n1.startedAt, n1.endedAt, n2.startedAt]).toSatisfy((times: string[]) =>
    times.every((time, index) => time >= (times[index - 1] ?? "")),
  );
  const [history, described] = await Promise.all([
    cluster.tend(["get", "runs", retry.name]),
    cluster.tend(["describe", "run", retry.name]),
  ]);
  expect(history.stdout).toMatch(
    new RegExp(`roll +1 +succeeded +3/3 .* retries ${run} +admin +[\\d.]+m?s`),
  );
  expect(described.stdout).toMatch(/^ +n3 +succeeded +[\d.]+m?s +[\d.]+m?s$/m);
  await cluster.api.delete([{ kind: "NodeGroup", namespace: "", name: "few" }]);
});

test("a run raises one Event for all its changed steps and one for the failed", async () => {
  const steps = [
    { name: "everywhere", command: "true" },
    { name: "item", command: "true", loop: [1, 2], when: "node.name != 'n1'" },
    { name: "break", fail: "no", when: "node.name == 'n3'" },
  ];
  const run = await start("events", { steps });
  await cluster.api.follow({ namespace: "default", name: run });

  const { items } = await cluster.api.list({ kind: "Event" });
  const events = items
    .map(({ spec }) => toPlain(spec))
    .filter((it) => JSON.stringify(it).includes(run));
  const [all, some] = [
    ["n1", "n2", "n3"],
    ["n2", "n3"],
  ];
  expect(events).toMatchObject([
    { type: "run/failed" },
    {
      type: "step/changed",
      data: {
        ...{ run, taskBook: "events", nodes: all, count: 3 },
        steps: [
          { name: "everywhere", nodes: all },
          { name: "item (1)", nodes: some },
          { name: "item (2)", nodes: some },
        ],
      },
    },
    { type: "step/failed", node: "n3", summary: `"break" of ${run} failed on n3` },
  ]);
});

test("a Run names the user whose certificate started it, whatever its manifest says", async () => {
  const applied = await start("signed", { steps: [{ log: "hello" }] });
  const forged = manifest("Run", "forged", { taskBook: "signed", startedBy: "someone-else" });
  await cluster.apply(forged);
  for (const name of [applied, "forged"]) {
    expect((await cluster.api.get({ kind: "Run", name })).spec.get("startedBy")).toBe("admin");
  }
  expect((await cluster.apply(forged)).objects).toMatchObject([{ action: "unchanged" }]);
});

test("a command is handed neither the journal nor the store", async () => {
  const { stdout } = await cluster.tend(["exec", "--all", "--", "ls", "-l", "/proc/self/fd"]);
  expect(stdout).toContain("0 -> /dev/null");
  expect(stdout).not.toContain(".mdb");
});
