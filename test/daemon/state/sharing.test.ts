import { expect, onTestFinished, test, vi } from "vitest";
import { commitTogether } from "../../../daemon/state/group-commit.ts";
import { Shuttle } from "../../../daemon/state/shuttle.ts";
import { Blobs } from "../../../daemon/store/blobs.ts";
import type { Transaction } from "../../../daemon/store/store.ts";
import { embeddedStore, keysOf, put } from "../store/fixtures.ts";

const absent = (key: string) => ({ key, modRevision: 0 });
const creating = (key: string, value = "") => ({
  guards: [absent(key)],
  operations: [put(key, value)],
});

async function setUp() {
  const store = await embeddedStore();
  const commit = async (it: Transaction) => (await store.commit(it)).committed;
  const together = async (all: Transaction[]) => {
    const verdicts = await commitTogether(all, commit);
    return Promise.all(all.map((it) => verdicts.get(it)!));
  };
  const revisions = async () =>
    new Set((await store.list("k/")).entries.map(({ modRevision }) => modRevision)).size;
  return { store, commit, together, revisions };
}

test("300 unrelated transactions are three writes, and share a blob", async () => {
  const { store, together, revisions } = await setUp();
  const { digest, writes } = await new Blobs(store).stage(Buffer.from("the same report"));
  const all = Array.from({ length: 300 }, (_, index) => ({
    guards: [absent("job"), absent(`k/${index}`)],
    operations: [...writes, put(`k/${index}`, "")],
  }));

  expect(await together(all)).toEqual(all.map(() => true));
  expect(await keysOf(store, "k/")).toHaveLength(300);
  expect(await revisions()).toBe(3);
  expect(String(await new Blobs(store).get(digest))).toBe("the same report");
});

test("a guard that fails stops only its own transaction", async () => {
  const { store, commit, together } = await setUp();
  await commit(creating("k/b", "old"));

  const verdicts = await together(["k/a", "k/b", "k/c"].map((key) => creating(key, "new")));

  expect(verdicts).toEqual([true, false, true]);
  const { entries } = await store.list("k/");
  expect(entries.map(({ value }) => String(value))).toEqual(["new", "old", "new"]);
});

test("of two that exclude each other only one is made, even if they write the same", async () => {
  const { together } = await setUp();
  const crossing = (mine: string, theirs: string) => ({
    guards: [absent(theirs)],
    operations: [put(mine, "")],
  });

  expect((await together([creating("k/a"), creating("k/a")])).sort()).toEqual([false, true]);
  expect((await together([crossing("x", "y"), crossing("y", "x")])).sort()).toEqual([false, true]);
});

test("a removal by prefix, or another value for a key, is a write of its own", async () => {
  const { store, together } = await setUp();
  const only = (operation: Transaction["operations"][0]) => ({
    guards: [],
    operations: [operation],
  });
  const removal = only({ kind: "deletePrefix", prefix: "k/" });

  await together([only(put("k/a", "1")), removal, only(put("k/b", "1")), only(put("k/b", "2"))]);

  const { entries } = await store.list("k/");
  expect(entries.map(({ key, value }) => `${key}=${String(value)}`)).toEqual(["k/b=2"]);
});

test("nobody joins a trip that has begun, and one that hangs holds up no other", async () => {
  let endFirst = () => {};
  const first = new Promise<void>((resolve) => (endFirst = resolve));
  onTestFinished(endFirst);
  const shuttle = new Shuttle(async (items: string[]) => {
    if (items.includes("a")) await first;
    return items;
  });

  const [a, ...later] = ["a", "b", "c"].map((item) => shuttle.take(item));

  expect(await Promise.all(later)).toEqual([
    ["b", "c"],
    ["b", "c"],
  ]);
  endFirst();
  expect(await a).toEqual(["a"]);
});

test("in a large cluster the next trip gathers for a while, but one who is alone goes at once", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const shuttle = new Shuttle(
    (items: string[]) => Promise.resolve(items),
    () => 200,
  );

  const [a, b] = ["a", "b"].map((item) => shuttle.take(item));
  expect(await a).toEqual(["a"]);
  await vi.advanceTimersByTimeAsync(199);
  void shuttle.take("c");
  await vi.advanceTimersByTimeAsync(1);
  expect(await b).toEqual(["b", "c"]);
  expect(await shuttle.take("d")).toEqual(["d"]);
});
