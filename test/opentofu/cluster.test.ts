import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { Agents } from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import { channelWith, codeOf } from "../operations/support.ts";
import { ok } from "../support/cli.ts";
import { useCluster } from "../support/cluster.ts";
import { environment, resource, yardIn } from "../support/environments.ts";
import { diary } from "../support/fleet.ts";
import { EVERYWHERE, object } from "../support/manifests.ts";
import { writeFiles } from "../support/temporary.ts";
import { CONFIGURATION, filesHolding, useTofu } from "./support.ts";

const cluster = useCluster("--nodes", "2", "--store", "embedded");
const tofu = useTofu();
let count = 0;

beforeAll(() => writeFiles(cluster.folder, { "net/main.tf": CONFIGURATION }));

/** Each is a TaskBook of its own. */
function taskBook(nodes: string[], steps: object[], namespace = "default") {
  return object("TaskBook", `book-${++count}`, { target: { nodes }, steps }, { namespace });
}
const step = (name: string, parameters = {}) => ({
  opentofu: { ...tofu, name, path: join(cluster.folder, "net"), ...parameters },
});

async function start(node: string, name: string, parameters = {}, namespace?: string) {
  const objects = [taskBook([node], [step(name, parameters)], namespace)];
  const [run] = (await cluster.api.apply({ objects })).runs;
  const seen = { step: "" };
  const ended = cluster.api
    .follow(run!, ({ currentStep }) => (seen.step = currentStep || seen.step))
    .then(({ nodes }) => nodes[node]!);
  return { ...run!, seen, ended };
}
const apply = async (...given: Parameters<typeof start>) => (await start(...given)).ended;
const listed = async (name: string) =>
  (await cluster.api.tofuStates.list()).find((it) => it.name === name);

/** An apply that has made its first resource, and waits in the second. */
async function midway(node: string, name: string) {
  const { folder, has, latch, open } = diary();
  const run = await start(node, name, {
    vars: { script: `touch ${folder}/begun; ${latch("go")}` },
  });
  await expect.poll(() => has("begun")).toBe(true);
  return { ...run, letGo: () => open("go") };
}

test("the state is sealed, shared by name within a namespace, and gives outputs to all", async () => {
  const steps = [
    { ...step("{{ 'sha' ~ 'red' }}"), once: true, register: "net" },
    { log: "{{ net.outputs.label }} {{ net.sensitive_outputs.token }}" },
  ];
  const [run] = (await cluster.api.apply({ objects: [taskBook(["n1", "n2"], steps)] })).runs;
  const reports = Object.values((await cluster.api.follow(run!)).nodes);
  expect(reports.map((it) => it.steps[1]?.log)).toEqual(["one [secret]", "one [secret]"]);
  const recorded = JSON.parse(reports.find(({ changed }) => changed)!.steps[0]!.outputs!);
  expect(Object.keys(recorded)).toEqual(["id", "label", "sizes"]);
  expect(await listed("shared")).toMatchObject({
    resources: 2,
    savedBy: run!.name,
    lock: undefined,
  });
  expect(filesHolding("sensitive_attributes", cluster.folder)).toEqual([]);

  expect(await apply("n2", "shared")).toMatchObject({ status: "succeeded", changed: 0 });
  await cluster.api.apply({ objects: [object("Namespace", "shop", EVERYWHERE)] });
  const other = await start("n2", "shared", {}, "shop");
  expect((await other.ended).steps[0]?.diff).toContain("2 to add");
  await cluster.api.delete([{ kind: "TaskBook", namespace: "shop", name: `book-${count}` }]);
  await expect(
    cluster.api.delete([{ kind: "Namespace", namespace: "", name: "shop" }]),
  ).rejects.toThrow('holds the OpenTofu state "shared"');

  // The node's certificate is not enough, once its job is over.
  const node = channelWith(cluster, cluster.home("n2").credentials.read());
  const turn = crypto.randomUUID();
  for (const kind of ["readState", "lockState", "saveState"]) {
    const plea = JSON.stringify({ kind, name: "shared", turn, unlocks: true });
    const asking = node.call(Agents.method.coordinate, { job: `shop/${other.name}`, plea });
    expect(await codeOf(asking), kind).toBe("Expired");
  }

  expect((await apply("n1", "shared", { state: "absent" })).steps[0]?.diff).toContain(
    "2 to destroy",
  );
  expect(await listed("shared")).toBeUndefined();
});

test("a Resource's two TaskBooks share a state, and each Environment has its own", async () => {
  const { apply, up, down, reaches, namespace } = await yardIn(cluster.api);
  const vars = { label: "{{ environment.name }}" };
  const work = (state: string) => ({
    mode: "manual",
    target: { nodes: [state === "present" ? "n1" : "n2"] },
    steps: [step("{{ environment.name }}-net", { vars, state })],
  });
  const names = ["live", "test"];
  await apply(
    ["TaskBook", "make", work("present")],
    ["TaskBook", "unmake", work("absent")],
    ...names.flatMap((it) => [environment(it), resource(`net-${it}`, [], { environment: it })]),
  );
  await Promise.all(names.map((it) => up(it)));
  for (const label of names) await reaches(`net-${label}`, { outputs: { label } });
  await down("test");
  expect(await cluster.api.tofuStates.list(namespace)).toMatchObject([{ name: "live-net" }]);
});

