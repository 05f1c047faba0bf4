import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ok } from "../support/cli.ts";
import { readIfAny, useCluster } from "../support/cluster.ts";
import { EVERYWHERE, documents, manifest } from "../support/manifests.ts";
import { temporaryFolder } from "../support/temporary.ts";

const NODES = ["n1", "n2", "n3"];
const cluster = useCluster("--store", "embedded");

/** A TaskBook in its own namespace, whose one command leaves a line on each node at each run. */
async function tally(name: string, line: string, spec: object = {}, ...others: string[]) {
  const folder = temporaryFolder();
  const steps = [{ shell: `echo ${line} >> ${folder}/{{ node.name }}` }];
  const taskBook = manifest("TaskBook", name, { target: { all: true }, steps, ...spec });
  const applied = await cluster.apply(
    documents(manifest("Namespace", name, EVERYWHERE), taskBook, ...others),
    "-n",
    name,
  );
  const lines = () => NODES.map((node) => readIfAny(join(folder, node))?.trim().split("\n").join());
  return { applied, lines, taskBook };
}

async function runCount(namespace: string) {
  await cluster.settle();
  return (await cluster.api.list({ kind: "Run", namespace })).items.length;
}

test("apply makes each node's files from its own variables, and a second changes nothing", async () => {
  const root = temporaryFolder();
  const site = temporaryFolder({
    "templates/app.conf.j2": "{{ node.name }} listens on {{ port }}, version {{ version }}\n",
    "files/logo.bin": Buffer.from([0, 255, 10, 13]),
    "site.yaml": `
apiVersion: v1alpha
kind: TaskBook
metadata: {name: app}
spec:
  target: {all: true}
  vars: {port: 80, version: 1.10}
  steps:
    - name: config
      file: {path: "${root}/{{ node.name }}.conf", template: app.conf.j2}
    - file: {path: "${root}/{{ node.name }}.bin", source: logo.bin}
---
metadata: {apiVersion: v1alpha, kind: Variable, name: second}
spec: {target: {nodes: [n2]}, values: {port: 8002}}
`,
  });

  const plan = await cluster.tend(["plan", "-f", site, "--exit-code"]);
  expect(plan.status).toBe(3);
  expect(plan.stdout).toContain("+n2 listens on 8002, version 1.10");
  expect(readdirSync(root)).toEqual([]);
  expect([await cluster.names("taskbooks"), await cluster.names("runs")]).toEqual([[], []]);

  const [first] = (await cluster.json(["apply", "-f", site])).runs;
  expect(first).toMatchObject({
    name: expect.stringMatching(/^app-/),
    taskBook: "app",
    status: "succeeded",
  });
  expect(first.nodes.n1).toMatchObject({
    status: "succeeded",
    changed: 2,
    unchanged: 0,
    skipped: 0,
    failed: 0,
    unknown: 0,
    steps: [
      { name: "config", status: "changed", diff: expect.stringContaining("+n1 listens") },
      {},
    ],
  });
  expect(NODES.map((node) => readIfAny(join(root, `${node}.conf`)))).toEqual([
    "n1 listens on 80, version 1.10\n",
    "n2 listens on 8002, version 1.10\n",
    "n3 listens on 80, version 1.10\n",
  ]);

  const [second] = (await cluster.json(["apply", "-f", site])).runs;
  expect(Object.values(second.nodes)).toMatchObject(
    NODES.map(() => ({ changed: 0, unchanged: 2 })),
  );
  expect((await cluster.tend(["plan", "-f", site, "--exit-code"])).status).toBe(0);

  // What get prints names the files by digest, so it can be applied from anywhere.
  const printed = (await cluster.tend(["get", "taskbook", "app", "-o", "yaml"])).stdout;
  const again = await cluster.apply(printed);
  expect(again).toMatchObject({
    objects: [{ action: "unchanged" }],
    runs: [{ status: "succeeded" }],
  });
});

