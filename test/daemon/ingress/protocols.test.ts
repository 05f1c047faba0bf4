import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { connect as connectHttp2 } from "node:http2";
import { get } from "node:https";
import { json } from "node:stream/consumers";
import { connect as connectTls } from "node:tls";
import * as grpc from "@grpc/grpc-js";
import { WebSocket } from "undici";
import { describe, expect, onTestFinished, test } from "vitest";
import { ask, dial } from "./clients.ts";
import { authority, credentialsOf, gate, HOST, routeOf, SERVICE } from "./support.ts";
import { startService, until, WAYS } from "./support.ts";

describe.each(WAYS)("gRPC %s", (way) => {
  const [encode, decode] = [(text: string) => Buffer.from(text), String];
  const method = (name: string, isStream: boolean) => ({
    path: `/pkg.Svc/${name}`,
    requestStream: isStream,
    responseStream: isStream,
    requestSerialize: encode,
    responseSerialize: encode,
    requestDeserialize: decode,
    responseDeserialize: decode,
  });
  const definition = { say: method("Say", false), chat: method("Chat", true) };

  async function start() {
    const cancelled = gate();
    const server = new grpc.Server();
    server.addService(definition, {
      say(call: grpc.ServerUnaryCall<string, string>, done: grpc.sendUnaryData<string>) {
        if (Number(call.request)) return done({ code: Number(call.request), details: "as asked" });
        done(null, `${call.request} from ${call.metadata.get("tend-version")}`, call.metadata);
      },
      chat(call: grpc.ServerDuplexStream<string, string>) {
        call.on("data", (text) => call.write(text.toUpperCase()));
        call.on("end", () => call.end()).on("cancelled", cancelled.open);
      },
    });
    const port = await new Promise<number>((resolve) =>
      server.bindAsync("127.0.0.1:0", grpc.ServerCredentials.createInsecure(), (_, it) =>
        resolve(it),
      ),
    );
    const instance = { address: { host: "127.0.0.1", port } };
    const site = await startService(way, instance, { path: "/pkg.Svc", maxBodyBytes: 10 });
    const Client = grpc.makeGenericClientConstructor(definition, "Svc");
    const client = new Client(
      `${site.door.host}:${site.door.port}`,
      grpc.credentials.createInsecure(),
      {
        "grpc.default_authority": HOST,
        "grpc.enable_http_proxy": 0,
      },
    );
    onTestFinished(() => {
      client.close();
      server.forceShutdown();
    });
    const say = async (text: string, metadata = new grpc.Metadata()) => {
      let reply: string | undefined;
      const call = client.say!(text, metadata, (_: unknown, it?: string) => (reply = it));
      const [status] = await once(call, "status");
      return { reply, ...status };
    };
    const chat = (): grpc.ClientDuplexStream<string, string> =>
      client.chat!().on("error", () => {});
    return { ...site, server, say, chat, cancelled };
  }

  test("carries calls, their trailers, and errors that are trailers only", async () => {
    const { say, ingress } = await start();
    const metadata = new grpc.Metadata();
    metadata.set("trace-bin", Buffer.from([0, 255]));
    const greeted = await say("hello", metadata);
    expect(greeted).toMatchObject({ reply: "hello from 1", code: grpc.status.OK });
    expect(greeted.metadata.get("trace-bin")).toEqual([Buffer.from([0, 255])]);

    for (const code of [grpc.status.NOT_FOUND, grpc.status.INTERNAL]) {
      expect(await say(String(code))).toMatchObject({ code, details: "as asked" });
    }
    expect(ingress.board.tally(SERVICE)).toEqual({ 1: { requests: 3, errors: 1 } });
  });

  test("streams both ways, past the limit on bodies", async () => {
    const call = (await start()).chat();
    for (const text of ["one", "two".repeat(100_000)]) {
      call.write(text);
      expect(await once(call, "data")).toEqual([text.toUpperCase()]);
    }
    expect((await once(call.end(), "status"))[0].code).toBe(grpc.status.OK);
  });

  test("passes on a cancellation, and an instance's death", async () => {
    const { chat, cancelled, server } = await start();
    const [first, second] = [chat(), chat()];
    await Promise.all([first, second].map((call) => (call.write("x"), once(call, "data"))));
    first.cancel();
    await cancelled.opened;
    server.forceShutdown();
    await expect(once(second, "status")).rejects.toHaveProperty("code", grpc.status.INTERNAL);
  });

  test("gives its own refusals as gRPC statuses", async () => {
    const { say, ingress } = await start();
    await ingress.route(routeOf({}));
    expect(await say("x")).toMatchObject({ code: grpc.status.UNAVAILABLE });
    await ingress.route(null);
    expect(await say("x")).toMatchObject({ code: grpc.status.UNIMPLEMENTED });
  });

  test("fails at an instance that speaks only HTTP/1, which goes on serving others", async () => {
    const { door } = await startService(way, {}, { limits: { holdMs: 600_000 } });
    const headers = { "content-type": "application/grpc" };
    const answer = await ask(door, { protocol: "h2c", method: "POST", headers, body: "x" });
    expect(answer.headers["grpc-status"]).toBe(String(grpc.status.UNAVAILABLE));
    expect((await ask(door)).status).toBe(200);
  });
});

