import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { manifest } from "../support/manifests.ts";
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
