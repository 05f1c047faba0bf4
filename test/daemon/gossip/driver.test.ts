import { randomBytes } from "node:crypto";
import { createSocket } from "node:dgram";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { expect, onTestFinished, test, vi } from "vitest";
import { joinHostPort } from "../../../apis/address.ts";
import { unseal } from "../../../daemon/gossip/cipher.ts";
import { Isolation, startGossip, type Gossip, type Member } from "../../../daemon/gossip/index.ts";
import { decode } from "../../../daemon/gossip/wire.ts";

const KEY = randomBytes(32);
const LOOPBACK = "127.0.0.1";

async function bind(host = LOOPBACK) {
  const socket = createSocket(host.includes(":") ? "udp6" : "udp4");
  await once(socket.bind(0, host), "listening");
  return socket;
}

/** A socket that stays open, and silent, for the rest of the test. */
async function bystander() {
  const socket = await bind();
  onTestFinished(() => void socket.close());
  return { socket, port: socket.address().port };
}

async function freePort(host: string) {
  const socket = await bind(host);
  const { port } = socket.address();
  await once(socket.close(), "close");
  return port;
}

function newLog() {
  return { debug: vi.fn(), info: vi.fn(), warn: vi.fn(), error: vi.fn() };
}

async function start(
  name: string,
  options: { host?: string; port?: number; advertise?: string; keys?: Buffer[] } = {},
) {
  const { host = LOOPBACK, port = await freePort(host), keys = [KEY] } = options;
  const { advertise = joinHostPort(host, port) } = options;
  const log = newLog();
  const gossip = await startGossip({ name, listen: { host, port }, advertise, keys, log });
  onTestFinished(() => gossip.close());
  return { gossip, log, port, peer: { name, address: advertise } };
}

async function sees({ gossip }: { gossip: Gossip }, name: string, wanted: Partial<Member>) {
  await expect.poll(() => gossip.member(name), { interval: 10 }).toMatchObject(wanted);
}

test.each([LOOPBACK, "::1"])("nodes on %s join, share their parts and leave", async (host) => {
  const a = await start("a", { host });
  const b = await start("b", { host });
  const c = await start("c", { host });
  const heard: Member[] = [];
  b.gossip.subscribe((member) => heard.push(member));
  b.gossip.introduce([a.peer]);
  c.gossip.introduce([a.peer]);
  await sees(b, "c", { ...c.peer, health: "alive" });

  const parts = { agent: true, store: false };
  c.gossip.setParts(parts);
  await sees(b, "c", { parts });
  await c.gossip.close();
  await sees(b, "c", { health: "left" });
  expect(heard).toContainEqual({ ...c.peer, health: "left", parts });

  await start("c", { host, port: c.port });
  await sees(b, "c", { health: "alive" });
  expect(b.gossip.member("c")?.parts).toEqual({});
});

test("a peer may be given by its DNS name", async () => {
  const { address: host } = await lookup("localhost");
  const [a, b] = [await start("a", { host }), await start("b", { host })];
  a.gossip.introduce([{ name: "b", address: `localhost:${b.port}` }]);
  await sees(a, "b", { health: "alive" });
});

test("a node that never answers is suspect, then dead, then forgotten", async () => {
  const [a, silent] = [await start("a"), await bystander()];
  const healths: string[] = [];
  a.gossip.subscribe(() => {
    throw new Error("a careless listener");
  });
  a.gossip.subscribe(({ health }) => healths.push(health));
  a.gossip.tune({ probeIntervalMs: 50 });
  a.gossip.introduce([
    { name: "unusable", address: "no port" },
    { name: "b", address: `${LOOPBACK}:${silent.port}` },
  ]);
  expect(a.gossip.member("b")).toBeUndefined();
  await sees(a, "b", { health: "dead" });
  expect(healths).toEqual(["suspect", "dead"]);
  expect(a.log.warn).toHaveBeenCalledOnce();

  a.gossip.forget("b");
  expect(a.gossip.members()).toEqual([{ ...a.peer, health: "alive", parts: {} }]);
});

