import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { toPlain } from "../../apis/values/plain.ts";
import { ok } from "../support/cli.ts";
import { readIfAny, useCluster } from "../support/cluster.ts";
import { EVERYWHERE, documents, manifest } from "../support/manifests.ts";
import { temporaryFolder } from "../support/temporary.ts";

const cluster = useCluster("--store", "embedded");

/** A TaskBook, in a namespace of its own, that keeps a file on each node and logs its handler. */
function site(namespace: string) {
  const folder = temporaryFolder();
  const text = (content: string, spec: object = {}, name = "web") =>
    manifest("TaskBook", name, {
      target: { nodes: ["n1", "n2"] },
      steps: [{ name: "conf", file: { path: `${folder}/{{ node.name }}`, content }, notify: "h" }],
      handlers: [{ name: "h", shell: `echo ${content} >> ${folder}/{{ node.name }}.log` }],
      ...spec,
    });
  const input = (...books: string[]) =>
    documents(manifest("Namespace", namespace, EVERYWHERE), ...books);
  return {
    text,
    path: (name: string) => join(folder, name),
    read: (name: string) => readIfAny(join(folder, name)),
    apply: async (...books: string[]) =>
      (await cluster.apply(input(...books), "-n", namespace)).runs,
    tend: (args: string[], ...books: string[]) =>
      cluster.tend([...args, "-n", namespace], { input: input(...books) }),
    json: (...args: string[]) => cluster.json([...args, "-n", namespace]),
    events: async (prefix: string) => {
      const { items } = await cluster.api.list({ kind: "Event", namespace });
      const specs = items.map(({ spec }) => toPlain(spec) as { type: string });
      return specs.filter(({ type }) => type.startsWith(prefix));
    },
    status: async () => {
      const { status } = await cluster.api.get({ kind: "TaskBook", namespace, name: "web" });
      return toPlain(status ?? null);
    },
  };
}

test("a node repairs a hand edit, runs the handler, and raises an Event", async () => {
  const { apply, events, json, path, read, text } = site("repair");
  await apply(text("right"));
  writeFileSync(path("n2"), "wrong");

  await expect
    .poll(() => events("drift/"))
    .toMatchObject([
      {
        type: "drift/repaired",
        node: "n2",
        data: { resources: [{ step: "conf", id: path("n2") }] },
      },
    ]);
  expect([read("n2"), read("n2.log"), read("n1.log")]).toEqual([
    "right",
    "right\nright\n",
    "right\n",
  ]);
  expect((await json("drift")).items).toEqual([]);
});

test("with report, the edit stays, and tend drift shows it", async () => {
  const { apply, events, path, read, tend, text } = site("report");
  await apply(text("right", { drift: "report" }));
  writeFileSync(path("n1"), "wrong");
  await expect.poll(() => events("drift/")).toMatchObject([{ type: "drift/detected", node: "n1" }]);

  const { status, stdout } = await tend(["drift", "--diff", "--exit-code"]);
  expect([status, read("n1")]).toEqual([3, "wrong"]);
  expect(stdout).toMatch(/^n1 +web +drifted +\S+n1 +conf\n[^]*-wrong/m);
  expect((await tend(["drift", "--nodes", "n2"])).stdout).toBe("No drift on 1 node.\n");
  expect((await tend(["drift", "--nodes", "n9"])).status).toBe(2);
  expect((await tend(["drift", "wbe"])).status).toBe(2);
});

test("repair waits for its TaskBook's run to end, and others go on meanwhile", async () => {
  const { apply, path, read, tend, text } = site("pause");
  const other = { steps: [{ file: { path: path("other"), content: "right" } }] };
  const gate = `touch ${path("waiting")}; until test -e ${path("go")}; do sleep 0.05; done`;
  const steps = [{ file: { path: path("own"), content: "right" } }, { shell: gate, timeout: "1m" }];
  const target = { nodes: ["n1"] };
  await apply(text("", { target, ...other }, "other"));
  writeFileSync(path("go"), "");
  await apply(text("", { target, steps }));
  for (const name of ["go", "waiting"]) rmSync(path(name));

  const running = tend(["run", "web"]);
  await expect.poll(() => existsSync(path("waiting"))).toBe(true);
  for (const name of ["own", "other"]) writeFileSync(path(name), "wrong");
  await expect.poll(() => read("other")).toBe("right");
  expect(read("own")).toBe("wrong");
  writeFileSync(path("go"), "");
  await ok(running);
  await expect.poll(() => read("own")).toBe("right");
});