test("a continuous TaskBook runs again where a variable that it read has changed, and only there", async () => {
  const variable = (name: string, spec: object) =>
    manifest("Variable", { name, namespace: "vars" }, spec);
  const { lines } = await tally("vars", "{{ port }}", {}, variable("all", { values: { port: 1 } }));
  expect(lines()).toEqual(["1", "1", "1"]);

  await cluster.apply(variable("all", { values: { port: 1, unread: true } }));
  await cluster.tend(["label", "node", "n1", "unread=yes"]);
  await cluster.apply(manifest("NodeGroup", "unread", { nodes: NODES }));
  expect(await runCount("vars")).toBe(1);

  const narrower = variable("one", { target: { nodes: ["n2"] }, values: { port: 2 } });
  const [plan] = (await cluster.json(["plan", "-f", "-"], { input: narrower })).runs;
  expect(Object.keys(plan.nodes)).toEqual(["n2"]);
  const applied = await cluster.tend(["apply", "-f", "-"], { input: narrower });
  expect(applied.stdout).toContain('TaskBook "vars" in namespace "vars" reads what changed');
  await expect.poll(lines).toEqual(["1", "1,2", "1"]);

  await cluster.apply(variable("all", { values: { port: 3 } }));
  await expect.poll(lines).toEqual(["1,3", "1,2", "1,3"]);
  await cluster.tend(["delete", "variable", "one", "-n", "vars"]);
  await expect.poll(lines).toEqual(["1,3", "1,2,3", "1,3"]);
  expect(await runCount("vars")).toBe(4);
});

test("it runs on a node that newly matches, and again if that node leaves and returns", async () => {
  const group = manifest("NodeGroup", "web", { selector: "role=web" });
  const { applied, lines } = await tally("match", "ran", { target: { groups: ["web"] } }, group);
  expect(applied.runs).toMatchObject([{ status: "succeeded", nodes: {} }]);

  await cluster.tend(["label", "node", "n3", "role=web"]);
  await expect.poll(lines).toEqual([undefined, undefined, "ran"]);
  await expect
    .poll(async () => (await cluster.json(["get", "nodegroup/web"])).status.members)
    .toEqual(["n3"]);

  await cluster.tend(["label", "node", "n3", "role-"]);
  await cluster.settle();
  await cluster.tend(["label", "node", "n3", "role=web"]);
  await expect.poll(lines).toEqual([undefined, undefined, "ran,ran"]);
});

test("labels and groups are inputs once they are read", async () => {
  const line =
    "{{ node.labels.rack | default('none') }}/{{ groups.racked | default([]) | length }}";
  const { lines } = await tally("labels", line);
  await cluster.tend(["label", "node", "n1", "rack=a"]);
  await expect.poll(lines).toEqual(["none/0,a/0", "none/0", "none/0"]);
  await cluster.apply(manifest("NodeGroup", "racked", { selector: "rack" }));
  await expect.poll(lines).toEqual(["none/0,a/0,a/1", "none/0,none/1", "none/0,none/1"]);
});

test("--var holds until the next apply, and a run's own only for that run", async () => {
  const { lines, taskBook } = await tally("held", "{{ word }}", { vars: { word: "own" } });
  await cluster.apply(taskBook, "-n", "held", "--var", "word=held");
  await cluster.json(["run", "held", "-n", "held", "--var", "word=once", "--nodes", "n1"]);
  await cluster.json(["run", "held", "-n", "held"]);
  await cluster.apply(taskBook, "-n", "held");
  expect(lines()).toEqual(["own,held,once,held,own", "own,held,held,own", "own,held,held,own"]);
});

test("a manual TaskBook runs only when asked", async () => {
  const { applied, lines } = await tally("manual", "ran", { mode: "manual" });
  expect(applied.runs).toEqual([]);
  expect(await runCount("manual")).toBe(0);

  const [started] = (await cluster.json(["run", "manual", "-n", "manual", "--no-wait"])).runs;
  const [ended] = (await cluster.json(["wait", started.name, "-n", "manual"])).runs;
  expect([started.status, ended.status]).toEqual(["pending", "succeeded"]);
  expect(lines()).toEqual(["ran", "ran", "ran"]);
});

