import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import type { Writable } from "node:stream";
import { buffer, text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { ask, askRaw, begin, dial } from "./clients.ts";
import { gate, type Handler, HOST, startService, until, WAYS } from "./support.ts";

const PROTOCOLS = ["http", "h2c"] as const;
const PATHS = WAYS.flatMap((way) =>
  PROTOCOLS.flatMap((protocol) => PROTOCOLS.map((speaks) => ({ way, protocol, speaks }))),
);
const MEGABYTE = Buffer.alloc(2 ** 20);
/** More than the buffers of all the sockets on the way hold. */
const FLOOD = 200;

/** Writes for as long as it is let. */
function flood(sink: Writable) {
  const state = { written: 0, looks: 0, seen: 0 };
  const write = () => ++state.written < FLOOD && sink.write(MEGABYTE, (error) => error ?? write());
  write();
  const hasStopped = () => {
    state.looks = state.written === state.seen ? state.looks + 1 : 0;
    state.seen = state.written;
    return state.looks >= 8;
  };
  return { written: () => state.written, hasStopped };
}

describe.each(PATHS)("$protocol to $speaks $way", ({ way, protocol, speaks }) => {
  const start = (server?: Handler) => startService(way, { protocol: speaks, server });

  test("sets the forwarding headers, and drops a client's own", async () => {
    const { door } = await start();
    const forged = ["tend-version", "Tend-Other", "x-forwarded-for", "X-Forwarded-Port"]
      .concat("x_forwarded_for", "x-real-ip", "forwarded")
      .map((name) => [name, "forged"]);
    const headers = { ...Object.fromEntries(forged), cookie: ["a=1", "b=2"], "x-own": "kept" };
    const answer = await ask(door, { protocol, method: "PATCH", headers, body: "hello" });

    expect(answer.text).not.toContain("forged");
    expect(answer.echo()).toMatchObject({ method: "PATCH", body: "hello" });
    expect(answer.echo().headers).toMatchObject({
      [speaks === "http" ? "host" : ":authority"]: HOST,
      "tend-version": "1",
      "x-forwarded-for": "127.0.0.1",
      "x-forwarded-host": HOST,
      "x-forwarded-proto": "http",
      forwarded: `for=127.0.0.1;host="${HOST}";proto=http`,
      cookie: "a=1; b=2",
      "x-own": "kept",
    });
    expect((await ask(door, { protocol, method: "POST" })).echo().body).toBe("");
  });

  test("keeps statuses, repeated headers and trailers, and gives no body where none is due", async () => {
    const { door } = await start(({ url, method }, response) => {
      response.statusCode = Number(url!.slice(1));
      response.setHeader("set-cookie", ["a=1", "b=2"]);
      if (method === "HEAD" || url === "/304") response.setHeader("content-length", 4);
      if (method === "HEAD" || url !== "/201") return response.end();
      response.write("made");
      response.addTrailers({ "x-sum": "7" });
      return response.end();
    });
    expect(await ask(door, { protocol, path: "/201" })).toMatchObject({
      status: 201,
      headers: { "set-cookie": ["a=1", "b=2"] },
      text: "made",
      trailers: { "x-sum": "7" },
    });
    const head = await ask(door, { protocol, path: "/200", method: "HEAD" });
    expect(head).toMatchObject({ status: 200, headers: { "content-length": "4" }, text: "" });
    for (const status of [204, 304]) {
      expect(await ask(door, { protocol, path: `/${status}` })).toMatchObject({ status, text: "" });
    }
  });

  test("streams both ways at once, after 100 Continue", async () => {
    const { door } = await start((request, response) => request.pipe(response));
    const { request, head } = begin(door, {
      protocol,
      method: "POST",
      headers: { expect: "100-continue" },
    });
    await once(request, "continue");
    request.write("first");
    const { body } = await head;
    await once(body, "readable");
    expect(String(body.read())).toBe("first");

    const rest = randomBytes(1_000_000);
    request.end(rest);
    const digestOf = (bytes: Buffer) => createHash("sha1").update(bytes).digest("hex");
    expect(digestOf(await buffer(body))).toBe(digestOf(rest));
  });

  test("sends the head of an event stream at once, and ends it when the client leaves", async () => {
    const left = gate();
    const { door } = await start((_request, response) => {
      response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
      response.once("close", left.open);
    });
    const { request, head } = begin(door, { protocol });
    request.end();
    expect((await head).headers["content-type"]).toBe("text/event-stream");
    request.destroy();
    await left.opened;
  });

  test("does not pass a broken answer off as whole", async () => {
    const heard = gate();
    const { door } = await start(async (_request, response) => {
      response.write("half");
      await heard.opened;
      response.destroy(new Error("crashed"));
    });
    const { request, head } = begin(door, { protocol });
    request.end();
    const { body } = await head;
    heard.open();
    await expect(text(body)).rejects.toThrow();
  });

  test("does not pass a broken upload off as whole", async () => {
    let upload: Parameters<Handler>[0] | undefined;
    let isClosed = false;
    let endedWell = false;
    const { door } = await start((request, response) => {
      upload = request.on("error", () => {}).resume();
      request.once("end", () => (endedWell = !request.aborted));
      response.once("close", () => (isClosed = true));
    });
    const { request } = begin(door, { protocol, method: "POST" });
    request.write("half");
    await until(() => upload);
    if (protocol === "http") request.destroy();
    else (request as unknown as { session: { destroy(): void } }).session.destroy();
    await until(() => isClosed);
    expect(endedWell).toBe(false);
  });

  if (protocol !== speaks) return;

  test("holds an instance back for a slow client, and a client for a slow instance", async () => {
    let download!: ReturnType<typeof flood>;
    let incoming!: Parameters<Handler>[0];
    const { door } = await start((request, response) => {
      incoming = request.on("error", () => {});
      download = flood(response);
    });
    const { request, head } = begin(door, { protocol, method: "POST" });
    const upload = flood(request);
    const { body } = await head;
    for (const [flow, reader] of [
      [download, body],
      [upload, incoming],
    ] as const) {
      await until(flow.hasStopped);
      const stoppedAt = flow.written();
      expect(stoppedAt).toBeLessThan(FLOOD / 2);
      reader.on("error", () => {}).resume();
      await until(() => flow.written() > stoppedAt);
      reader.pause();
    }
  });
});

describe.each(WAYS)("HTTP/1 %s", (way) => {
  /** An instance that answers every request with these bytes, and then closes. */
  async function startRaw(...lines: string[]) {
    const requests: string[] = [];
    const server = createServer((socket) =>
      socket.once("data", (request) => {
        requests.push(request.toString("latin1"));
        socket.end(lines.join("\r\n"), "latin1");
      }),
    );
    return { ...(await startService(way, { server })), requests };
  }

  test("passes on headers byte for byte, but none that are of one connection", async () => {
    const name = 'Content-Disposition: attachment; filename="caf\xc3\xa9 \xff"';
    const ours = ["Connection: close, X-Private", "X-Private: 1", "Keep-Alive: timeout=9"];
    const { door, requests } = await startRaw(
      ...["HTTP/1.1 103 Early Hints", "", "HTTP/1.1 200 OK", "Content-Length: 2", name, ...ours],
      ...["", "ok"],
    );
    const answer = await askRaw(
      door,
      ...[
        "GET /caf%C3%A9 HTTP/1.1",
        `Host: ${HOST}`,
        "X-Twice: \xe9",
        "X-Twice: 2",
        "TE: trailers",
      ],
      ...["Connection: x-private, x-forwarded-for", "X-Private: 1", "Proxy-Authorization: secret"],
    );
    expect(requests[0]).toContain("X-Twice: \xe9\r\nX-Twice: 2\r\n");
    expect(requests[0]).toContain("x-forwarded-for: 127.0.0.1");
    expect(requests[0]).not.toMatch(/private|trailers|secret/i);
    expect(answer).toContain(name);
    expect(answer).toMatch(/^HTTP\/1.1 200.*\r\n\r\nok$/s);
    expect(answer).not.toMatch(/private|timeout=9/i);
  });

  test("takes an answer that ends with its connection", async () => {
    const { door } = await startRaw("HTTP/1.0 200 OK", "", "x".repeat(300_000));
    expect((await ask(door)).text).toHaveLength(300_000);
  });

  test("answers 502 for an instance that does not speak HTTP", async () => {
    const { door, requests } = await startRaw("SSH-2.0-nothing", "");
    expect((await ask(door)).status).toBe(502);
    expect(requests).toHaveLength(1);
  });

  test("ignores an offer of h2c, and answers pipelined requests in order", async () => {
    const { door } = await startService(way);
    const offer = "Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABk";
    const { socket, heard, closed } = dial(
      door,
      `POST /0 HTTP/1.1\r\nHost: ${HOST}\r\n${offer}\r\nContent-Length: 5\r\n\r\nhello`,
    );
    await until(() => heard().includes('"body":"hello"'));
    socket.write(`GET /1 HTTP/1.1\r\nHost: ${HOST}\r\n\r\n`);
    socket.write(`GET /2 HTTP/1.1\r\nHost: ${HOST}\r\nConnection: close\r\n\r\n`);
    expect((await closed).match(/(?<="url":")[^"]+/g)).toEqual(["/0", "/1", "/2"]);
  });
});
