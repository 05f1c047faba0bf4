import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ok, tend } from "../support/cli.ts";
import { readIfAny } from "../support/cluster.ts";
import { documents, manifest } from "../support/manifests.ts";
import { temporaryFolder } from "../support/temporary.ts";

function site(spec: object = {}) {
  const folder = temporaryFolder();
  const path = join(folder, "out");
  const local = (args: string[], input = "") =>
    tend([...args, "--local", "--state-dir", join(folder, "state")], { input });
  const apply = (steps: object[], ...flags: string[]) =>
    ok(local(["apply", "-f", "-", ...flags], manifest("TaskBook", "site", { steps, ...spec })));
  return { path, local, apply, steps: [{ file: { path, content: "new" } }, { command: "true" }] };
}

test("revert takes a run back, says what it cannot, and only --force runs it again", async () => {
  const { path, local, apply, steps } = site();
  const { runs } = JSON.parse((await apply(steps, "-o", "json")).stdout);
  const missing = await local(["revert", "other"]);
  expect([missing.status, missing.stderr]).toEqual([2, expect.stringContaining(runs[0].name)]);

  expect((await ok(local(["revert", runs[0].name]))).stdout).toContain(
    "cannot be undone: run: true",
  );
  expect((await apply(steps)).stdout).toContain("held off");
  expect(readIfAny(path)).toBeUndefined();
  await apply(steps, "--force");
  expect(readIfAny(path)).toBe("new");
});

test("drift lists hand edits and orphans, and only the first set its exit status", async () => {
  const { path, local, apply, steps } = site();
  await apply(steps);
  expect((await local(["drift", "sight"])).status).toBe(2);
  writeFileSync(path, "edited");
  const drifted = await local(["drift", "--exit-code", "-o", "json"]);
  expect([drifted.status, JSON.parse(drifted.stdout).items]).toMatchObject([
    3,
    [{ node: "local", taskBook: "site", status: "drifted", id: path }],
  ]);

  expect((await apply([])).stdout).toContain(`orphan file ${path}`);
  expect((await ok(local(["drift", "--exit-code"]))).stdout).toMatch(/^local +site +orphan/m);
});

test("an orphan that is forgotten stays, and is neither listed nor pruned", async () => {
  const { path, local, apply } = site();
  const [kept, forgotten, pruned] = ["kept", "forgotten", "pruned"].map((it) => `${path}-${it}`);
  const steps = [kept, forgotten, pruned].map((it) => ({ file: { path: it, content: "a" } }));
  await apply(steps);
  await apply(steps.slice(0, 1));

  expect((await local(["forget", "site", kept])).status).toBe(2);
  expect((await ok(local(["forget", "site", forgotten]))).stdout).toBe(
    `local site forgot ${forgotten}\n`,
  );
  const pruning = manifest("TaskBook", "site", { steps: [], prune: "steps" });
  expect((await ok(local(["apply", "-f", "-"], pruning))).stdout).not.toContain("orphan");
  expect([kept, forgotten, pruned].map(readIfAny)).toEqual([undefined, "a", undefined]);
});

test("deleting a TaskBook that says prune: all undoes it", async () => {
  const { path, local, apply, steps } = site({ prune: "all" });
  await apply(steps);
  expect((await local(["delete", "taskbook", "sight"])).status).toBe(2);
  await ok(local(["delete", "taskbook", "site"]));
  expect(readIfAny(path)).toBeUndefined();
});

test("a plan's last line does not hide what it cannot know", async () => {
  const { local } = site();
  const steps = [{ command: "true", changedWhen: "result.rc == 0" }];
  const { stdout } = await ok(local(["plan", "-f", "-"], manifest("TaskBook", "site", { steps })));
  expect(stdout).toContain("nothing to change for sure, and 1 unknown");
});

test("a TaskBook runs after those that it depends on, and not after one that failed and was reverted", async () => {
  const { path, local, steps } = site();
  const rollout = { verify: [{ command: "false" }], verifyTimeout: "1ms", onFailure: "revert" };
  const input = documents(
    manifest("TaskBook", "app", { dependsOn: "base", steps: [{ log: "here" }] }),
    manifest("TaskBook", "base", { rollout, steps }),
  );
  const { status, stdout } = await local(["apply", "-f", "-", "-o", "json"], input);
  expect([status, readIfAny(path)]).toEqual([1, undefined]);
  expect(JSON.parse(stdout).runs).toMatchObject([
    { taskBook: "base", status: "failed" },
    { taskBook: "base", status: "succeeded" },
    { taskBook: "app", nodes: { local: { status: "untouched" } } },
  ]);
});