test("a failure names the node and the line, and is not retried by itself", async () => {
  const input = `apiVersion: v1alpha
kind: TaskBook
metadata: {name: broken, namespace: system}
spec:
  target: {all: true}
  steps:
    - shell: echo no room >&2; exit 7
      when: node.name == 'n2'
`;
  const { status, stdout, stderr } = await cluster.tend(["apply", "-f", "-"], { input });
  expect(status).toBe(1);
  expect(stdout).toMatch(/failed: 2 of 3 nodes succeeded/);
  expect(stderr).toMatch(/^<stdin>:7:\d+: on n2: .*7.*no room/s);
  expect(await runCount("system")).toBe(1);

  const { status: state } = await cluster.json(["get", "taskbook", "broken", "-n", "system"]);
  expect(state).toMatchObject({
    conditions: [{ reason: "Failed" }],
    nodes: { converged: 2, failed: 1 },
  });
  expect((await cluster.tend(["describe", "taskbook", "broken", "-n", "system"])).stdout).toContain(
    "run/failed",
  );
});

test("a TaskBook that has failed says so only until it is run again", async () => {
  const folder = temporaryFolder();
  const steps = [{ read: { path: `${folder}/mended` } }, { waitFor: { path: `${folder}/go` } }];
  const input = manifest("TaskBook", "again", { target: { nodes: ["n1"] }, steps });
  const reason = async () =>
    (await cluster.json(["get", "taskbook", "again"])).status.conditions[0].reason;
  await cluster.tend(["apply", "-f", "-"], { input });
  await expect.poll(reason).toBe("Failed");

  writeFileSync(join(folder, "mended"), "");
  await ok(cluster.tend(["run", "again", "--no-wait"]));
  await expect.poll(reason).toBe("Running");
  writeFileSync(join(folder, "go"), "");
  await expect.poll(reason).toBe("Converged");
});

test("a failure that quotes a huge value is still reported", async () => {
  const steps = [{ file: { path: "/nowhere", content: "", mode: "{{ 'x' * 2000000 }}" } }];
  const input = manifest("TaskBook", "huge", { target: { nodes: ["n1"] }, steps });
  const { stdout } = await cluster.tend(["apply", "-f", "-", "-o", "json"], { input });
  expect(JSON.parse(stdout).runs).toMatchObject([
    { status: "failed", nodes: { n1: { failed: 1 } } },
  ]);
});

test("a run keeps the revision that it pinned, and shows its progress meanwhile", async () => {
  const folder = temporaryFolder();
  const gate = join(folder, "gate");
  const variable = (word: string) => manifest("Variable", "pinned", { values: { word } });
  const steps = [
    { name: "wait at the gate", shell: `until [ -e ${gate} ]; do sleep 0.05; done`, timeout: "1m" },
    { shell: `echo {{ word }} >> ${folder}/words` },
  ];
  const taskBook = manifest("TaskBook", "pinned", { target: { nodes: ["n2"] }, steps });
  const [run] = (await cluster.apply(documents(taskBook, variable("old")), "--no-wait")).runs;

  let step = "";
  const following = cluster.api.follow(run, ({ currentStep }) => (step ||= currentStep));
  await cluster.apply(variable("new"));
  const refused = await cluster.tend(["delete", "run", run.name]);
  expect(refused.stderr).toContain("has not ended");
  await expect.poll(() => step).toBe("wait at the gate");
  writeFileSync(gate, "");

  expect((await following).status).toBe("succeeded");
  await expect.poll(() => readIfAny(join(folder, "words"))).toBe("old\nnew\n");
});