test("a revert holds its revision off, on new nodes too, until the TaskBook changes", async () => {
  const { apply, json, path, read, status, tend, text } = site("revert");
  const spec = { target: { selector: "reverting=yes" } };
  for (const node of ["n1", "n2"]) await ok(cluster.tend(["label", "node", node, "reverting=yes"]));
  await apply(text("good", spec));
  const [bad] = await apply(text("bad", spec));

  const { runs } = await json("revert", bad.name);
  expect(runs).toMatchObject([
    { taskBook: "web", nodes: { n1: { changed: 2 }, n2: { changed: 2 } } },
  ]);
  expect([read("n1"), read("n1.log")]).toEqual(["good", "good\nbad\ngood\n"]);
  await expect.poll(status).toMatchObject({ conditions: [{ reason: "HeldOff" }] });

  await ok(cluster.tend(["label", "node", "n3", "reverting=yes"]));
  const { stdout } = await ok(tend(["plan", "-f", "-"], text("bad", spec)));
  expect([stdout.includes("held off"), stdout.includes("would change")]).toEqual([true, false]);
  const [again] = await apply(text("bad", spec));
  expect(again.nodes).toMatchObject({ n1: { heldOff: bad.name, changed: 0 } });
  writeFileSync(path("n2"), "edited");
  await expect.poll(() => read("n2")).toBe("good");
  expect(read("n3")).toBeUndefined();

  await apply(text("fixed", spec));
  expect(["n1", "n2", "n3"].map(read)).toEqual(["fixed", "fixed", "fixed"]);
});

test("a node that leaves the target lists orphans, or with prune: all undoes its part", async () => {
  const { apply, events, json, read, tend, text } = site("leave");
  await apply(text("a", { target: { all: true } }));
  await apply(text("a"));
  await expect.poll(() => events("prune/")).toMatchObject([{ type: "prune/orphaned", node: "n3" }]);
  expect((await json("drift")).items).toMatchObject([{ node: "n3", status: "orphan" }]);

  await apply(text("a", { target: { nodes: ["n1"] }, prune: "all" }));
  await expect.poll(() => [read("n2"), read("n2.log")]).toEqual([undefined, "a\na\n"]);
  await ok(tend(["delete", "taskbook", "web"]));
  await expect.poll(() => ["n1", "n3"].map(read)).toEqual([undefined, "a"]);

  const forgotten = await json("forget", "web");
  expect(forgotten).toMatchObject({ items: [{ node: "n3", step: "conf" }], problems: [] });
  expect([(await json("drift")).items, read("n3")]).toEqual([[], "a"]);
});

test("a second TaskBook that wants something else fails, unless the first gives it up", async () => {
  const { apply, read, tend, text } = site("conflict");
  await apply(text("a", { prune: "steps" }));
  for (const command of ["plan", "apply"]) {
    const { status, stderr } = await tend([command, "-f", "-"], text("b", {}, "rival"));
    expect([status, read("n1")]).toEqual([1, "a"]);
    expect(stderr).toContain("conflict/web wants something else");
  }
  await apply(text("b", {}, "rival"), text("a", { prune: "steps", steps: [] }));
  expect(read("n1")).toBe("b");
});

test("a plan shows nodes with the same diff once, and sees the TaskBooks before it", async () => {
  const { path, tend, text } = site("plan");
  const target = { all: true };
  const first = text("", { target, steps: [{ directory: { path: path("d") } }] }, "first");
  const steps = [
    { file: { path: path("d/f"), content: "same\n" } },
    { file: { path: path("d/g"), content: "{{ node.name == 'n3' }}\n" } },
  ];
  const { stdout } = await ok(tend(["plan", "-f", "-"], first, text("", { target, steps })));
  expect(stdout).toContain("n1,n2,n3 first would change directory");
  expect(stdout).toContain("n1,n2 web would change file");
  expect(stdout.match(/\+same|\+False|\+True|the same as on n1,n2/g)).toEqual([
    "+same",
    "+False",
    "the same as on n1,n2",
    "+True",
  ]);
});

test("a step that moves between TaskBooks is not pruned on the way, nor by a failed rename", async () => {
  const { apply, events, read, tend, text } = site("move");
  const prune = "all";
  await apply(text("a", { prune }));
  const moving = [text("a", { prune, steps: [] }), text("a", { prune }, "next")];
  expect((await ok(tend(["plan", "-f", "-"], ...moving))).stdout).not.toContain(
    "would change prune",
  );
  await apply(...moving);
  expect([read("n1"), read("n1.log")]).toEqual(["a", "a\n"]);

  const failing = text("a", {}, "renamed").replace('"steps":[', '"steps":[{"fail":"early"},');
  expect((await tend(["apply", "-f", "-"], failing)).status).toBe(1);
  await ok(tend(["delete", "taskbook", "next"]));
  await expect.poll(async () => (await events("prune/orphaned")).length).toBeGreaterThan(1);
  expect([read("n1"), read("n2")]).toEqual(["a", "a"]);
});

test("a node that was away goes by what a TaskBook said when it was deleted", async () => {
  const { apply, events, read, tend, text } = site("away");
  const target = { nodes: ["n3"] };
  await apply(text("a", { target, prune: "all" }));
  await cluster.dev("kill", "n3");
  await ok(tend(["apply", "-f", "-", "--no-wait"], text("a", { target: { nodes: ["n9"] } })));
  await ok(tend(["delete", "taskbook", "web"]));
  await cluster.dev("start", "n3");
  await expect.poll(() => events("prune/")).toMatchObject([{ type: "prune/orphaned" }]);
  expect(read("n3")).toBe("a");
});
