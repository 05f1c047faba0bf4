import { expect, test } from "vitest";
import { namespaceIn } from "../support/automation.ts";
import { useCluster } from "../support/cluster.ts";
import { environment, resource, yardIn } from "../support/environments.ts";
import { diary } from "../support/fleet.ts";
import { object } from "../support/manifests.ts";

const cluster = useCluster("--nodes", "4");
const onWorker = { target: { nodes: ["n4"] } };

test("due times and counts outlive a leader that is killed and one that is frozen", async () => {
  const { namespace, apply, emit, ended, list, status } = await namespaceIn(cluster.api);
  const { note, who } = diary();
  const steps = (word: string) => [{ shell: note(word) }];
  await cluster.api.apply({ objects: [object("Config", "default", { runs: { keep: 1000 } })] });
  await apply(
    [
      "CronJob",
      "tick",
      { schedule: "* * * * * *", overlap: "queue", ...onWorker, steps: steps("tick") },
    ],
    [
      "Trigger",
      "third",
      { event: "x", count: 3, within: "5m", ...onWorker, steps: steps("third") },
    ],
    ["Trigger", "each", { event: "x", ...onWorker, steps: steps("each") }],
  );
  const ticks = () => list("Run", "cronjob=tick");
  const reaches = (time: number) =>
    expect
      .poll(async () => Date.parse((await ticks()).at(-1)?.spec.dueAt), { timeout: 40_000 })
      .toBeGreaterThan(time);

  await emit("x");
  await ended(1, "trigger=each");
  await reaches(0);
  for (const [fault, remedy] of [
    ["kill", "start"],
    ["freeze", "thaw"],
  ] as const) {
    const leader = await cluster.leader();
    await cluster.dev(fault, leader);
    // Nobody leads yet, so the next leader has to find this for itself.
    await emit("x");
    await reaches(Date.now());
    await cluster.dev(remedy, leader);
    await reaches(Date.now());
  }

  await cluster.api.pause({ kind: "CronJob", namespace, name: "tick" });
  await expect
    .poll(async () => (await status("CronJob", "tick")).conditions[0].reason)
    .toBe("Paused");
  const dues = (await ticks()).map(({ spec }) => Date.parse(spec.dueAt));
  expect(dues).toEqual(dues.map((_, index) => (dues[0] ?? 0) + index * 1000));
  await ended(dues.length + 4);
  expect([who("tick").length, who("third").length, who("each").length]).toEqual([
    dues.length,
    1,
    3,
  ]);
}, 150_000);

test("an Environment comes up through the death of its leader, and no Run or Event is repeated", async () => {
  const { namespace, apply, lines, open, events, reaches } = await yardIn(cluster.api, "n4");
  const statusEndpoints = [{ url: `tcp://${cluster.address}:1`, failures: 1 }];
  await apply(
    environment("shop"),
    resource("db", [], { statusEndpoints }),
    resource("api", ["db"], { vars: { held: "api" } }),
    resource("web", ["api"]),
  );
  const coming = cluster.json(["env", "up", "shop", "-n", namespace]);
  await expect.poll(lines).toContain("make api");
  await reaches("db", { health: "unhealthy" });
  const leader = await cluster.leader();
  await cluster.dev("kill", leader);
  // Its Run ends while nobody leads.
  open("api");

  expect(await coming).toMatchObject({ phase: "succeeded", done: 3 });
  expect(lines()).toEqual(["make db", "make api", "make web"]);
  expect(await events("resource/up")).toHaveLength(3);
  expect(await events("resource/unhealthy")).toHaveLength(1);
});
