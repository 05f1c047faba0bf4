import { join } from "node:path";
import { expect, test } from "vitest";
import { namespaceIn } from "../support/automation.ts";
import { readIfAny, useCluster } from "../support/cluster.ts";
import { diary } from "../support/fleet.ts";
import { object } from "../support/manifests.ts";

const cluster = useCluster("--store", "embedded", "--nodes", "2");
const NEVER_TODAY = "0 0 29 2 *";
const target = { nodes: ["n2"] };

/** A CronJob, run now, that is in the middle of a command until the latch "go" opens. */
async function duringBackup(more: object = {}, after: object[] = []) {
  const space = await namespaceIn(cluster.api);
  const { namespace, apply } = space;
  const book = diary();
  const { note, latch, lines } = book;
  const steps = [{ shell: `${note("begun")}; ${latch("go")}` }, ...after, { shell: note("done") }];
  await apply(
    ["TaskBook", "backup", { mode: "manual", target, steps }],
    ["CronJob", "backup", { schedule: NEVER_TODAY, taskBooks: ["backup"], ...more }],
  );
  const again = () => cluster.api.runCronJob({ namespace, name: "backup" });
  const backup = await again();
  await expect.poll(lines).toEqual(["n2 begun"]);

  return {
    ...space,
    ...book,
    backup,
    again,
    outcomeOf: async (run: { name: string }) =>
      (await cluster.api.follow({ namespace, name: run.name })).status,
    async start(name: string, spec: object) {
      await cluster.api.create(object("Run", name, spec, { namespace }));
      return { name };
    },
    /** What must not happen on n2 gets the time that a slow Run on n1 takes. */
    async allowTime() {
      const spec = {
        taskBook: "clock",
        target: { nodes: ["n1"] },
        steps: [{ command: "sleep 1" }],
      };
      await cluster.api.create(object("Run", "clock", spec, { namespace }));
      await cluster.api.follow({ namespace, name: "clock" });
    },
  };
}

test("a Trigger heals during a backup, which goes on only when that has ended", async () => {
  const scene = await duringBackup();
  const { apply, emit, note, latch, open, lines, backup, allowTime, outcomeOf } = scene;
  const steps = [{ shell: `${note("healing")}; ${latch("heal")}` }, { shell: note("healed") }];
  await apply(["Trigger", "heal", { event: "web/down", steps }]);
  await emit("web/down", { node: "n2" });
  await expect.poll(lines).toEqual(["n2 begun", "n2 healing"]);

  open("go");
  await allowTime();
  open("heal");
  expect(await outcomeOf(backup)).toBe("succeeded");
  expect(lines()).toEqual(["n2 begun", "n2 healing", "n2 healed", "n2 done"]);
});

test("overlap: allow has Runs side by side, up to what a node takes", async () => {
  const { again, who, open, ended } = await duringBackup({ overlap: "allow" });
  for (let count = 0; count < 10; count++) await again();
  await expect.poll(() => who("begun").length).toBe(9);
  expect(who("done")).toEqual([]);

  open("go");
  const runs = await ended(11);
  expect(runs.map(({ status }) => status.phase)).toEqual(Array(11).fill("succeeded"));
  expect(who("done")).toHaveLength(11);
});

test("another Run of its TaskBook waits, and others overtake that", async () => {
  const { start, note, open, lines, outcomeOf } = await duringBackup();
  const second = await start("second", { taskBook: "backup" });
  const other = await start("other", { taskBook: "x", target, steps: [{ shell: note("other") }] });
  expect(await outcomeOf(other)).toBe("succeeded");
  open("go");
  expect(await outcomeOf(second)).toBe("succeeded");
  expect(lines()).toEqual(["n2 begun", "n2 other", "n2 done", "n2 begun", "n2 done"]);
});

test.each([
  ["the CronJob is exclusive", { exclusive: true }, []],
  ["the other may reboot", {}, [{ reboot: { ifRequired: true }, when: false }]],
])("nothing comes in between if %s", async (_, more, rest) => {
  const { start, allowTime, note, open, lines, outcomeOf } = await duringBackup(more);
  const steps = [{ shell: note("other") }, ...rest];
  const other = await start("other", { taskBook: "x", target, steps });
  await allowTime();
  open("go");
  expect(await outcomeOf(other)).toBe("succeeded");
  expect(lines()).toEqual(["n2 begun", "n2 done", "n2 other"]);
});

test("once it has changed a resource, neither a Run nor a repair comes in between", async () => {
  const { folder, note, latch, open, lines } = diary();
  const path = join(folder, "mode");
  const file = (content: string) => ({ file: { path, content } });
  const owner = await namespaceIn(cluster.api);
  await owner.apply(["TaskBook", "site", { target, steps: [file("open")] }]);
  await owner.ended(1);

  const copying = [file("closed"), { shell: `${note("copying")}; ${latch("copied")}` }];
  const scene = await duringBackup({}, copying);
  const { start, allowTime, outcomeOf } = scene;
  const other = (name: string) =>
    start(name, { taskBook: "x", target, steps: [{ shell: note(name) }] });
  await outcomeOf(await other("early"));
  scene.open("go");
  await expect.poll(lines).toEqual(["n2 early", "n2 copying"]);

  const late = await other("late");
  await allowTime();
  expect([readIfAny(path), lines()]).toEqual(["closed", ["n2 early", "n2 copying"]]);
  open("copied");
  expect(await outcomeOf(late)).toBe("succeeded");
  await expect.poll(() => readIfAny(path)).toBe("open");
});

test("one in the background can be cancelled", async () => {
  const { namespace, start, lines, backup, outcomeOf } = await duringBackup();
  await outcomeOf(await start("other", { taskBook: "x", target, steps: [{ log: "passing" }] }));
  await cluster.api.cancel({ namespace, name: backup.name });
  expect(await outcomeOf(backup)).toBe("cancelled");
  expect(lines()).toEqual(["n2 begun"]);
});

test("after a kill, no command of either Run is run again", async () => {
  const { start, note, latch, lines, backup, outcomeOf } = await duringBackup();
  const steps = [{ shell: `${note("other")}; ${latch("never")}` }];
  const other = await start("other", { taskBook: "x", target, steps });
  await expect.poll(lines).toEqual(["n2 begun", "n2 other"]);

  await cluster.dev("kill", "n2");
  await cluster.dev("start", "n2");
  expect([await outcomeOf(backup), await outcomeOf(other)]).toEqual(["failed", "failed"]);
  expect(lines()).toEqual(["n2 begun", "n2 other"]);
});