test("a node that did not hear most of its peers doubts its view, also for a while after", async () => {
  const a = await start("a");
  const [b, c] = [await freePort(LOOPBACK), await freePort(LOOPBACK)];
  const isolation = new Isolation(a.gossip, () => ["a", "b", "c"].map((name) => ({ name })));
  a.gossip.tune({ probeIntervalMs: 50 });
  a.gossip.introduce([{ name: "b", address: `${LOOPBACK}:${b}` }]);
  await sees(a, "b", { health: "dead" });
  expect(isolation.doubtMs).toBe(0);

  a.gossip.introduce([{ name: "c", address: `${LOOPBACK}:${c}` }]);
  await sees(a, "c", { health: "dead" });
  expect(isolation.doubtMs).toBeGreaterThan(0);

  const doubtOnReturn = new Promise((resolve) =>
    a.gossip.subscribe(() => resolve(isolation.doubtMs)),
  );
  await start("b", { port: b });
  expect(await doubtOnReturn).toBeGreaterThan(0);
  await expect.poll(() => isolation.doubtMs).toBe(0);
});

test("nodes halfway through a change of key understand each other", async () => {
  const next = randomBytes(32);
  const a = await start("a", { keys: [KEY, next] });
  const b = await start("b", { keys: [next, KEY] });
  a.gossip.introduce([b.peer]);
  await sees(a, "b", { health: "alive" });
});

test("garbage and another cluster's packets cost one warning, and nothing else", async () => {
  const [a, { socket }] = [await start("a"), await bystander()];
  const stranger = await start("stranger", { keys: [randomBytes(32)] });
  stranger.gossip.introduce([a.peer]);
  for (const size of [0, 1, 32, 33, 34, 1232, 9000]) {
    socket.send(Buffer.alloc(size, 1), a.port, LOOPBACK);
  }
  const b = await start("b");
  b.gossip.introduce([a.peer]);
  await sees(a, "b", { health: "alive" });
  expect(a.gossip.members().map(({ name }) => name)).toEqual(["a", "b"]);
  expect(a.log.warn).toHaveBeenCalledOnce();
});

test("recorded datagrams tell a restarted node nothing", async () => {
  const [a, b, tap] = [await start("a"), await start("b"), await bystander()];
  const recorded: Buffer[] = [];
  const relay = (datagram: Buffer, { port }: { port: number }) => {
    if (port === a.port) recorded.push(datagram);
    tap.socket.send(datagram, port === a.port ? b.port : a.port, LOOPBACK);
  };
  tap.socket.on("message", relay);
  a.gossip.introduce([{ name: "b", address: `${LOOPBACK}:${tap.port}` }]);
  await sees(b, "a", { health: "alive" });
  await a.gossip.close();
  await b.gossip.close();

  const [restarted, player] = [await start("b"), await bystander()];
  const withContent = recorded.filter((datagram) => decode(unseal(datagram, [KEY])!)?.content);
  expect(withContent.length).toBeGreaterThan(1);
  for (const datagram of withContent) {
    player.socket.send(datagram, restarted.port, LOOPBACK);
    const [answer] = await once(player.socket, "message");
    expect(decode(unseal(answer, [KEY])!)).not.toHaveProperty("content");
  }
  expect(restarted.gossip.member("a")).toBeUndefined();
});

test("a port in use is a problem with a remedy", async () => {
  const { port } = await bystander();
  await expect(start("a", { port })).rejects.toMatchObject({
    code: "Environment",
    message: `cannot listen for gossip on UDP 127.0.0.1:${port}: the port is in use`,
    remedy: expect.stringContaining("another port"),
  });
});

test("what gossip cannot carry or do is refused", async () => {
  const invalid = { code: "InvalidValue" };
  await expect(start("a".repeat(64))).rejects.toMatchObject(invalid);
  await expect(start("a", { advertise: "::1:7946" })).rejects.toMatchObject(invalid);
  await expect(start("a", { keys: [] })).rejects.toMatchObject(invalid);
  await expect(start("a", { keys: [randomBytes(16)] })).rejects.toMatchObject(invalid);

  const { gossip } = await start("a");
  expect(() => gossip.setParts({ ["x".repeat(17)]: true })).toThrow("cannot carry");
  expect(() => gossip.tune({ probeIntervalMs: NaN })).toThrow("cannot probe");
  expect(() => gossip.tune({ suspicionMultiplier: 0 })).toThrow("multiplier");
});
