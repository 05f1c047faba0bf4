import { randomBytes } from "node:crypto";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { type Guard, TRANSACTION_LIMITS } from "../../../daemon/store/store.ts";
import { TestCluster } from "./etcd/test-cluster.ts";
import { embeddedStore, keysOf, put, read, summaryOf, take, write } from "./fixtures.ts";

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await TestCluster.start(1);
});
afterAll(() => cluster.destroy());

describe.each([
  { backend: "embedded", open: () => embeddedStore() },
  { backend: "etcd", open: async () => cluster.open() },
])("the $backend store", ({ backend, open }) => {
  test("keeps bytes, and the revisions that made and changed a key", async () => {
    const store = await open();
    const key = "ключ/".padEnd(800, "k");
    const value = Buffer.of(0, 255, 10);
    expect(await store.get(key)).toBeUndefined();

    const createRevision = await write(store, put(key));
    expect((await store.get(key))?.value).toEqual(Buffer.alloc(0));
    const modRevision = await write(store, put(key, value));

    expect(modRevision).toBeGreaterThan(createRevision);
    expect(await store.get(key)).toEqual({ key, value, createRevision, modRevision });
  });

  test("lists a prefix in byte order, and nothing of its own", async () => {
    const store = await open();
    const keys = ["a", "a/", "a/10", "a/2", "a/\uffff", "a/😀", "a0"];
    const revision = await write(store, ...keys.toReversed().map((key) => put(key, "v")));

    expect(await keysOf(store)).toEqual(keys);
    const listing = await store.list("a/", { keysOnly: true });
    expect(listing.revision).toBeGreaterThanOrEqual(revision);
    expect(listing.entries.map(({ key }) => key)).toEqual(keys.slice(1, -1));
    expect(listing.entries.every(({ value }) => value.length === 0)).toBe(true);
  });

  test("lists many keys at one revision while they change", async () => {
    const store = await open();
    for (let group = 0; group < 15; group++) {
      await write(store, ...Array.from({ length: 100 }, (_, n) => put(`k/m${group}-${n}`)));
    }
    await write(store, put("k/a", "0"), put("k/z", "0"));
    let isListing = true;
    const writing = (async () => {
      for (let n = 1; isListing; n++) await write(store, put("k/a", `${n}`), put("k/z", `${n}`));
    })();

    const listings = [await store.list("k/"), await store.list("k/"), await store.list("k/")];
    isListing = false;
    await writing;

    for (const { entries, revision } of listings) {
      expect(entries).toHaveLength(1502);
      expect(entries.at(-1)?.value).toEqual(entries[0]?.value);
      expect(entries[0]?.modRevision).toBeLessThanOrEqual(revision);
    }
  });

  test("lists and replays values that together pass gRPC's 4 MiB", async () => {
    const store = await open();
    const start = (await store.list("")).revision;
    const value = randomBytes(TRANSACTION_LIMITS.bytes - 10);
    for (let n = 0; n < 8; n++) await write(store, put(`big/${n}`, value));

    const listed = (await store.list("big/")).entries;
    const watched = (await take(store, "big/", start, 8)).map(({ changes }) => changes[0]?.entry);

    for (const entries of [listed, watched]) {
      expect(entries.map((entry) => entry?.value.equals(value))).toEqual(Array(8).fill(true));
    }
  });

  test("applies a transaction only if every guard holds", async () => {
    const store = await open();
    const created = await write(store, put("a"));
    const changed = await write(store, put("a"));
    const holding = [
      { key: "a", createRevision: created },
      { key: "a", modRevision: changed },
      { key: "absent", createRevision: 0 },
      { key: "absent", modRevision: 0 },
    ];
    const attempt = (guards: Guard[]) => store.commit({ guards, operations: [put("b"), put("c")] });

    for (const failing of [
      { key: "a", createRevision: changed },
      { key: "a", modRevision: created },
      { key: "a", createRevision: 0 },
      { key: "absent", modRevision: created },
    ]) {
      expect(await attempt([...holding, failing])).toEqual({ committed: false });
    }
    expect(await keysOf(store)).toEqual(["a"]);
    expect(await attempt(holding)).toMatchObject({ committed: true });
    expect(await keysOf(store)).toEqual(["a", "b", "c"]);
  });

  test("lets one of many racing creations win", async () => {
    const store = await open();
    const guards = [{ key: "k", createRevision: 0 }];
    const outcomes = await Promise.all(
      Array.from({ length: 20 }, (_, n) =>
        store.commit({ guards, operations: [put("k", `${n}`)] }),
      ),
    );
    const winners = outcomes.flatMap(({ committed }, n) => (committed ? [`${n}`] : []));
    expect(winners).toEqual([await read(store, "k")]);
  });

  test("takes a transaction at every limit, and refuses one past any", async () => {
    const store = await open();
    const keys = Array.from({ length: 120 }, (_, n) => `${n}`.padEnd(1024, "k"));
    const guards = keys.map((key) => ({ key, modRevision: 0 }));
    const value = Buffer.alloc(Math.floor(TRANSACTION_LIMITS.bytes / 120) - 1024);
    const operations = keys.map((key) => put(key, value));

    for (const excessive of [
      { guards: [...guards, { key: "x", modRevision: 0 }], operations },
      { guards, operations: [...operations, put("x")] },
      { guards, operations: [put("x", Buffer.alloc(TRANSACTION_LIMITS.bytes))] },
      { guards, operations: [put("x".repeat(1025))] },
    ]) {
      await expect(store.commit(excessive)).rejects.toMatchObject({ code: "LimitExceeded" });
    }
    const twice = write(store, put("a/b"), { kind: "deletePrefix", prefix: "a/" });
    await expect(twice).rejects.toThrow("twice");
    expect(await store.commit({ guards, operations })).toMatchObject({ committed: true });
  });

  test("watches past and future changes, one revision to a batch", async () => {
    const store = await open();
    const start = await write(store, put("w/before"));
    const first = await write(store, put("w/a", "1"), put("other"), put("w/b", "2"));
    await write(store, put("other"), { kind: "delete", key: "w/absent" });
    const second = await write(store, { kind: "delete", key: "w/before" });

    const watching = take(store, "w/", start, 3);
    const third = await write(store, { kind: "deletePrefix", prefix: "w/" });

    const batches = await watching;
    expect(batches.map(summaryOf)).toEqual(["w/a=1 w/b=2", "-w/before", "-w/a -w/b"]);
    expect(batches.map(({ revision }) => revision)).toEqual([first, second, third]);
    expect(await keysOf(store)).toEqual(["other"]);
  });

  test("replays a backlog of more than a thousand revisions", async () => {
    const store = await open();
    const start = await write(store, put("start"));
    const revisions: number[] = [];
    for (let round = 0; round < 21; round++) {
      const writes = Array.from({ length: 50 }, (_, n) => write(store, put(`w/${n}`)));
      revisions.push(...(await Promise.all(writes)));
    }
    const batches = await take(store, "w/", start, revisions.length);
    expect(batches.map(({ revision }) => revision)).toEqual(revisions.sort((a, b) => a - b));
  });

  test.each(["its signal", "closing the store"])("ends a waiting watch on %s", async (cause) => {
    const store = await open();
    const controller = new AbortController();
    const start = await write(store, put("start"));
    await write(store, put("w"));
    const watch = store.watch("w", start, controller.signal)[Symbol.asyncIterator]();
    await watch.next();

    const next = watch.next();
    if (cause === "its signal") controller.abort();
    else await store.close();

    expect(await next).toMatchObject({ done: true });
  });

  test("compacts history, and tells a watcher who needed it", async () => {
    const store = await open();
    const old = await write(store, put("kept", "1"), put("dropped"));
    const edge = await write(store, { kind: "delete", key: "dropped" });
    await write(store, put("new", "2"));

    for (const revision of [edge, edge, old]) await store.compact(revision);

    await expect(take(store, "", old, 1)).rejects.toMatchObject({ code: "Expired" });
    expect((await take(store, "", edge, 1)).map(summaryOf)).toEqual(["new=2"]);
    expect(await read(store, "kept")).toBe("1");
    await expect(store.compact(edge + 1e6)).rejects.toMatchObject({ code: "InvalidValue" });
  });

  test("deletes the keys of a revoked lease, and takes no more", async () => {
    const store = await open();
    const lease = await store.grantLease(60);
    await write(store, put("leased", "", lease), put("freed", "", lease));
    const start = await write(store, put("freed"));
    expect(await store.renewLease(lease)).toBe(true);

    await store.revokeLease(lease);
    await store.revokeLease(lease);

    expect((await take(store, "", start, 1)).map(summaryOf)).toEqual(["-leased"]);
    expect(await store.renewLease(lease)).toBe(false);
    const late = write(store, put("plain"), put("late", "", lease));
    await expect(late).rejects.toMatchObject({ code: "Expired" });
    expect(await keysOf(store)).toEqual(["freed"]);
  });

  test("expires a lease unless it is renewed", async () => {
    const store = await open();
    const renewed = await store.grantLease(2);
    const neglected = await store.grantLease(2);
    await write(store, put("renewed", "", renewed), put("neglected", "", neglected));

    const renewAndList = () => store.renewLease(renewed).then(() => keysOf(store));
    await expect.poll(renewAndList).toEqual(["renewed"]);
  });

  test("reports its status, even once closed", async () => {
    const store = await open();
    const status = await store.status();
    expect(status).toMatchObject({
      backend,
      hasQuorum: true,
      members: [{ isReachable: true, isLeader: true, isLearner: false }],
    });
    expect(status.sizeBytes).toBeGreaterThan(0);

    await store.close();
    expect(await store.status()).toMatchObject({ hasQuorum: false });
    await expect(store.get("a")).rejects.toMatchObject({ code: "Unreachable" });
  });
});
