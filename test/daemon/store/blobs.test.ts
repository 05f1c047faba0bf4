import { randomBytes } from "node:crypto";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { digestOf } from "../../../apis/digest.ts";
import { MiB } from "../../../apis/limits.ts";
import { Blobs } from "../../../daemon/store/blobs.ts";
import type { Store } from "../../../daemon/store/store.ts";
import { temporaryFolder } from "../../support/temporary.ts";
import { embeddedStore, keysOf, put, write } from "./fixtures.ts";

const FENCE = { key: "leader", createRevision: 0 };
const NOTHING = new Set<string>();

async function setUp() {
  const store = await embeddedStore();
  return { store, blobs: new Blobs(store) };
}

/** Runs something just before the store's nth commit from now. */
function beforeCommit(store: Store, nth: number, action: () => Promise<unknown>) {
  const commit = store.commit.bind(store);
  let count = 0;
  vi.spyOn(store, "commit").mockImplementation(async (transaction) => {
    if (++count === nth) await action();
    return commit(transaction);
  });
}

test.each([0, 1, 768 * 1024, 768 * 1024 + 1, 5 * MiB])("%i bytes come back whole", async (size) => {
  const { store, blobs } = await setUp();
  const content = randomBytes(size);

  const digest = await blobs.put(content);

  expect(digest).toBe(digestOf(content));
  expect((await new Blobs(store).get(digest)).equals(content)).toBe(true);
});

test("a small blob takes one compressed transaction, and is not written twice", async () => {
  const { store, blobs } = await setUp();
  const { revision } = await store.list("");

  await blobs.put(Buffer.alloc(100_000));
  await blobs.put(Buffer.alloc(100_000));

  const [head] = (await store.list("blobs/heads/")).entries;
  expect(head?.modRevision).toBe(revision + 1);
  expect(head?.value.length).toBeLessThan(1000);
});

test("a large blob on a volume is written once, checked when it is read, and swept", async () => {
  const { store, blobs } = await setUp();
  const volume = { path: temporaryFolder(), over: 1000 };
  const content = randomBytes(MiB);
  await blobs.put(Buffer.from("small"), volume);
  const [digest] = await Promise.all([blobs.put(content, volume), blobs.put(content, volume)]);

  const files = readdirSync(volume.path);
  expect(files).toHaveLength(1);
  expect((await store.get(`blobs/heads/${digest}`))?.value.length).toBeLessThan(1000);
  expect((await new Blobs(store).get(digest)).equals(content)).toBe(true);
  writeFileSync(join(volume.path, files[0]!), "other");
  await expect(blobs.get(digest)).rejects.toThrow("does not match its digest");
  await expect(blobs.put(randomBytes(MiB), { ...volume, path: "/absent" })).rejects.toThrow(
    "volume",
  );

  await blobs.sweep(NOTHING, FENCE);
  await blobs.sweep(NOTHING, FENCE);
  expect(readdirSync(volume.path)).toEqual([]);
});

test("missing, damaged and oversized blobs are each named", async () => {
  const { store, blobs } = await setUp();
  const [one, other] = [await blobs.put(Buffer.from("one")), await blobs.put(Buffer.from("two"))];
  const otherHead = await store.get(`blobs/heads/${other}`);
  await write(store, put(`blobs/heads/${one}`, otherHead?.value));

  await expect(blobs.get(one)).rejects.toThrow("does not match its digest");
  await expect(blobs.get(digestOf("absent"))).rejects.toMatchObject({ code: "NotFound" });
  await expect(blobs.put(Buffer.alloc(128 * MiB + 1))).rejects.toThrow("128 MiB");
});

test("the cache is bounded, and safe from its callers", async () => {
  const { store, blobs } = await setUp();
  const digests: string[] = [];
  for (let n = 1; n <= 5; n++) digests.push(await blobs.put(Buffer.alloc(4 * MiB, n)));
  for (const digest of digests) (await blobs.get(digest)).fill(0);
  await write(store, { kind: "deletePrefix", prefix: "blobs/" });

  expect(digestOf(await blobs.get(digests[4]!))).toBe(digests[4]);
  await expect(blobs.get(digests[0]!)).rejects.toMatchObject({ code: "NotFound" });
});

test("the second sweep takes what is neither referenced nor touched", async () => {
  const { blobs } = await setUp();
  const digests = await Promise.all(
    Array.from({ length: 130 }, (_, n) => blobs.put(Buffer.from(`${n}`))),
  );
  const referenced = new Set(digests.slice(0, 1));

  expect(await blobs.sweep(referenced, FENCE)).toBe(0);
  await blobs.put(Buffer.from("1"));
  expect(await blobs.retain(digests.slice(3))).toEqual([]);
  expect(await blobs.sweep(referenced, FENCE)).toBe(1);

  expect(await blobs.retain(digests)).toEqual([digests[2]]);
});

test("a sweep deletes nothing once deposed, nor what is touched under its hands", async () => {
  const { store, blobs } = await setUp();
  const digest = await blobs.put(Buffer.from("kept"));
  await blobs.sweep(NOTHING, FENCE);
  expect(await blobs.sweep(NOTHING, { key: "leader", createRevision: 7 })).toBe(0);

  await blobs.sweep(NOTHING, FENCE);
  beforeCommit(store, 1, () => blobs.retain([digest]));
  expect(await blobs.sweep(NOTHING, FENCE)).toBe(0);

  expect((await blobs.get(digest)).toString()).toBe("kept");
});

test("a half-written blob counts as missing, and is swept", async () => {
  const { store, blobs } = await setUp();
  const content = randomBytes(2 * MiB);
  beforeCommit(store, 3, () => Promise.reject(new Error("cut off")));
  await expect(blobs.put(content)).rejects.toThrow("cut off");

  expect(await blobs.retain([digestOf(content)])).toEqual([digestOf(content)]);
  await blobs.sweep(NOTHING, FENCE);
  expect(await blobs.sweep(NOTHING, FENCE)).toBe(1);
  expect(await keysOf(store)).toEqual([]);
});

test("a put that is swept half-way starts again", async () => {
  const { store, blobs } = await setUp();
  const content = randomBytes(2 * MiB);
  let swept = 0;
  beforeCommit(store, 3, async () => {
    await blobs.sweep(NOTHING, FENCE);
    swept = await blobs.sweep(NOTHING, FENCE);
  });

  const digest = await blobs.put(content);

  expect(swept).toBe(1);
  expect((await blobs.get(digest)).equals(content)).toBe(true);
});