test("the lock holds up another node's run, and not its plan", async () => {
  const holder = await midway("n1", "busy");
  const lock = { run: holder.name, node: "n1", standing: "working" };
  expect(await listed("busy")).toMatchObject({ lock });
  const [plan] = (await cluster.api.plan({ objects: [taskBook(["n2"], [step("busy")])] })).runs;
  expect((await cluster.api.follow(plan!)).nodes["n2"]?.steps[0]).toMatchObject({
    status: "changed",
    note: `the state is locked by the run ${holder.name} on n1`,
  });
  expect((await cluster.tend(["opentofu", "unlock", "busy"])).stderr).toContain("is at work");

  const waiter = await start("n2", "busy");
  await expect.poll(() => waiter.seen.step).toContain(`the run ${holder.name} on n1 has locked`);
  holder.letGo();
  expect(await holder.ended).toMatchObject({ status: "succeeded", changed: 1 });
  expect(await waiter.ended).toMatchObject({ status: "succeeded", changed: 0 });
});

test("what an apply has made is saved when it fails, and when it is cancelled", async () => {
  const failed = await apply("n1", "failing", { vars: { script: "echo no luck; false" } });
  expect(failed.problem?.message).toContain("no luck");
  const cancelled = await midway("n1", "cancelled");
  await cluster.api.cancel(cancelled);
  expect((await cancelled.ended).status).toBe("failed");
  for (const name of ["failing", "cancelled"]) {
    await expect.poll(() => listed(name)).toMatchObject({ resources: 2, lock: undefined });
  }
  expect((await apply("n2", "cancelled")).steps[0]?.diff).toContain("1 to add, 0 to change, 1 to");
});

test("a lost node keeps its lock, and saves the state when it is back", async () => {
  const { name, letGo } = await midway("n2", "orphan");
  await cluster.dev("kill", "n2");
  letGo();
  const waiter = await start("n1", "orphan");
  await expect.poll(() => waiter.seen.step).toContain(`${name} on n2 has locked`);
  await cluster.api.cancel(waiter);
  const pushing = { name: "orphan", content: '{"serial": 9, "lineage": "x"}', force: true };
  await expect(cluster.api.tofuStates.push(pushing)).rejects.toThrow(`locked by the run ${name}`);

  // Nobody uses it after the unlock, so what the node has is still the newest.
  const { freed } = await cluster.json(["opentofu", "unlock", "orphan", "--force"]);
  expect(freed).toMatchObject({ run: name, node: "n2" });
  await cluster.dev("start", "n2");
  await expect.poll(() => listed("orphan")).toMatchObject({ resources: 2, lock: undefined });
  await expect.poll(() => filesHolding("sensitive_attributes", cluster.folder)).toEqual([]);
  expect(await apply("n1", "orphan")).toMatchObject({ status: "succeeded", changed: 0 });
});

test("an apply that outlives its daemon is interrupted by the next, which saves and unlocks", async () => {
  await midway("n2", "outliving");
  await cluster.dev("kill", "n2");
  await cluster.dev("start", "n2");
  await expect.poll(() => listed("outliving")).toMatchObject({ resources: 2, lock: undefined });
});

test("a holder that was unlocked and overtaken overwrites nothing, and keeps its copy", async () => {
  const holder = await midway("n2", "contested");
  const state = { name: "contested", content: '{"serial": 1, "lineage": "x"}', force: true };
  await cluster.api.tofuStates.unlock(state);
  await cluster.api.tofuStates.push(state);
  holder.letGo();
  const [, path = ""] = /lies in (\S+): /.exec((await holder.ended).problem?.message ?? "") ?? [];
  expect(await cluster.api.tofuStates.pull(state)).toBe(state.content);

  const push = ["opentofu", "push", "contested", path];
  expect((await cluster.tend(push)).stderr).toContain("another lineage");
  await ok(cluster.tend([...push, "--force"]));
  const pulled = await ok(cluster.tend(["opentofu", "pull", "contested"]));
  expect(pulled.stdout).toBe(readFileSync(path, "utf8"));
  expect((await cluster.tend(["opentofu", "forget", "contested"])).stderr).toContain(
    "has resources",
  );
  await ok(cluster.tend(["opentofu", "forget", "contested", "--force"]));
  expect((await ok(cluster.tend(["opentofu", "list"]))).stdout).not.toContain("contested");
  const { stdout } = await ok(cluster.tend(["audit"]));
  for (const verb of ["unlock", "push", "pull", "forget"])
    expect(stdout).toMatch(new RegExp(`${verb} state.*contested`));
});
