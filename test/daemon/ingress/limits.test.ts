import { once } from "node:events";
import { text } from "node:stream/consumers";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ask, askRaw, begin, dial, http2To } from "./clients.ts";
import { echo, gate, HOST, SERVICE, startService, until, WAYS } from "./support.ts";

const LOCAL = "on the same node";
const GET = `GET / HTTP/1.1\r\nHost: ${HOST}\r\n\r\n`;
const PREFACE = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0";

describe.each(["http", "h2c"] as const)("a request in %s", (protocol) => {
  test("gets 431 for headers that are too large or too many", async () => {
    const { door } = await startService("across the hop");
    const statusFor = async (headers: Record<string, string>) =>
      (await ask(door, { protocol, headers })).status;
    expect(await statusFor({ large: '"'.repeat(15_000) })).toBe(200);
    expect(await statusFor({ large: "x".repeat(17_000) })).toBe(431);
    const many = Array.from({ length: 300 }, (_, at) => [`x-${at}`, "1"]);
    expect(await statusFor(Object.fromEntries(many))).toBe(431);
  });

  test("gets 413 for a body that is too large, declared or not", async () => {
    const { door, ingress } = await startService("across the hop", {}, { maxBodyBytes: 1000 });
    const post = { protocol, method: "POST" };
    expect((await ask(door, { ...post, body: "x".repeat(1000) })).status).toBe(200);
    const headers = { "content-length": 1001, expect: "100-continue" };
    expect((await begin(door, { ...post, headers }).head).status).toBe(413);

    const { request, head } = begin(door, post);
    request.write(Buffer.alloc(3_000_000));
    expect((await head).status).toBe(413);
    expect(ingress.board.tally(SERVICE)[1]?.errors).toBe(0);
  });

  test("gets 408 when its body stalls", async () => {
    const { door } = await startService(LOCAL, {}, { limits: { bodyStallMs: 30 }, timeoutMs: 10 });
    const { request, head } = begin(door, { protocol, method: "POST" });
    request.write("a beginning");
    expect((await head).status).toBe(408);
  });

  test("is cut off if it goes on sending after its answer", async () => {
    const { door } = await startService(LOCAL, {}, { path: "/only", limits: { lingerMs: 30 } });
    const { request, head } = begin(door, { protocol, method: "POST" });
    const closed = new Promise((resolve) => request.once("close", resolve));
    request.write("endless");
    const { status, body } = await head;
    body.resume();
    await closed;
    expect(status).toBe(404);
  });

  test("is cut off if it does not take its answer", async () => {
    const cut = gate();
    const { door } = await startService(
      LOCAL,
      { server: (_, response) => response.once("close", cut.open).write(Buffer.alloc(2 ** 25)) },
      { limits: { readStallMs: 30 } },
    );
    const { request, head } = begin(door, { protocol });
    request.end();
    const { body } = await head;
    const ending = new Promise((resolve) => body.once("error", resolve));
    await cut.opened;
    body.resume();
    expect(await ending).toBeInstanceOf(Error);
  });
});

describe.each(WAYS)("an instance %s", (way) => {
  test("that is slow to begin gets its request cancelled, and the client 504", async () => {
    let underWay = 0;
    const { door } = await startService(
      way,
      { server: (_, response) => (underWay++, response.once("close", () => underWay--)) },
      { timeoutMs: 100 },
    );
    expect((await ask(door)).status).toBe(504);
    await until(() => underWay === 0);
  });

  test("has its answer broken off when nothing has moved for long", async () => {
    const { door } = await startService(
      way,
      { server: (_, response) => response.write("and then nothing") },
      { limits: { quietMs: 30 } },
    );
    await expect(ask(door)).rejects.toThrow("aborted");
  });
});

