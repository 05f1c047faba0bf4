import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test } from "vitest";
import { namespaceIn } from "../support/automation.ts";
import { ok } from "../support/cli.ts";
import { readIfAny, useCluster } from "../support/cluster.ts";
import { diary } from "../support/fleet.ts";
import { documents, manifest } from "../support/manifests.ts";

const cluster = useCluster("--store", "embedded", "--nodes", "2");
const EACH_SECOND = "* * * * * *";
const NEVER_TODAY = "0 0 29 2 *";
const onN1 = { nodes: ["n1"] };
const manual = (shell: string, target: object = onN1) => ({
  mode: "manual",
  target,
  steps: [{ shell }],
});

afterEach(async () => {
  const { items } = await cluster.api.list({ kind: "CronJob", allNamespaces: true });
  const references = items.map(({ kind, metadata }) => ({ kind, namespace: "", ...metadata }));
  if (references.length > 0) await cluster.api.delete(references);
});

test("steps run once for each due time, with their files, and get shows last and next", async () => {
  const { namespace, ended } = await namespaceIn(cluster.api);
  const { folder } = diary();
  mkdirSync(join(folder, "templates"));
  writeFileSync(join(folder, "templates", "note.j2"), "{{ word }} from {{ node.name }}");
  const steps = [{ file: { path: join(folder, "note"), template: "note.j2" } }];
  const spec = {
    schedule: EACH_SECOND,
    target: onN1,
    vars: { word: "hello" },
    steps,
    overlap: "queue",
  };
  writeFileSync(join(folder, "job.yaml"), manifest("CronJob", "note", spec));
  await ok(cluster.tend(["apply", "-f", join(folder, "job.yaml"), "-n", namespace]));

  const runs = await ended(3, "cronjob=note");
  const dues = runs.map(({ spec }) => Date.parse(spec.dueAt));
  expect(dues).toEqual(dues.map((_, index) => (dues[0] ?? 0) + index * 1000));
  expect(runs.every(({ createdAt }, index) => createdAt >= (dues[index] ?? 0))).toBe(true);
  expect(runs[0]).toMatchObject({ spec: { reason: "scheduled" }, status: { phase: "succeeded" } });
  expect(readIfAny(join(folder, "note"))).toBe("hello from n1");
  const { stdout } = await ok(cluster.tend(["get", "cronjobs", "-n", namespace]));
  expect(stdout).toMatch(/LAST +RESULT +NEXT.*\nnote .* \ds ago +succeeded +\S/);
});

test("run now goes through the TaskBooks in order, and stops at one that fails", async () => {
  const { namespace, apply, list } = await namespaceIn(cluster.api);
  const { note, lines } = diary();
  await apply(
    ["TaskBook", "dump", manual(note("dump"), { nodes: ["n2"] })],
    ["TaskBook", "ship", manual(`${note("ship")}; false`)],
    ["TaskBook", "trim", manual(note("trim"))],
    [
      "CronJob",
      "backup",
      { schedule: NEVER_TODAY, suspend: true, taskBooks: ["dump", "ship", "trim"] },
    ],
  );
  const { stdout, status } = await cluster.tend([
    "run",
    "cronjob/backup",
    "-n",
    namespace,
    "-o",
    "json",
  ]);
  expect(JSON.parse(stdout).runs).toMatchObject([
    { taskBook: "dump", status: "succeeded" },
    { taskBook: "ship", status: "failed" },
  ]);
  expect(status).toBe(1);
  expect(lines()).toEqual(["n2 dump", "n1 ship"]);
  expect((await list("Run")).map(({ spec }) => spec.startedBy)).toEqual(["admin", "admin"]);
});

test("by default a due time is skipped while the last Run goes on, and that is said", async () => {
  const { namespace, apply, list, events, ended } = await namespaceIn(cluster.api);
  const { latch, open } = diary();
  await apply([
    "CronJob",
    "slow",
    { schedule: EACH_SECOND, target: onN1, steps: [{ shell: latch("go") }] },
  ]);
  await expect.poll(async () => (await events("cronjob/skipped")).length).toBeGreaterThan(0);
  expect(await list("Run")).toHaveLength(1);
  await expect(cluster.api.runCronJob({ namespace, name: "slow" })).rejects.toThrow("still going");
  open("go");
  await ended(2);
});

test("queue keeps the due times, and runs them in order", async () => {
  const { apply, list, status, ended } = await namespaceIn(cluster.api);
  const { latch, open } = diary();
  const steps = [{ shell: latch("go") }];
  await apply([
    "CronJob",
    "slow",
    { schedule: EACH_SECOND, overlap: "queue", target: onN1, steps },
  ]);
  await expect
    .poll(async () => (await status("CronJob", "slow"))?.queued?.length)
    .toBeGreaterThan(1);
  expect(await list("Run")).toHaveLength(1);
  open("go");
  const [first, second, third] = (await ended(3)).map(({ spec }) => Date.parse(spec.dueAt));
  expect([second, third]).toEqual([(first ?? 0) + 1000, (first ?? 0) + 2000]);
});

test("replace starts another, and cancels the first", async () => {
  const { apply, list } = await namespaceIn(cluster.api);
  const { latch, open } = diary();
  const steps = [{ shell: latch("go") }];
  await apply([
    "CronJob",
    "slow",
    { schedule: EACH_SECOND, overlap: "replace", target: onN1, steps },
  ]);
  await expect.poll(async () => (await list("Run")).length).toBeGreaterThan(1);
  await expect.poll(async () => (await list("Run"))[0].status?.phase).toBe("cancelled");
  open("go");
});

