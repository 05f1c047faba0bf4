import { createSocket } from "node:dgram";
import { once } from "node:events";
import { Resolver } from "node:dns/promises";
import { connect, createServer } from "node:net";
import dnsPacket from "dns-packet";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { forward } from "../../../daemon/agent/network/names/forwarding.ts";
import { serveNames } from "../../../daemon/agent/network/names/name-server.ts";
import { framed, onFrames } from "../../../daemon/dns/listener.ts";
import { loopbackAddress } from "../../support/cluster.ts";

const PORT = 15_353;
const placement = { node: "n1", address: "10.42.0.2", token: "t" };
const WEB = {
  roundRobin: ["10.30.0.1"],
  closest: [],
  instances: { 0: { addresses: [], turn: 1, placement } },
};

const queryFor = (name: string) => dnsPacket.encode({ id: 7, questions: [{ name, type: "A" }] });

/** Answers every name, and says by which transport it was asked. */
async function startUpstream() {
  const host = loopbackAddress();
  const asked: string[] = [];
  const answer = (bytes: Buffer, data: string) => {
    const { id, questions = [] } = dnsPacket.decode(bytes);
    const name = questions[0]?.name ?? "";
    asked.push(name);
    return dnsPacket.encode({
      id,
      type: "response",
      questions,
      answers: [{ name, type: "A", data }],
    });
  };
  const udp = createSocket("udp4").on("message", (bytes, { port, address }) =>
    udp.send(answer(bytes, "192.0.2.17"), port, address),
  );
  const tcp = createServer((socket) =>
    onFrames(socket, (it) => socket.end(framed(answer(it, "192.0.2.6")))),
  );
  await Promise.all([
    once(udp.bind(PORT, host), "listening"),
    once(tcp.listen(PORT, host), "listening"),
  ]);
  onTestFinished(() => void [udp.close(), tcp.close()]);
  return { host, port: PORT, asked };
}

async function start(upstream: { host: string; port: number }[], subnet = "127.0.0.0/8") {
  const gateway = loopbackAddress();
  const services = new Map([["web.default", WEB]]);
  onTestFinished(
    await serveNames({ gateway, subnet, port: PORT, services, upstream: () => upstream }),
  );
  const resolver = new Resolver({ timeout: 300, tries: 3 });
  resolver.setServers([`${gateway}:${PORT}`]);
  const resolve = (name: string) => resolver.resolve4(name).catch(({ code }) => code);
  return { host: gateway, port: PORT, resolve };
}

test("other names are forwarded, past a server that is down, and no name under .local is", async () => {
  const upstream = await startUpstream();
  const server = await start([{ host: loopbackAddress(), port: PORT }, upstream]);
  expect(await server.resolve("example.com")).toEqual(["192.0.2.17"]);
  const overTcp = await forward(queryFor("example.org"), [server], "tcp");
  expect(dnsPacket.decode(overTcp!).answers).toMatchObject([{ data: "192.0.2.6" }]);
  for (const name of [
    "db.default.local",
    "constructor.web.default.local",
    "00.web.default.local",
  ]) {
    expect(await server.resolve(name)).toBe("ENOTFOUND");
  }
  expect(upstream.asked).toEqual(["example.com", "example.org"]);
  expect(await (await start([])).resolve("example.com")).toBe("ESERVFAIL");
});

test("a stranger is not answered, and nothing is looked up for it", async () => {
  const upstream = await startUpstream();
  const server = await start([upstream], "10.42.0.0/26");
  const asking = (["udp", "tcp"] as const).map((it) =>
    forward(queryFor("example.com"), [server], it),
  );
  expect(await Promise.all(asking)).toEqual([undefined, undefined]);
  expect(upstream.asked).toEqual([]);
});

test("garbage harms nothing", async () => {
  const server = await start([]);
  const sound = queryFor("web.default.local");
  const damage = fc.array(fc.tuple(fc.nat(sound.length - 1), fc.nat(255)), {
    minLength: 1,
    maxLength: 4,
  });
  const packets = fc.sample(damage, { seed: 8, numRuns: 100 }).map((edits) => {
    const bytes = Buffer.from(sound);
    for (const [index, value] of edits) bytes[index] = value;
    return bytes;
  });
  const udp = createSocket("udp4");
  onTestFinished(() => void udp.close());
  for (const bytes of packets) {
    udp.send(bytes, PORT, server.host);
    const socket = connect(PORT, server.host)
      .on("error", () => undefined)
      .resume();
    await new Promise((resolve) => socket.end(framed(bytes)).on("close", resolve));
  }
  expect(await server.resolve("web.default.local")).toEqual(["10.30.0.1"]);
});
