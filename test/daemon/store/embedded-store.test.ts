import { spawnSync } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { open } from "lmdb";
import { expect, test } from "vitest";
import { temporaryFolder } from "../../support/temporary.ts";
import { embeddedStore, keysOf, put, read, summaryOf, take, write } from "./fixtures.ts";

test("history and compaction outlast reopening, and leases do not", async () => {
  const folder = temporaryFolder();
  const first = await embeddedStore(folder);
  const lease = await first.grantLease(60);
  const old = await write(first, put("a", "1"));
  const edge = await write(first, put("leased", "", lease));
  await write(first, put("a", "2"));
  await first.compact(edge);
  await first.close();

  const store = await embeddedStore(folder);

  expect((await take(store, "", edge, 2)).map(summaryOf)).toEqual(["a=2", "-leased"]);
  await expect(take(store, "", old, 1)).rejects.toMatchObject({ code: "Expired" });
  expect(await store.renewLease(lease)).toBe(false);
  expect(await keysOf(store)).toEqual(["a"]);
});

test("an acknowledged write outlasts SIGKILL", async () => {
  const folder = temporaryFolder();
  const source = new URL("../../../daemon/store/embedded-store.ts", import.meta.url);
  const script = `
    const { openEmbeddedStore } = await import(process.argv[1]);
    const store = await openEmbeddedStore(process.argv[2]);
    await store.commit({ guards: [], operations: [{ kind: "put", key: "k", value: Buffer.from("v") }] });
    process.kill(process.pid, "SIGKILL");`;
  const flags = ["--import=tsx", "--input-type=module", "--eval", script];

  const { signal } = spawnSync(process.execPath, [...flags, source.href, folder]);

  expect(signal).toBe("SIGKILL");
  expect(await read(await embeddedStore(folder), "k")).toBe("v");
});

test("with compaction, its size levels off", async () => {
  const store = await embeddedStore();
  for (let round = 0; round < 100; round++) {
    await store.compact(await write(store, put("k", Buffer.alloc(100_000, round))));
  }
  expect((await store.status()).sizeBytes).toBeLessThan(3_000_000);
});

test("its folder is private", async () => {
  const folder = join(temporaryFolder(), "store");
  await embeddedStore(folder);
  expect(statSync(folder).mode & 0o777).toBe(0o700);
});

test("a newer format is refused untouched", async () => {
  const folder = temporaryFolder();
  const file = join(folder, "store.mdb");
  const root = open({ path: file, overlappingSync: false });
  await root.openDB({ name: "counters" }).put("format", 2);
  await root.close();
  const before = readFileSync(file);

  await expect(embeddedStore(folder)).rejects.toThrow("has format 2");

  expect(readFileSync(file).equals(before)).toBe(true);
});
