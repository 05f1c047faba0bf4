import { once } from "node:events";
import { expect, test, vi } from "vitest";
import { candidate, canWrite } from "./candidate.ts";
import { embeddedStore, put, read, write } from "./fixtures.ts";

test("one leads, and hands over at shutdown without waiting out its lease", async () => {
  const store = await embeddedStore();
  const first = candidate(store, "nœud");
  await expect.poll(first.isLeading).toBe(true);
  const second = candidate(store, "b");
  expect(await canWrite(store, first.terms[0])).toBe(true);
  expect(await read(store, "leader")).toBe("nœud");
  expect(second.terms).toEqual([]);

  await first.stop();

  await expect.poll(second.isLeading).toBe(true);
  expect(await canWrite(store, first.terms[0])).toBe(false);
  expect(await canWrite(store, second.terms[0])).toBe(true);
});

test("a peer that defers gives up its old term to another, and leads if there is no other", async () => {
  const store = await embeddedStore();
  await write(store, put("leader", "a", await store.grantLease(600)));
  const unfit = candidate(store, "a", { deferMs: () => 600_000 });
  await expect.poll(() => read(store, "leader")).toBeUndefined();

  const other = candidate(store, "b", { deferMs: () => 10 });

  await expect.poll(other.isLeading).toBe(true);
  expect(unfit.terms).toEqual([]);
});

test("a restarted peer takes over from itself, with a new fence", async () => {
  const store = await embeddedStore();
  const oldTerm = await write(store, put("leader", "a", await store.grantLease(600)));

  const peer = candidate(store, "a");

  await expect.poll(peer.isLeading).toBe(true);
  expect(peer.terms[0]?.fence).not.toEqual({ key: "leader", createRevision: oldTerm });
});

test("a term ends when the key goes, and the next waits for lead to return", async () => {
  const store = await embeddedStore();
  const events: string[] = [];
  candidate(store, "a", {
    async lead({ signal }) {
      events.push("begin");
      await once(signal, "abort");
      events.push(`end, with leader ${await read(store, "leader")}`);
    },
  });
  await expect.poll(() => events).toEqual(["begin"]);

  await write(store, { kind: "delete", key: "leader" });

  await expect.poll(() => events).toEqual(["begin", "end, with leader undefined", "begin"]);
});

test("a leader whose renewals go unanswered steps down by its own clock", async () => {
  const store = await embeddedStore();
  const renew = store.renewLease.bind(store);
  const renewals = vi.spyOn(store, "renewLease");
  const peer = candidate(store, "a", { ttlSeconds: 2 });
  await expect.poll(() => renewals.mock.calls.length).toBeGreaterThan(9);
  expect(peer.terms.map(({ signal }) => signal.aborted)).toEqual([false]);

  // The store keeps the lease alive, so only the leader's timer can end the term.
  renewals.mockImplementation((lease) => renew(lease).then(() => new Promise(() => undefined)));

  await expect.poll(() => peer.terms[0]?.signal.aborted).toBe(true);
});

test("a lead that throws resigns, and the campaign goes on", async () => {
  const store = await embeddedStore();
  const lead = vi.fn(() => Promise.reject(new Error("broken")));
  candidate(store, "a", { lead });
  await expect.poll(() => lead.mock.calls.length).toBeGreaterThan(1);
});
