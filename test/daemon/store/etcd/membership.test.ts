import { expect, onTestFinished, test } from "vitest";
import { joinAsLearner, promoteWhenCaughtUp } from "../../../../daemon/store/etcd/membership.ts";
import { put, read, recordingLog, testSignal, write } from "../fixtures.ts";
import { TestCluster, type TestMember } from "./test-cluster.ts";

test("one member grows to three, past a join that was abandoned", async () => {
  const cluster = await TestCluster.start(4, { founders: 1 });
  onTestFinished(() => cluster.destroy());
  const [founder, quitter, second, third] = cluster.members;
  const optionsOf = ({ options: { name, peerUrl } }: TestMember) => ({
    name,
    peerUrl,
    endpoints: [founder!.options.clientUrl],
    credentials: cluster.credentials,
    log: recordingLog(),
    signal: testSignal(),
    abandonedAfterMs: 500,
  });
  const store = cluster.open({ endpoints: [founder!.options.clientUrl], discover: true });
  const learners = async () => (await store.status()).members.map((member) => member.isLearner);

  const firstAnswer = await joinAsLearner(optionsOf(quitter!));
  expect(await joinAsLearner(optionsOf(quitter!))).toEqual(expect.arrayContaining(firstAnswer));
  expect((await learners()).sort()).toEqual([false, true]);
  await write(store, put("k", "with a learner that never came"));

  await second!.start({ initialCluster: await joinAsLearner(optionsOf(second!)), isNew: false });
  const learnerFirst = cluster.open({}, second);
  await expect
    .poll(async () => (await store.status()).members)
    .toContainEqual({ name: "m2", isLearner: true, isReachable: true, isLeader: false });
  await write(learnerFirst, put("past the learner"));

  // A learner that is alive keeps its place, however long the next one has to wait.
  const waiting = { ...optionsOf(third!), abandonedAfterMs: 0 };
  const thirdJoin = joinAsLearner(waiting);
  await expect.poll(() => waiting.log.messages).toContain("waiting to join the store");
  await promoteWhenCaughtUp(optionsOf(second!));
  await third!.start({ initialCluster: await thirdJoin, isNew: false });
  await promoteWhenCaughtUp(optionsOf(third!));
  await promoteWhenCaughtUp(optionsOf(third!));

  await expect(promoteWhenCaughtUp(optionsOf(quitter!))).rejects.toThrow("has no member");
  await expect(joinAsLearner({ ...optionsOf(quitter!), name: "m2" })).rejects.toThrow("already");
  await expect
    .poll(async () => (await store.status()).members)
    .toMatchObject(
      ["m0", "m2", "m3"].map((name) => ({ name, isLearner: false, isReachable: true })),
    );
  await founder!.kill();
  expect(await read(store, "k")).toBe("with a learner that never came");
});

test("a join ends when its signal fires", async () => {
  const cluster = await TestCluster.start(2, { founders: 0 });
  onTestFinished(() => cluster.destroy());
  const joining = joinAsLearner({
    ...cluster.members[1]!.options,
    endpoints: [cluster.members[0]!.options.clientUrl],
    credentials: cluster.credentials,
    signal: AbortSignal.timeout(100),
  });
  await expect(joining).rejects.toMatchObject({ name: "TimeoutError" });
});