describe("a connection", () => {
  test("is closed if it is slow to say what it wants, in any protocol", async () => {
    const { door } = await startService(LOCAL, {}, { limits: { headerMs: 300, sweepMs: 10 } });
    const starts = ["GET / HTTP/1.1\r\nHost", "", "PR", "\x16\x03\x01", PREFACE];
    const [http1] = await Promise.all(starts.map((it) => dial(door, it).closed));
    expect(http1).toMatch(/^HTTP\/1.1 408/);
  });

  test("is closed when it has idled", async () => {
    const limits = { idleConnectionMs: 200, sweepMs: 10 };
    const { door } = await startService(LOCAL, {}, { limits });
    const session = http2To(door);
    const wentAway = once(session, "goaway");
    expect(await text(session.request({ ":authority": HOST }))).toContain("only");
    expect(await dial(door, GET).closed).toMatch(/^HTTP\/1.1 200/);
    await wentAway;
  });

  test("makes way for a newcomer if it is idle, and not if it is busy", async () => {
    const answers = gate();
    let asked = 0;
    const { door } = await startService(
      LOCAL,
      { server: (_, response) => (asked++, answers.opened.then(() => response.end("done"))) },
      { limits: { connections: 2 } },
    );
    const loiterer = dial(door);
    await once(loiterer.socket, "connect");
    const busy = [ask(door), ask(door)];
    await loiterer.closed;
    await until(() => asked === 2);
    expect(await dial(door, GET).closed).toBe("");
    answers.open();
    expect((await Promise.all(busy)).map((it) => it.text)).toEqual(["done", "done"]);
  });

  test("has only so many requests at once", async () => {
    const { door } = await startService(LOCAL, { server: () => {} }, { limits: { streams: 3 } });
    expect(await dial(door, GET.repeat(4)).closed).toBe("");
    const [settings] = await once(http2To(door), "remoteSettings");
    expect(settings.maxConcurrentStreams).toBe(3);
  });
});

describe("malformed input", () => {
  test("that frames its body ambiguously reaches no instance", async () => {
    let asked = 0;
    const { door } = await startService(LOCAL, {
      server: (...both) => (asked++, echo("")(...both)),
    });
    for (const framing of [
      ["Content-Length: 1", "Content-Length: 2"],
      ["Content-Length: 1", "Transfer-Encoding: chunked"],
      ["Transfer-Encoding: gzip, chunked"],
      ["Content-Length : 1"],
    ]) {
      const answer = await askRaw(door, "POST / HTTP/1.1", `Host: ${HOST}`, ...framing);
      expect(answer).toMatch(/^HTTP\/1.1 (400|501)/);
    }
    expect(asked).toBe(0);
  });

  test("of any kind leaves the door and the hop serving", async () => {
    const { door, work } = await startService("across the hop");
    const openings = [
      `${PREFACE}\0\0\x16\x01\x05\0\0\0\x01\x82\x84\x86\x01\x10${HOST}\x90`,
      `POST / HTTP/1.1\r\nHost: ${HOST}\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n0\r\n\r\n`,
      `${GET}GET / HTTP/1.1\r\nHost: ${HOST}\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n`,
      `CONNECT ${HOST}:80 HTTP/1.1\r\n\r\n`,
      "\x16\x03\x01\0\x08\x01\0\0\x04\x03\x03\0\0",
    ];
    const damage = fc.tuple(
      fc.constantFrom(...openings),
      fc.nat(),
      fc.uint8Array({ maxLength: 4 }),
    );
    const closings = fc
      .sample(damage, { seed: 1, numRuns: 200 })
      .map(([opening, at, noise], index) => {
        const bytes = Buffer.from(opening, "latin1");
        Buffer.from(noise).copy(bytes, at % bytes.length);
        const { socket, closed } = dial(index % 10 === 0 ? work.hop : door, bytes);
        socket.end().once("data", () => socket.destroy());
        return closed;
      });
    await Promise.all(closings);
    expect((await ask(door)).status).toBe(200);
  });
});
