import { afterEach, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { ALL_WELL, book, diary, group, runsOf, statusesOf } from "../support/fleet.ts";
import { manifest } from "../support/manifests.ts";

const cluster = useCluster("--store", "embedded", "--nodes", "4");
const { apply, start, follow, command, at, status, readiness, clear } = runsOf(cluster);

afterEach(clear);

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

test("after waits for all nodes, leaves out those that failed, and follows a later run", async () => {
  const log = diary();
  const values = (sick: string) => manifest("Variable", "sick", { values: { sick } });
  const first = book("first", {
    target: { nodes: ["n1", "n2"] },
    rollout: { batches: 1, maxFailures: 1 },
    steps: [
      { shell: `${log.note("first")}; test {{ node.name }} != {{ sick }}` },
      { set: { seen: "{{ sick }}-{{ run.batch | join }}-{{ run.nodes | join }}" }, keep: true },
    ],
  });
  const second = book("second", {
    target: { nodes: ["n3"] },
    after: "first",
    steps: [{ shell: log.note("second") }],
  });
  const third = book("third", {
    after: "second",
    rollout: { batches: 1 },
    steps: [{ shell: log.note("{{ seen | default('none') }}") }],
  });
  const run = await follow((await start(third, second, first, values("n1"))).at(-1) ?? "");
  expect(statusesOf(run)).toBe("untouched succeeded succeeded succeeded");
  expect(run.nodes["n1"]?.problem?.message).toContain("first, which has failed here");
  expect(log.lines().join()).toBe("n1 first,n2 first,n3 second,n2 n1-n2-n1n2,n3 none,n4 none");

  await start(values("nobody"));
  await expect
    .poll(() => log.lines().slice(6).join())
    .toBe("n1 first,n2 first,n1 nobody-n1-n1n2,n2 nobody-n2-n1n2");

  const halting = book("first", { rollout: { batches: 1 }, steps: [{ fail: "no" }] });
  const stopped = await follow((await start(halting, second)).at(-1) ?? "");
  expect(stopped.nodes["n3"]?.problem?.message).toContain("first, which has halted");

  const input = book("first", { after: "third", steps: [] });
  const { stderr } = await cluster.tend(["apply", "-f", "-"], { input });
  expect(stderr).toContain('"after" makes a cycle: first -> third -> second -> first');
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
  expect(await apply(book("canary", spec))).toMatchObject({ status: "failed", nodes: {} });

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

test("a dependency goes first to the node whose slot its dependent is waiting to free", async () => {
  const log = diary();
  const target = { nodes: ["n1", "n2"] };
  const base = (code: string) => book("base", { target, steps: [{ shell: code }] });
  const check = `test {{ node.name }} = n1 -o -e ${log.folder}/fixed`;
  const app = book("app", { target, dependsOn: "base", steps: [{ command: check }] });
  await Promise.all((await start(group("all", target.nodes, 1), base("true"), app)).map(follow));
  const runs = await Promise.all((await start(base(`touch ${log.folder}/fixed`), app)).map(follow));
  expect(runs.map(({ status }) => status)).toEqual(["succeeded", "succeeded"]);
});

test("a release frees what a failure holds, and not what a run at work on that node does", async () => {
  const log = diary();
  const onN2 = { target: { nodes: ["n2"] } };
  await apply(
    group("all", ["n1", "n2"], 1),
    book("failing", { ...onN2, steps: [{ command: "false" }] }),
  );
  const steps = [{ shell: `${log.note("in")}; ${log.latch("out")}` }];
  const [working = ""] = await start(book("working", { ...onN2, steps }));
  await expect.poll(() => log.who("in")).toEqual(["n2"]);

  expect(await cluster.api.release("n2")).toMatchObject([{ taskBook: "failing" }]);
  expect((await cluster.api.restraints()).slots).toMatchObject([{ node: "n2", run: working }]);
  log.open("out");
  await follow(working);
  expect((await cluster.api.restraints()).slots).toEqual([]);
});
