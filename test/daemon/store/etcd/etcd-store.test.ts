import { randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { createAuthority, issueCredentials } from "../../../../daemon/identity/certificates.ts";
import { Endpoint } from "../../../../daemon/store/etcd/endpoint.ts";
import { Keyspace } from "../../../../daemon/store/etcd/keyspace.ts";
import { rangeOf } from "../../../../daemon/store/key-range.ts";
import { temporaryFolder } from "../../../support/temporary.ts";
import { keysOf, put, read, summaryOf, take, testSignal, write } from "../fixtures.ts";
import { TestCluster } from "./test-cluster.ts";

let cluster: TestCluster;
let directUrl: string;
beforeAll(async () => {
  cluster = await TestCluster.start(1);
  directUrl = cluster.members[0]!.options.clientUrl;
});
afterAll(() => cluster.destroy());

/** A way to the member that a test can spoil. */
async function startRelay(host = "127.0.0.1") {
  const links: { client: Socket; member: Socket }[] = [];
  const server = createServer((client) => {
    const member = connect(Number(new URL(directUrl).port), cluster.host);
    for (const socket of [client, member]) socket.on("error", () => undefined);
    client.pipe(member).pipe(client);
    links.push({ client, member });
  });
  await once(server.listen(0, host), "listening");
  const cut = () =>
    links.splice(0).forEach((link) => [link.client.destroy(), link.member.destroy()]);
  onTestFinished(() => {
    server.close();
    cut();
  });
  return { url: `https://${host}:${(server.address() as AddressInfo).port}`, links, cut };
}

async function receiptsUnder(prefix: string) {
  const endpoint = new Endpoint(directUrl, cluster.credentials);
  onTestFinished(() => endpoint.close());
  const { start, end } = rangeOf(new Keyspace(prefix).receipt("").toString());
  const { kvs } = await endpoint.call("range", { key: start, range_end: end }, testSignal());
  return kvs;
}

test("stores with different prefixes do not see each other", async () => {
  const [one, other] = [cluster.open({ prefix: "/tend" }), cluster.open({ prefix: "/tend2" })];
  await write(one, put("a"));
  await write(other, put("b"));
  await write(one, { kind: "deletePrefix", prefix: "" });
  expect([await keysOf(one), await keysOf(other)]).toEqual([[], ["b"]]);
});

test("a creation whose answer is lost is applied once, and reported as made", async () => {
  const relay = await startRelay();
  const store = cluster.open({ endpoints: [relay.url, directUrl] });
  await write(store, put("connected"));
  for (const { client, member } of relay.links) member.unpipe(client);

  const guards = [{ key: "k", createRevision: 0 }];
  const outcome = await store.commit({ guards, operations: [put("k")] });

  const entry = await store.get("k");
  expect(outcome).toEqual({ committed: true, revision: entry?.createRevision });
  expect(entry?.modRevision).toBe(entry?.createRevision);
});

test("a rejection is recorded while an earlier copy is on its way", async () => {
  const relay = await startRelay();
  const prefix = randomUUID();
  const store = cluster.open({ prefix, endpoints: [relay.url, directUrl] });
  await write(store, put("k"));
  for (const { client, member } of relay.links) client.unpipe(member);

  const guards = [{ key: "k", createRevision: 0 }];
  expect(await store.commit({ guards, operations: [put("k")] })).toEqual({ committed: false });

  const receipts = await receiptsUnder(prefix);
  expect(receipts.map(({ value }) => value.toString()).sort()).toEqual(["applied", "rejected"]);
});

test("receipts go with their lease, and writing goes on", async () => {
  const prefix = randomUUID();
  const store = cluster.open({ prefix });
  await write(store, put("a"));
  const [receipt] = await receiptsUnder(prefix);

  await store.revokeLease(receipt!.lease);

  expect(await receiptsUnder(prefix)).toEqual([]);
  await write(store, put("b"));
  expect(await keysOf(store)).toEqual(["a", "b"]);
});

test("a watch that is cut while it catches up loses nothing", async () => {
  const relay = await startRelay();
  const prefix = randomUUID();
  const writer = cluster.open({ prefix });
  const start = await write(writer, put("start"));
  for (let n = 0; n < 5; n++) await write(writer, put(`w/${n}`, randomBytes(500_000)));

  const watching = take(cluster.open({ prefix, endpoints: [relay.url] }), "w/", start, 6);
  // Past the handshake and the watch's first header, and inside the backlog.
  await expect.poll(() => relay.links.length, { interval: 1 }).toBeGreaterThan(0);
  const { member } = relay.links[0]!;
  while (member.bytesRead < 100_000) await once(member, "data");
  relay.cut();
  await write(writer, put("w/last", "!"));

  const batches = await watching;
  expect(batches.map(({ changes }) => changes[0]?.key.slice(2)).join()).toBe("0,1,2,3,4,last");
  expect(summaryOf(batches[5]!)).toBe("w/last=!");
});

test.each(["the client's", "the member's"])("%s certificate must be trusted", async (whose) => {
  const foreign = await issueCredentials(await createAuthority("other"), {
    name: "stranger",
    kind: "store",
  });
  const credentials =
    whose === "the client's"
      ? { ...foreign, ca: cluster.credentials.ca }
      : { ...cluster.credentials, ca: foreign.ca };

  await expect(read(cluster.open({ credentials }), "k")).rejects.toMatchObject({
    code: "Denied",
    message: expect.stringContaining(`TLS with the store at ${directUrl} failed`),
  });
});

test("the member's certificate must name the address, and plain HTTP is refused", async () => {
  const relay = await startRelay("127.0.0.2");
  await expect(read(cluster.open({ endpoints: [relay.url] }), "k")).rejects.toMatchObject({
    code: "Denied",
    message: expect.stringContaining("127.0.0.2 is not in the cert's list"),
  });
  const plain = directUrl.replace("https", "http");
  expect(() => cluster.open({ endpoints: [plain] })).toThrow("under TLS");
});

test("a store opened before its cluster works later, and says when it is full", async () => {
  const small = await TestCluster.start(1);
  onTestFinished(() => small.destroy());
  const member = small.members[0]!;
  await member.kill();
  const store = small.open();
  await expect(store.get("k", { timeoutMs: 100 })).rejects.toThrow("0 of 1 members answer");

  const script = `#!/bin/sh\nexec "${member.options.binary}" "$@" --quota-backend-bytes=500000\n`;
  const binary = join(temporaryFolder({ etcd: script }), "etcd");
  chmodSync(binary, 0o755);
  await member.start({ binary });
  await write(store, put("k", "fits"));

  await expect(write(store, put("big", randomBytes(600_000)))).rejects.toMatchObject({
    code: "Environment",
    message: expect.stringContaining("the store is full"),
  });
  expect(await read(store, "k")).toBe("fits");
  expect(await store.status()).toMatchObject({ hasQuorum: false });
});
