import { afterEach, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { ALL_WELL, book, diary, runsOf, statusesOf } from "../support/fleet.ts";
import { manifest } from "../support/manifests.ts";
import { temporaryFolder } from "../support/temporary.ts";

const cluster = useCluster("--store", "embedded", "--nodes", "4");
const { apply, start, follow, command, at, status, clear } = runsOf(cluster);

afterEach(clear);

test("serial lets that many in at once, into an include with a loop too", async () => {
  const log = diary();
  const site = temporaryFolder({
    "steps/work.yaml": JSON.stringify([
      { shell: `${log.note("in")}; ${log.latch("go")}` },
      { shell: "sleep 0.02", loop: [1, 2] },
      { shell: log.note("out") },
    ]),
    "site.yaml": book("serial", {
      steps: [{ include: "work.yaml", serial: 2, when: "node.name != 'n1'" }],
    }),
  });
  const { runs } = await cluster.json(["apply", "-f", site, "--no-wait"]);
  await at(runs[0].name, /waiting for its turn in a serial step, after n\d, n\d/);
  log.open("go");
  expect(statusesOf(await follow(runs[0].name))).toBe(ALL_WELL);
  expect(log.who("out").sort()).toEqual(["n2", "n3", "n4"]);
  expect(log.mostBetween("in", "out")).toBe(2);
});

test("once: first waits for the first node, unless that has failed or gone on to a barrier", async () => {
  const log = diary();
  const steps = [
    { shell: log.latch("go"), when: "node.name == 'n1'" },
    { shell: log.note("one"), once: "first" },
    { shell: log.note("two"), once: "first", when: "node.name != 'n1'" },
    { log: "together", barrier: true },
    { fail: "out", when: "node.name in ['n1', 'n2']" },
    { shell: log.note("three"), once: "first" },
  ];
  const [name = ""] = await start(book("first", { steps }));
  await at(name, /waiting for n1, which is to run this step for all/);
  log.open("go");
  expect(statusesOf(await follow(name))).toBe("failed failed succeeded succeeded");
  expect(["one", "two", "three"].map((word) => log.who(word))).toEqual([["n1"], ["n2"], ["n3"]]);
});

test("a barrier holds nodes that skip its step, and whose loops differ", async () => {
  const log = diary();
  const steps = [
    {
      steps: [{ shell: log.note("item"), barrier: true }],
      loop: "{{ range(node.name[1] | int - 1) | list }}",
    },
    { shell: `${log.latch("go")}; ${log.note("slow")}`, when: "node.name == 'n3'", barrier: true },
    { shell: log.note("after") },
  ];
  const [name = ""] = await start(book("barrier", { steps }));
  await at(name, /waiting for n3 at a barrier/);
  log.open("go");
  expect(statusesOf(await follow(name))).toBe(ALL_WELL);
  const words = log.lines().map((line) => line.split(" ")[1]);
  expect(words.join(" ")).toBe(`${"item ".repeat(6)}slow${" after".repeat(4)}`);
});

test("if one fails at or before a barrier, all do, and a retry repeats only what failed", async () => {
  const log = diary();
  const check = `test {{ node.name }} != n2 -o -e ${log.folder}/fixed`;
  const steps = [
    { shell: `${log.note("try")}; ${check}`, barrier: true },
    { shell: log.note("after") },
  ];
  const run = await apply(book("together", { steps }));
  expect(statusesOf(run)).toBe("failed failed failed failed");
  expect(run.nodes["n4"]?.problem?.message).toContain("n2 failed this step");

  log.open("fixed");
  expect(statusesOf(await command("retry", run.name))).toBe(ALL_WELL);
  expect(log.who("try").sort()).toEqual(["n1", "n2", "n2", "n3", "n4"]);
  expect(log.who("after")).toHaveLength(4);

  const early = [
    { fail: "no", when: "node.name == 'n3'" },
    { log: "x", barrier: true },
  ];
  const { nodes } = await apply(book("early", { steps: early }));
  expect(nodes["n1"]?.problem?.message).toContain("n3 failed before it");
});

test("once runs on one node across batches, even the last, and all get its result as data", async () => {
  const log = diary();
  const steps = [
    { shell: log.note("last"), once: true, when: "node.name == 'n4'" },
    {
      shell: `${log.note("run")}; printf '{{ '{{' }} 6*7 }} %s' $$`,
      once: "run",
      register: "made",
    },
    { steps: [{ set: { maker: "{{ node.name }}" } }], once: true },
    { shell: log.note("{{ item }}"), once: "cluster", loop: ["a", "b"] },
    { log: "{{ made.stdout }} {{ maker }}" },
  ];
  const spec = { rollout: { batches: [1] }, steps };
  const { nodes } = await apply(book("once", spec));
  const said = Object.values(nodes).map(({ steps }) => steps.at(-1)?.log);
  expect([...new Set(said)]).toEqual([expect.stringMatching(/^\{\{ 6\*7 \}\} \d+ n1$/)]);
  await apply(book("once", { ...spec, rollout: undefined }));
  expect(["a", "b", "last"].map(log.who)).toEqual([["n1"], ["n1"], ["n4", "n4"]]);
  expect(log.who("run")).toHaveLength(2);
});

test("a once step whose node dies in it is unknown, and only a retry runs it again", async () => {
  const log = diary();
  const steps = [{ shell: `${log.note("run")}; ${log.latch("go")}`, once: "cluster" }];
  const spec = { target: { nodes: ["n2", "n3"] }, rollout: { batches: 1, maxFailures: 1 }, steps };
  const [name = ""] = await start(book("lost", spec));
  await expect.poll(() => log.who("run")).toEqual(["n2"]);
  await cluster.dev("kill", "n2");
  log.open("go");
  await cluster.dev("start", "n2");

  const { nodes } = await follow(name);
  expect(nodes["n2"]).toMatchObject({ status: "failed", unknown: 1 });
  expect(nodes["n3"]?.problem?.message).toMatch(/n2 began this step .* unknown/);
  const again = await apply(book("lost", spec));
  expect(log.who("run")).toEqual(["n2"]);
  expect(statusesOf(await command("retry", again.name))).toBe("succeeded succeeded");
  expect(log.who("run")).toEqual(["n2", "n2"]);
});

test("once runs again at each flush and in each attempt of a group", async () => {
  const log = diary();
  const flaky = `${log.note("try")}; test $(grep -c try ${log.folder}/diary) = 2`;
  const steps = [
    { command: "true", notify: "reload" },
    { flushHandlers: true },
    { steps: [{ shell: flaky, once: true }], retry: { every: "1ms" }, notify: "reload" },
  ];
  const handlers = [{ name: "reload", shell: log.note("reload"), once: true }];
  expect(statusesOf(await apply(book("again", { steps, handlers })))).toBe(ALL_WELL);
  expect([log.who("try").length, log.who("reload").length]).toEqual([2, 2]);
});

test("a node that is rescued, or goes on to `always`, has not passed the barriers that it left out", async () => {
  const log = diary();
  const group = {
    steps: [
      { fail: "no", when: "node.name == 'n2'" },
      { log: "ready", barrier: true },
      { shell: log.note("cutover") },
    ],
    rescue: [{ log: "rescued" }],
    always: [{ log: "done", barrier: true }],
  };
  expect(statusesOf(await apply(book("rescued", { steps: [group] })))).toBe(ALL_WELL);
  expect(log.lines()).toEqual([]);
});

test("a node that becomes a target waits for a serial run that is under way", async () => {
  const log = diary();
  const members = (...nodes: string[]) => manifest("NodeGroup", "some", { nodes });
  const steps = [{ shell: `${log.note("in")}; ${log.latch("go")}; ${log.note("out")}`, serial: 1 }];
  await start(members("n1"), book("joined", { target: { groups: ["some"] }, steps }));
  await expect.poll(() => log.who("in")).toEqual(["n1"]);
  await start(members("n1", "n2"));
  await cluster.settle("n3");
  log.open("go");
  await expect.poll(() => log.who("out")).toEqual(["n1", "n2"]);
  expect(log.mostBetween("in", "out")).toBe(1);
});

test("a run that is retried twice repeats nothing that had succeeded", async () => {
  const log = diary();
  const steps = [{ shell: log.note("migrate") }, { command: `test -e ${log.folder}/fixed` }];
  const { name } = await apply(book("twice", { steps }));
  await command("retry", name);
  log.open("fixed");
  await command("retry", name, "--nodes", "n1");
  expect(Object.keys((await command("retry", name)).nodes)).toEqual(["n2", "n3", "n4"]);
  expect(log.who("migrate")).toHaveLength(4);

  await apply(book("twice", { steps: [] }));
  expect((await command("retry", name)).problem?.message).toContain("has been changed since");
});

test("continuous mode does not give a node that was away a once step whose outcome is unknown", async () => {
  const log = diary();
  const steps = [{ shell: `${log.note("migrate")}; ${log.latch("go")}`, once: true }];
  await cluster.json(["pause", "node", "n3", "--reason", "away"]);
  const [name = ""] = await start(book("doubt", { target: { nodes: ["n2", "n3"] }, steps }));
  await expect.poll(() => log.who("migrate")).toEqual(["n2"]);
  await cluster.dev("kill", "n2");
  log.open("go");
  await cluster.dev("start", "n2");
  await follow(name);
  await cluster.json(["resume", "node", "n3"]);
  await expect.poll(() => status("taskbook", "doubt")).toMatchObject({ nodes: { failed: 2 } });
  expect(log.who("migrate")).toEqual(["n2"]);
});

test("a repair's handler that was in flight at a kill is left to the next run", async () => {
  const log = diary();
  const spec = {
    target: { nodes: ["n2"] },
    steps: [{ file: { path: `${log.folder}/conf`, content: "right" }, notify: "restart" }],
    handlers: [
      { name: "restart", shell: `${log.note("restart")}; ${log.latch("go")}; rm ${log.folder}/go` },
    ],
  };
  log.open("go");
  await apply(book("repaired", spec));
  log.open("conf");
  await expect.poll(() => log.who("restart")).toHaveLength(2);
  await cluster.dev("kill", "n2");
  await cluster.dev("start", "n2");
  await cluster.settle("n2");
  const { stdout } = await cluster.tend(["drift", "repaired"]);
  log.open("go");
  expect([stdout, log.who("restart").length]).toEqual([expect.stringContaining("owed"), 2]);
});