describe.each(WAYS)("a WebSocket %s", (way) => {
  const handshake = (path: string) =>
    `GET ${path} HTTP/1.1\r\nHost: ${HOST}\r\nConnection: Upgrade\r\nUpgrade: WebSocket\r\n\r\n`;

  /** Its instance greets in one frame, and then echoes bytes. */
  function start() {
    const server = createServer().on("upgrade", ({ url, headers }, socket, early) => {
      if (url === "/private") return socket.end("HTTP/1.1 403 No\r\nContent-Length: 2\r\n\r\nno");
      const key = `${headers["sec-websocket-key"]}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`;
      const accept = `Sec-WebSocket-Accept: ${createHash("sha1").update(key).digest("base64")}`;
      const head = `HTTP/1.1 101 Go\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n${accept}`;
      socket.write(`${head}\r\n\r\n\x81\x02v${headers["tend-version"]}`, "latin1");
      socket.write(early);
      return url === "/brief" ? socket.end("bye") : socket.pipe(socket);
    });
    return startService(way, { server }, { maxBodyBytes: 10 });
  }

  test("satisfies a real client", async () => {
    const { door, ingress, work, served } = await start();
    await ingress.route(routeOf({ 1: [1, { [work.name]: 1 }] }, { host: door.host }));
    const [{ data }] = await once(new WebSocket(`ws://${door.host}:${door.port}/`), "message");
    expect(data).toBe("v1");
    served.stop();
  });

  test("carries bytes both ways, until the client leaves", async () => {
    const { door, served, ingress } = await start();
    const { socket, heard } = dial(door, `${handshake("/")}early`);
    await until(() => heard().endsWith("v1early"));
    socket.write(`${"x".repeat(500_000)}!`);
    await until(() => heard().endsWith("!"));
    expect(heard().split("early")[1]).toHaveLength(500_001);
    socket.resetAndDestroy();
    await until(() => served.sockets.size === 0 && ingress.board.tally(SERVICE)[1]);
  });

  test("delivers an instance's last words, or its refusal, and closes", async () => {
    const { door } = await start();
    expect(await dial(door, handshake("/brief")).closed).toMatch(/^HTTP\/1.1 101.*v1bye$/s);
    expect(await dial(door, handshake("/private")).closed).toMatch(/^HTTP\/1.1 403.*\r\nno$/s);
  });
});

describe("TLS at the same door", () => {
  async function start() {
    const site = await startService("on the same node");
    const certify = async (name: string) => {
      const own = await credentialsOf(name, { hosts: [HOST] });
      const broken = { cert: "not PEM", key: "" };
      await site.ingress.board.order({ certificates: { [HOST]: own, "broken.example": broken } });
    };
    await certify("first");
    return { ...site, certify, tls: { ...site.door, ca: authority.cert, servername: HOST } };
  }

  test("serves HTTP/1.1 and HTTP/2, as ALPN agrees", async () => {
    const { tls } = await start();
    const secure = { headers: { "x-forwarded-proto": "https", "x-forwarded-for": "127.0.0.1" } };
    const [response] = await once(
      get({ ...tls, headers: { host: HOST }, agent: false }),
      "response",
    );
    expect(await json(response)).toMatchObject(secure);

    const session = connectHttp2(`https://${tls.host}:${tls.port}`, tls);
    expect(await json(session.request({ ":authority": HOST }))).toMatchObject(secure);
    session.destroy();
  });

  test("shows the newest certificate for the name, and none for any other", async () => {
    const { tls, certify } = await start();
    const shownFor = async (servername: string) => {
      const socket = connectTls({ ...tls, servername, rejectUnauthorized: false });
      await once(socket, "secureConnect");
      const { CN } = socket.getPeerCertificate().subject;
      socket.destroy();
      return CN;
    };
    expect(await shownFor(HOST.toUpperCase())).toBe("first");
    for (const name of ["other.example", "broken.example", ""]) {
      await expect(shownFor(name)).rejects.toThrow(/handshake failure/);
    }
    await certify("second");
    expect(await shownFor(HOST)).toBe("second");
  });
});
