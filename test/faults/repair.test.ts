import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readIfAny, useCluster } from "../support/cluster.ts";
import { manifest } from "../support/manifests.ts";
import { temporaryFolder } from "../support/temporary.ts";

const cluster = useCluster();

test("drift is repaired without a quorum and after a restart, and told once there is one", async () => {
  const folder = temporaryFolder();
  const [path, log] = [join(folder, "conf"), join(folder, "log")];
  await cluster.apply(
    manifest("TaskBook", "kept", {
      target: { nodes: ["n1"] },
      steps: [{ file: { path, content: "right" }, notify: "h" }],
      handlers: [{ name: "h", shell: `echo >> ${log}` }],
    }),
  );
  const state = () => [readIfAny(path), readIfAny(log)?.length];

  for (const node of ["n2", "n3"]) await cluster.dev("kill", node);
  writeFileSync(path, "wrong");
  await expect.poll(state).toEqual(["right", 2]);

  await cluster.dev("kill", "n1");
  writeFileSync(path, "wrong while it was down");
  // It is not ready until there is a quorum, so this goes on in the background.
  const starting = cluster.dev("start", "n1");
  await expect.poll(state).toEqual(["right", 3]);

  await Promise.all([starting, cluster.dev("start", "n2"), cluster.dev("start", "n3")]);
  const types = async () => (await cluster.names("events")).join();
  await expect.poll(types).toContain("drift-repaired");
});

test("a daemon that is killed between a change and its handler still runs the handler", async () => {
  const folder = temporaryFolder();
  const at = (name: string) => join(folder, name);
  const input = manifest("TaskBook", "owed", {
    target: { nodes: ["n2"] },
    steps: [
      { file: { path: at("conf"), content: "new" }, notify: "restart" },
      { shell: { run: `touch ${at("reached")}; sleep 20`, creates: at("reached") } },
    ],
    handlers: [{ name: "restart", shell: `echo >> ${at("log")}` }],
  });
  await cluster.apply(input, "--no-wait");
  await expect.poll(() => existsSync(at("reached"))).toBe(true);
  await cluster.dev("kill", "n2");
  await cluster.dev("start", "n2");

  const { runs } = await cluster.apply(input);
  expect(runs[0].nodes.n2).toMatchObject({ unchanged: 2, changed: 1 });
  expect(readIfAny(at("log"))).toBe("\n");
});