test("no node starts after the window, nothing is reverted for that, and a retry goes on", async () => {
  const { namespace, apply, list, status } = await namespaceIn(cluster.api);
  const { note, latch, open, lines } = diary();
  const rollout = { batches: [1], onFailure: "revert" };
  await apply(
    [
      "TaskBook",
      "patch",
      { ...manual(`${note("patch")}; ${latch("go")}`, { all: true }), rollout },
    ],
    ["CronJob", "patch", { schedule: NEVER_TODAY, window: "2s", taskBooks: ["patch"] }],
  );
  const run = await cluster.api.runCronJob({ namespace, name: "patch" });
  const states = new Map<string, string>();
  const report = cluster.api.follow(run, ({ node, report }) => states.set(node, report.status));
  await expect.poll(() => states.get("n2")).toBe("untouched");
  open("go");
  expect((await report).nodes).toMatchObject({
    n1: { status: "succeeded" },
    n2: { problem: { message: expect.stringContaining("window closed") } },
  });
  expect(await list("Run")).toHaveLength(1);
  await expect.poll(() => status("CronJob", "patch")).toMatchObject({ lastResult: "failed" });

  await ok(cluster.tend(["retry", run.name, "-n", namespace]));
  expect(lines()).toEqual(["n1 patch", "n2 patch"]);
});

test("a paused CronJob owes nothing when it is resumed", async () => {
  const { namespace, apply, state, status, ended } = await namespaceIn(cluster.api);
  const job = { schedule: EACH_SECOND, target: onN1, steps: [{ log: "tick" }] };
  await apply(["CronJob", "tick", { ...job, suspend: true }], ["CronJob", "clock", job]);
  await ok(cluster.tend(["pause", "cronjob", "tick", "-n", namespace]));
  await apply(["CronJob", "tick", job]);
  await expect.poll(() => state("CronJob", "tick")).toBe("Paused");
  await ended(2, "cronjob=clock");
  expect(await status("CronJob", "tick")).not.toHaveProperty("lastRun");

  const resumedAt = Date.now();
  await cluster.api.resume({ kind: "CronJob", namespace, name: "tick" });
  const [first] = await ended(1, "cronjob=tick");
  expect(Date.parse(first.spec.dueAt)).toBeGreaterThan(resumedAt);
});

test("a Run with no nodes fails, and a deleted TaskBook shows in the status", async () => {
  const { namespace, apply, state } = await namespaceIn(cluster.api);
  await apply(
    ["TaskBook", "dump", manual("true", { selector: "role=none" })],
    ["CronJob", "dump", { schedule: NEVER_TODAY, taskBooks: "dump" }],
  );
  const run = await cluster.api.follow(await cluster.api.runCronJob({ namespace, name: "dump" }));
  expect(run).toMatchObject({ status: "failed", problem: { message: "dump has no nodes" } });
  await cluster.api.delete([{ kind: "TaskBook", namespace, name: "dump" }]);
  await expect.poll(() => state("CronJob", "dump")).toBe("MissingTaskBook");
});

test("a TaskBook that is named must exist and state its mode, whichever is applied later", async () => {
  const { apply } = await namespaceIn(cluster.api);
  const job = { schedule: NEVER_TODAY, taskBooks: ["api-down"] };
  const unstated = { target: onN1, steps: [] };
  await expect(apply(["CronJob", "stop", job])).rejects.toThrow('"api-down", and there is none');
  await expect(apply(["CronJob", "stop", job], ["TaskBook", "api-down", unstated])).rejects.toThrow(
    "must state its mode",
  );
  await apply(["CronJob", "stop", job], ["TaskBook", "api-down", manual("true")]);
  await expect(apply(["TaskBook", "api-down", unstated])).rejects.toThrow("must state its mode");
});

test("check finds mistakes offline, and warns of two day fields", async () => {
  const job = { schedule: "0 0 1-7 * SUN", target: onN1, steps: [{ log: "x" }] };
  const input = documents(
    manifest("CronJob", "a", job),
    manifest("CronJob", "b", { ...job, schedule: "0 0 30 2 *", timeZone: "Europe/Bonn" }),
    manifest("CronJob", "c", { ...job, schedule: "@daily", steps: [{ fiel: {} }] }),
    manifest("Trigger", "d", { event: "x", when: "event.type ==", taskBooks: ["e"] }),
    manifest("TaskBook", "e", { steps: [] }),
  );
  const { stdout, status } = await cluster.tend(["check", "-", "-o", "json"], { input });
  const said = (found: { at: { line: number }; message: string }[]) =>
    found.map(({ at, message }) => `${at.line}: ${message}`);
  expect(said(JSON.parse(stdout).problems)).toEqual([
    expect.stringMatching(/^3: .*that day never comes/),
    expect.stringMatching(/^3: .*not a time zone/),
    expect.stringMatching(/^5: .*fiel/),
    expect.stringMatching(/^7: /),
    expect.stringMatching(/^9: .*must state its mode/),
  ]);
  expect(said(JSON.parse(stdout).warnings)).toContainEqual(expect.stringMatching(/^1: .*either/));
  expect(status).toBe(2);
});
