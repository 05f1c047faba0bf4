import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { candidate, canWrite } from "../candidate.ts";
import { put, read, summaryOf, testSignal, write } from "../fixtures.ts";
import { TestCluster } from "./test-cluster.ts";

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await TestCluster.start(3);
});
beforeEach(() => cluster.heal());
afterAll(() => cluster.destroy());

test.each([
  ["kill", "leader"],
  ["freeze", "follower"],
  ["freeze", "leader"],
] as const)("%s the %s: each write is applied and seen exactly once", async (fault, role) => {
  const victim = (await cluster.roles())[role];
  const store = cluster.open({}, victim);
  const lease = await store.grantLease(60);
  const start = await write(store, put("start"));
  const seen: string[] = [];
  const watching = (async () => {
    for await (const batch of store.watch("w/", start, testSignal())) {
      if (batch.changes[0]?.key === "w/end") break;
      seen.push(`${batch.revision} ${summaryOf(batch)}`);
    }
  })();

  const acknowledged: [number, string][] = [];
  const writers = ["a", "b", "c", "d"].map(async (writer) => {
    for (let n = 0; n < 20; n++) {
      if (writer === "a" && n === 8) await victim[fault]();
      const revision = await write(store, put(`w/${writer}`, `${n}`));
      acknowledged.push([revision, `w/${writer}=${n}`]);
    }
  });
  await Promise.all(writers);
  expect(await store.renewLease(lease)).toBe(true);
  await expect.poll(() => seen.length).toBeGreaterThanOrEqual(80);

  // Whatever the victim still holds gets its chance to be applied again.
  await cluster.heal();
  await write(store, put("w/end"));
  await watching;
  expect(seen).toEqual(acknowledged.sort(([a], [b]) => a - b).map((each) => each.join(" ")));
});

test("with two of three gone, calls name the lost quorum, and work once it is back", async () => {
  const [survivor, killed, frozen] = cluster.members;
  const store = cluster.open({ endpoints: [survivor!.options.clientUrl], discover: true });
  await write(store, put("k", "kept"));
  expect((await store.status()).members.filter((member) => member.isReachable)).toHaveLength(3);

  await killed!.kill();
  await frozen!.freeze();

  const options = { timeoutMs: 1000 };
  const lost = { code: "NoQuorum", message: expect.stringMatching(/lost quorum: 1 of 3 members/) };
  const [status] = await Promise.all([
    store.status(),
    expect(store.commit({ guards: [], operations: [put("x")] }, options)).rejects.toMatchObject(
      lost,
    ),
    expect(store.get("k", options)).rejects.toMatchObject(lost),
  ]);
  expect(status.hasQuorum).toBe(false);
  expect(status.members.map((member) => member.isReachable)).toEqual([true, false, false]);

  await cluster.heal();
  await survivor!.kill();
  expect(await read(store, "k")).toBe("kept");
});

test("a leader cut off with its member is replaced, and its fenced writes are rejected", async () => {
  const { leader, follower } = await cluster.roles();
  const cutOff = cluster.open({ prefix: "election/", endpoints: [leader.options.clientUrl] });
  const old = candidate(cutOff, "old", { ttlSeconds: 2 });
  await expect.poll(old.isLeading).toBe(true);
  const next = candidate(cluster.open({ prefix: "election/" }, follower), "next");
  const term = old.terms.at(-1);

  await leader.freeze();

  await expect.poll(next.isLeading).toBe(true);
  expect(old.isLeading()).toBe(false);
  await cluster.heal();
  expect(await canWrite(cutOff, term)).toBe(false);
  expect(await canWrite(cutOff, next.terms.at(-1))).toBe(true);
});