test("a command in flight when its daemon is killed is reported unknown, and not run again", async () => {
  const folder = temporaryFolder();
  const steps = [
    { name: "before", file: { path: join(folder, "before"), content: "" } },
    { name: "fatal", shell: `echo ran >> ${folder}/count; kill -KILL ${cluster.pid("n3")}` },
  ];
  const input = manifest("TaskBook", "fatal", { target: { nodes: ["n3"] }, steps });
  const applying = cluster.tend(["apply", "-f", "-", "-o", "json"], { input });
  await expect.poll(() => cluster.health("n3")).toBe("dead");

  const elsewhere = await tally("away", "ran").catch((error) => error);
  expect(elsewhere.message).toMatch(/exit status 1.*"unreachable".*n3 is dead/s);
  const unrelated = await cluster.json(["plan", "-f", "-"], {
    input: manifest("Variable", "idle"),
  });
  expect(unrelated.runs).toEqual([]);
  await cluster.dev("start", "n3");

  const [run] = JSON.parse((await applying).stdout).runs;
  expect(run.nodes.n3).toMatchObject({ status: "failed", changed: 1, unknown: 1 });
  const state = async () =>
    (await cluster.json(["get", "taskbook", "away", "-n", "away"])).status.nodes;
  await expect.poll(state).toEqual({ targeted: 3, converged: 3, failed: 0 });
  expect(readIfAny(join(folder, "count"))).toBe("ran\n");
});

test("the Config applies at once, to every node", async () => {
  const config = {
    daemon: { logLevel: "debug" },
    runs: { stepTimeout: "200ms", keep: 2 },
    events: { keep: 3 },
  };
  await cluster.apply(manifest("Config", "default", config));
  for (const node of NODES) {
    await expect.poll(() => cluster.log(node).some(({ level }) => level === "debug")).toBe(true);
  }

  const input = manifest("TaskBook", "slow", {
    target: { nodes: ["n2"] },
    steps: [{ command: "sleep 60" }],
  });
  expect((await cluster.tend(["apply", "-f", "-"], { input })).stderr).toContain("time limit");
  const count = async (kind: string) =>
    (await cluster.api.list({ kind, namespace: "held" })).items.length;
  await expect.poll(async () => [await count("Run"), await count("Event")]).toEqual([2, 3]);
  await cluster.json(["delete", "config", "default"]);
});

test("a stopped cluster starts again with all that it had, and runs nothing twice", async () => {
  const { lines } = await tally("restart", "ran");
  const before = await cluster.json(["get", "taskbook", "restart", "-n", "restart"]);
  await cluster.dev("down");
  for (const node of NODES) expect(cluster.log(node).at(-1).msg).toBe("stopped");
  await cluster.dev("up");

  const after = await cluster.json(["get", "taskbook", "restart", "-n", "restart"]);
  expect(after.metadata.uuid).toBe(before.metadata.uuid);
  expect(await runCount("restart")).toBe(1);
  expect(lines()).toEqual(["ran", "ran", "ran"]);
});

test("a TaskBook and files too large for one store request arrive whole", async () => {
  const site = temporaryFolder();
  const big = "0123456789abcdef".repeat(200_000);
  mkdirSync(join(site, "files"));
  writeFileSync(join(site, "files", "big"), big);
  const steps = [
    { file: { path: join(site, "copied"), source: "big" } },
    { file: { path: join(site, "inline"), content: big } },
  ];
  writeFileSync(
    join(site, "big.json"),
    manifest("TaskBook", "big", { target: { nodes: ["n2"] }, steps }),
  );

  await cluster.json(["apply", "-f", join(site, "big.json")]);
  expect(["copied", "inline"].map((name) => readIfAny(join(site, name)) === big)).toEqual([
    true,
    true,
  ]);
});

test("a Component whose Service is mistyped is pointed out", async () => {
  const input = documents(
    manifest("Service", "hello", {}),
    manifest("Component", "hello-1", { service: "helo", version: "1", command: ["true"] }),
  );
  const { stderr } = await ok(cluster.tend(["plan", "-f", "-"], { input }));
  expect(stderr).toContain('the Service "helo", which does not exist; did you mean "hello"?');
});

test("a target that names what does not exist is pointed out", async () => {
  const target = { nodes: ["n1", "n9"], groups: ["wbe"] };
  const input = manifest("TaskBook", "slips", { target, steps: [] });
  const { status, stderr } = await cluster.tend(["apply", "-f", "-", "--var", "a=1"], { input });
  expect(status).toBe(0);
  expect(stderr).toMatch(/node "n9", which does not exist.*group "wbe".*did you mean "web"/s);

  const statuses = async () => (await cluster.json(["get", "taskbooks", "slips", "big"])).items;
  await expect.poll(statuses).toMatchObject([{ status: { overridden: ["a"] } }, {}]);
});
