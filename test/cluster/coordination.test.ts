import { afterEach, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { book, diary, runsOf, statusesOf } from "../support/fleet.ts";
import { manifest } from "../support/manifests.ts";
import { temporaryFolder } from "../support/temporary.ts";

const cluster = useCluster("--store", "embedded", "--nodes", "4");
const { apply, start, follow, command, at, status, readiness } = runsOf(cluster);
const ALL_WELL = "succeeded succeeded succeeded succeeded";
const group = (name: string, nodes: string[], maxDisrupted: number) =>
  manifest("NodeGroup", name, { nodes, maxDisrupted });

afterEach(async () => {
  for (const kind of ["TaskBook", "NodeGroup", "Variable"]) {
    const { items } = await cluster.api.list({ kind });
    const references = items.map(({ metadata: { name } }) => ({ kind, name }));
    if (references.length > 0) await cluster.api.delete(references);
  }
});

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

test("dependsOn waits on each node, leaves out those where it failed, and refuses cycles", async () => {
  const log = diary();
  const base = [{ shell: `${log.note("base")}; test {{ node.name }} != {{ sick }}` }];
  const sick = (name: string) => manifest("Variable", "sick", { values: { sick: name } });
  const [, web = ""] = await start(
    book("web", { dependsOn: "base", steps: [{ shell: log.note("web") }] }),
    book("base", { rollout: { batches: 1, maxFailures: 1 }, steps: base }),
    sick("n2"),
  );
  const run = await follow(web);
  expect(statusesOf(run)).toBe("succeeded untouched succeeded succeeded");
  expect(run.nodes["n2"]?.problem?.message).toBe(
    "it depends on the TaskBook base, which has failed here",
  );
  expect(log.lines().indexOf("n4 web")).toBeGreaterThan(log.lines().indexOf("n4 base"));

  await start(sick("none"));
  await expect.poll(() => log.who("web").sort()).toEqual(["n1", "n2", "n3", "n4"]);

  const input = book("base", { dependsOn: ["web"], steps: [] });
  const { status: code, stderr } = await cluster.tend(["apply", "-f", "-"], { input });
  expect([code, stderr]).toEqual([2, expect.stringContaining("base -> web -> base")]);
});

test("a bad revision harms its canary alone, is reverted, and does not spread", async () => {
  const log = diary();
  const path = `${log.folder}/{{ node.name }}.conf`;
  const version = (value: string) => manifest("Variable", "version", { values: { value } });
  const spec = {
    target: { selector: "absent!=yes" },
    rollout: {
      order: [{ nodes: ["n3"] }],
      batches: [1, "50%"],
      verify: [{ command: `grep -q good ${path}` }],
      verifyTimeout: "300ms",
      onFailure: "revert",
    },
    steps: [{ file: { path, content: "{{ value }}" }, notify: "restart" }],
    handlers: [{ name: "restart", shell: log.note(`$(cat ${path})`) }],
  };
  await cluster.tend(["label", "node", "n4", "absent=yes"]);
  await apply(book("canary", spec), version("good"));
  const run = await apply(book("canary", spec), version("bad"));
  expect(statusesOf(run)).toBe("untouched untouched failed");
  expect(run.problem?.message).toContain("halted after failing on n3");
  expect(log.lines().slice(3)).toEqual(["n3 bad", "n3 good"]);
  expect(await status("run", run.name)).toMatchObject({ revertedBy: expect.any(String) });
  await expect.poll(() => readiness("canary")).toBe("Halted");

  // A node that comes now gets the last revision that finished rolling out.
  await cluster.tend(["label", "node", "n4", "absent=no"]);
  await expect.poll(() => log.lines().slice(5)).toEqual(["n4 good"]);
  await cluster.settle();
  expect(log.who("bad")).toEqual(["n3"]);

  await start(version("good-again"));
  await expect.poll(() => log.who("good-again")).toHaveLength(4);
  expect(log.who("good-again")[0]).toBe("n3");
  await expect.poll(() => readiness("canary")).toBe("Converged");
});

test("maxFailures is a share of all targets, and a halt outlasts an unrelated change", async () => {
  const steps = [{ fail: "no", when: "node.name in ['n1', 'n2']" }];
  const rollout = (maxFailures: string) => ({ rollout: { batches: 2, maxFailures }, steps });
  expect(statusesOf(await apply(book("share", rollout("50%"))))).toBe(
    "failed failed succeeded succeeded",
  );
  expect(statusesOf(await apply(book("strict", rollout("49%"))))).toBe(
    "failed failed untouched untouched",
  );
  await start(manifest("Variable", "other", { values: { other: 1 } }));
  await cluster.settle();
  expect((await cluster.names("runs")).filter((it) => it.startsWith("strict"))).toHaveLength(1);
});

test("budgets bind all runs together, over groups that overlap and runs that have barriers", async () => {
  const log = diary();
  const work = (name: string, barrier: boolean) =>
    book(name, {
      steps: [
        { shell: log.note("in"), barrier },
        { shell: "sleep 0.02", serial: barrier ? 1 : undefined, notify: "done" },
      ],
      handlers: [{ name: "done", shell: log.note("out") }],
    });
  const [left, right] = [["n1", "n2", "n3"], ["n3", "n4"]]; // prettier-ignore
  const names = await start(
    group("left", left, 2),
    group("right", right, 1),
    work("a", true),
    work("b", false),
    work("c", true),
    work("d", false),
  );
  const exec = command("exec", "--all", "--", "true");
  const runs = await Promise.all([...names.map(follow), exec]);
  expect(runs.map(statusesOf)).toEqual(Array(5).fill(ALL_WELL));
  expect(log.mostBetween("in", "out", left)).toBe(2);
  expect(log.mostBetween("in", "out", right)).toBe(1);
});

test("a failed node keeps its slot from runs and repairs, until it converges or is released", async () => {
  const log = diary();
  const kept = book("kept", {
    target: { nodes: ["n1"] },
    steps: [{ file: { path: `${log.folder}/conf`, content: "right" }, notify: "restart" }],
    handlers: [{ name: "restart", shell: log.note("restart") }],
  });
  await apply(group("all", ["n1", "n2", "n3", "n4"], 1), kept);
  const breaking = (sick: string) =>
    book("breaking", { steps: [{ shell: `${log.note("try")}; test {{ node.name }} != ${sick}` }] });
  expect(statusesOf(await apply(breaking("n2")))).toBe("succeeded failed untouched untouched");

  // What changes nothing needs no slot.
  expect(statusesOf(await apply(kept))).toBe("succeeded");
  const waiter = { target: { nodes: ["n4"] }, steps: [{ command: "true", timeout: "1s" }] };
  const { nodes } = await apply(book("waiter", waiter));
  expect(nodes["n4"]?.problem?.message).toMatch(
    /slot in the group all, held by n2 \(failed in breaking/,
  );

  log.open("conf");
  await expect
    .poll(() => cluster.names("events"))
    .toContainEqual(expect.stringMatching(/^drift-rep/));
  expect(log.who("restart")).toEqual(["n1"]);
  await cluster.json(["release", "n2"]);
  await expect.poll(() => log.who("restart")).toEqual(["n1", "n1"]);

  // The node that holds the slot is mended first.
  await apply(breaking("n3"));
  expect(statusesOf(await apply(breaking("none")))).toBe(ALL_WELL);
  expect(log.who("try").slice(-4)).toEqual(["n3", "n1", "n2", "n4"]);
});

test("a pause holds runs and repair until it is resumed or expires", async () => {
  const log = diary();
  const path = `${log.folder}/{{ node.name }}`;
  const spec = (word: string) => ({
    rollout: { batches: 2 },
    steps: [{ file: { path, content: word } }, { shell: `${log.note(word)}; ${log.latch(word)}` }],
  });
  log.open("one");
  await cluster.json(["pause", "node", "n1", "--reason", "new disks"]);
  const run = await apply(book("pausing", spec("one")));
  expect([run.status, statusesOf(run)]).toEqual([
    "succeeded",
    "untouched succeeded succeeded succeeded",
  ]);
  expect(run.nodes["n1"]?.problem?.message).toContain("new disks");
  await cluster.json(["resume", "node", "n1"]);
  await expect.poll(() => readiness("pausing")).toBe("Converged");

  const [name = ""] = await start(book("pausing", spec("two")));
  await expect.poll(() => log.who("two")).toHaveLength(2);
  await cluster.json(["pause", "taskbook", "pausing", "--reason", "looks odd"]);
  log.open("two");
  await expect
    .poll(() => status("run", name))
    .toMatchObject({ waitingFor: "the TaskBook to be resumed" });
  expect(log.who("two")).toHaveLength(2);
  await cluster.json(["pause", "taskbook", "pausing", "--reason", "seen", "--for", "1s"]);
  expect(statusesOf(await follow(name))).toBe(ALL_WELL);
});

test("a cancelled rollout ends its waits, and continuous mode does not start it again", async () => {
  const log = diary();
  const steps = [{ shell: `${log.note("in")}; ${log.latch("never")}`, serial: 1 }];
  const [name = ""] = await start(book("cancelled", { rollout: { batches: 2 }, steps }));
  await at(name, /waiting for its turn/);
  await cluster.tend(["cancel", name]);
  const run = await follow(name);
  expect([run.status, statusesOf(run)]).toEqual(["cancelled", "failed failed untouched untouched"]);
  await cluster.settle();
  expect(log.who("in")).toHaveLength(1);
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
});

test("a revision stays halted when older runs end after it, and for a node that was away", async () => {
  const log = diary();
  const version = (value: string) => manifest("Variable", "version", { values: { value } });
  const work = `${log.note("{{ value }}")}; ${log.latch("{{ value }}")}; test {{ value }} != bad`;
  const spec = { target: { nodes: ["n2", "n3"] }, rollout: {}, steps: [{ shell: work }] };
  const [older = ""] = await start(book("halts", spec), version("one"));
  await expect.poll(() => log.who("one")).toHaveLength(2);
  const [newer = ""] = await start(book("halts", spec), version("two"));
  for (const name of [newer, older]) await cluster.tend(["cancel", name]);
  await Promise.all([older, newer].map(follow));
  await cluster.settle();
  await cluster.settle("n2");
  expect(log.who("two")).toEqual([]);

  log.open("bad");
  await cluster.json(["pause", "node", "n3", "--reason", "away"]);
  await start(version("bad"));
  await expect.poll(() => log.who("bad")).toEqual(["n2"]);
  await expect.poll(() => readiness("halts")).toBe("Halted");
  await cluster.json(["resume", "node", "n3"]);
  await cluster.settle("n3");
  expect(log.who("bad")).toEqual(["n2"]);
});

test("the next revision waits for the revert of the one before", async () => {
  const log = diary();
  const revision = (a: string, b: string) =>
    book("overtaking", {
      target: { nodes: ["n1"] },
      rollout: { onFailure: "revert" },
      steps: [
        { file: { path: `${log.folder}/b`, content: b } },
        { shell: `${log.note(a)}; ${log.latch("go")}; test ${a} = good` },
      ],
    });
  await start(revision("bad", "new"));
  await expect.poll(() => log.who("bad")).toEqual(["n1"]);
  const [name = ""] = await start(revision("good", "new"));
  log.open("go");
  expect((await follow(name)).nodes["n1"]).toMatchObject({ status: "succeeded", changed: 2 });
  expect(log.has("b")).toBe(true);
});

test("only its retry frees the slot of a command that failed", async () => {
  const log = diary();
  await start(group("all", ["n1", "n2"], 1));
  const failed = await command("exec", "--nodes", "n1", "--", "test", "-e", `${log.folder}/fixed`);
  await command("exec", "--nodes", "n1", "--", "true");
  const { name } = await command("exec", "--nodes", "n2", "--no-wait", "--", "true");
  await at(name, /held by n1/);
  log.open("fixed");
  await command("retry", failed.name);
  expect(statusesOf(await follow(name))).toBe("succeeded");
});
