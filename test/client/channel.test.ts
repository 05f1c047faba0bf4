// The client's own gRPC, against grpc-js's server.
import { once, setMaxListeners } from "node:events";
import { createSecureServer } from "node:http2";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import type { Server as Listener } from "node:net";
import { promisify } from "node:util";
import { Metadata, Server, ServerCredentials, status } from "@grpc/grpc-js";
import type { sendUnaryData, ServerUnaryCall, ServerWritableStream } from "@grpc/grpc-js";
import { expect, onTestFinished, test } from "vitest";
import { Health, HealthCheckRequestSchema } from "../../apis/generated/grpc/health/v1/health_pb.ts";
import type { ClientCredentials } from "../../apis/identity.ts";
import { MiB } from "../../apis/limits.ts";
import { Problem } from "../../apis/problem.ts";
import { deserializer, pathOf, serializer } from "../../apis/rpc/method.ts";
import { Channel } from "../../client/channel.ts";
import { statusOf } from "../../daemon/api/failure.ts";
import { createAuthority, issueCredentials } from "../../daemon/identity/certificates.ts";
import { runScript } from "../support/script.ts";

/** Both answer with text, as they are asked. */
const ONE = { ...Health.method.check, output: HealthCheckRequestSchema };
const MANY = { ...Health.method.watch, output: HealthCheckRequestSchema };
const NEVER = new AbortController().signal;
setMaxListeners(0, NEVER);

const authority = await createAuthority("ca");
const peer = await issueCredentials(authority, { name: "n1", kind: "node", hosts: ["127.0.0.1"] });
const user = await issueCredentials(authority, { name: "a", kind: "user" });

interface Text {
  service: string;
}
interface Serving {
  one?: (call: ServerUnaryCall<Text, Text>, respond: sendUnaryData<Text>) => void;
  many?: (call: ServerWritableStream<Text, Text>) => void;
  identity?: typeof peer;
  port?: number;
}

const echo: Serving["one"] = (call, respond) => respond(null, call.request);

async function serve({ one = echo, many, identity = peer, port = 0 }: Serving = {}) {
  const server = new Server({ "grpc.max_receive_message_length": 8 * MiB });
  const codec = [serializer(ONE.output), deserializer(ONE.input)] as const;
  server.register<Text, Text>(pathOf(ONE), one, ...codec, "unary");
  if (many) server.register<Text, Text>(pathOf(MANY), many, ...codec, "serverStream");
  const keys = { cert_chain: Buffer.from(identity.cert), private_key: Buffer.from(identity.key) };
  const tls = ServerCredentials.createSsl(Buffer.from(peer.ca), [keys], true);
  onTestFinished(() => server.forceShutdown());
  return { server, port: await promisify(server.bindAsync.bind(server))(`127.0.0.1:${port}`, tls) };
}

function channelTo(port: number, credentials: ClientCredentials = user, host = "127.0.0.1") {
  const channel = new Channel(`${host}:${port}`, credentials);
  onTestFinished(() => channel.close());
  return channel;
}

async function ask(channel: Channel, service = "", { timeoutMs = 30_000, signal = NEVER } = {}) {
  return (await channel.call(ONE, { service }, timeoutMs, signal)).service;
}

async function portOf(server: Listener) {
  onTestFinished(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  return (server.address() as AddressInfo).port;
}

async function relayTo(port: number) {
  const sockets: Socket[] = [];
  const relay = createServer((near) => {
    const far = connect(port, "127.0.0.1");
    sockets.push(near, far);
    for (const socket of [near, far]) socket.on("error", () => undefined);
    near.pipe(far).pipe(near);
  });
  const cut = () => sockets.forEach((socket) => socket.destroy());
  const freeze = () => sockets.forEach((socket) => socket.unpipe());
  onTestFinished(cut);
  return { port: await portOf(relay), sockets, cut, freeze };
}

test("messages of any size go both ways, many at once, to a peer given by name", async () => {
  const channel = channelTo((await serve()).port, user, "localhost");
  const texts = [0, 1, 16_380, 16_384, 70_000, 3 * MiB].map((length) => "é".repeat(length));
  const answers = await Promise.all(texts.map((text) => ask(channel, text)));
  expect(answers.map((answer, index) => answer === texts[index])).not.toContain(false);
});

test("thousands of calls, of which half fail, take one connection", async () => {
  const one: Serving["one"] = ({ request }, respond) =>
    request.service ? respond(null, request) : respond({ code: status.NOT_FOUND });
  const relay = await relayTo((await serve({ one })).port);
  const channel = channelTo(relay.port);
  for (let round = 0; round < 30; round++) {
    const calls = Array.from({ length: 100 }, (_, index) => ask(channel, index % 2 ? "a" : ""));
    const outcomes = await Promise.allSettled(calls);
    expect(outcomes.filter((it) => it.status === "fulfilled")).toHaveLength(50);
  }
  expect(relay.sockets).toHaveLength(2);
});

test("the peer gets the token and the deadline", async () => {
  const one: Serving["one"] = (call, respond) => {
    const minutes = Math.round((Number(call.getDeadline()) - Date.now()) / 60_000);
    respond(null, { service: `${call.metadata.get("authorization").join()} ${minutes}` });
  };
  const channel = channelTo((await serve({ one })).port, { ...user, token: "t0ken" });
  expect(await ask(channel, "", { timeoutMs: 600_000 })).toBe("Bearer t0ken 10");
});

test("a stream gives all that came before its failure, and then the peer's own Problem", async () => {
  const problem = new Problem({ code: "Expired", message: "100% gone ✗", remedy: "List again." });
  const sent = Array.from({ length: 500 }, (_, index) => String(index).repeat(index));
  const many: Serving["many"] = (call) => {
    for (const service of sent) call.write({ service });
    call.emit("error", statusOf(problem));
  };
  const channel = channelTo((await serve({ many })).port);
  const heard: string[] = [];
  const listen = async () => {
    for await (const { service } of channel.stream(MANY, {}, NEVER)) heard.push(service);
  };
  await expect(listen()).rejects.toMatchObject(problem.toData());
  expect(heard).toEqual(sent);
});

test("a failure without a Problem is told by its status", async () => {
  const details = "100% wrong ✗";
  const { port } = await serve({
    one: (_, respond) => respond({ code: status.INTERNAL, details, metadata: new Metadata() }),
  });
  const channel = channelTo(port);
  const message = `127.0.0.1:${port}: ${details}`;
  await expect(ask(channel)).rejects.toMatchObject({ code: "Unreachable", message });
  await expect(channel.stream(MANY, {}, NEVER).next()).rejects.toMatchObject({ code: "Refused" });
  await expect(ask(channel, "x".repeat(20 * MiB))).rejects.toMatchObject({ code: "LimitExceeded" });
  await expect(ask(channel)).rejects.toMatchObject({ message });
});

test("a call that is late or cancelled is ended at the peer too", async () => {
  const calls: ServerUnaryCall<Text, Text>[] = [];
  const channel = channelTo((await serve({ one: (call) => calls.push(call) })).port);
  const cancel = new AbortController();
  const asked = ask(channel, "", { signal: cancel.signal });
  await expect.poll(() => calls.length).toBe(1);
  cancel.abort();
  await expect(asked).rejects.toThrow("the call was cancelled");
  await expect(ask(channel, "", { signal: cancel.signal })).rejects.toThrow("cancelled");
  await expect(ask(channel, "", { timeoutMs: 100 })).rejects.toThrow("no answer in time");
  await expect.poll(() => calls.every((call) => call.cancelled)).toBe(true);
});

test("a reader that stands still holds the peer up, and one that leaves ends the call", async () => {
  let [written, isCancelled] = [0, false];
  const many: Serving["many"] = (call) => {
    const write = () => {
      while (written < 1000 && (written++, call.write({ service: "x".repeat(30_000) })));
    };
    call.on("drain", write).on("cancelled", () => (isCancelled = true));
    write();
  };
  const channel = channelTo((await serve({ many })).port);
  const responses = channel.stream(MANY, {}, NEVER);
  await responses.next();
  // Each is a round trip in which the stream could have gone on.
  for (let count = 0; count < 200; count++) await ask(channel);
  expect(written).toBeLessThan(50);
  for (let count = 0; count < 100; count++) expect((await responses.next()).done).toBe(false);
  await responses.return(undefined);
  await expect.poll(() => isCancelled).toBe(true);
});

test("closing lets a call finish, takes no more, and then hangs up", async () => {
  const answers: (() => void)[] = [];
  const one: Serving["one"] = (call, respond) => answers.push(() => respond(null, call.request));
  const relay = await relayTo((await serve({ one })).port);
  const channel = channelTo(relay.port);
  const asked = ask(channel, "late");
  channel.close();
  await expect(ask(channel)).rejects.toMatchObject({ code: "Unreachable" });
  await expect.poll(() => answers.length).toBe(1);
  answers[0]!();
  expect(await asked).toBe("late");
  await expect.poll(() => relay.sockets[0]!.destroyed).toBe(true);
});

test("a peer that has gone is dialled again by the next call", async () => {
  const { server, port } = await serve();
  const channel = channelTo(port);
  await ask(channel);
  await promisify(server.tryShutdown.bind(server))();
  await expect.poll(() => ask(channel).catch(String)).toContain("connection refused");
  await serve({ port });
  expect(await ask(channel, "back")).toBe("back");
});

test.each([
  ["cut", "it hung up"],
  ["freeze", "it has stopped answering"],
] as const)("a stream is not taken to have ended at a %s, closed or not", async (fault, reason) => {
  const relay = await relayTo((await serve({ many: (call) => call.write(call.request) })).port);
  const channel = channelTo(relay.port);
  const responses = channel.stream(MANY, {}, NEVER);
  await responses.next();
  channel.close();
  relay[fault]();
  const message = `127.0.0.1:${relay.port}: ${reason}`;
  await expect(responses.next()).rejects.toMatchObject({ code: "Unreachable", message });
});

test("a worker's certificate does not pass for a control peer's", async () => {
  const identity = await issueCredentials(authority, { name: "n2", kind: "node" });
  await expect(ask(channelTo((await serve({ identity })).port))).rejects.toThrow("TLS failed");
});

test("a server that is no gRPC server is called so", async () => {
  const port = await portOf(createSecureServer(peer, (_, response) => response.end("hello")));
  await expect(ask(channelTo(port))).rejects.toThrow("it does not speak gRPC");
});

test("a program is kept alive by a call, and not by a channel that it has left open", async () => {
  const { port } = await serve({ one: (call, respond) => setTimeout(echo, 50, call, respond) });
  const script = `import { Channel } from "./client/channel.ts";
    const channel = new Channel("127.0.0.1:${port}", JSON.parse(process.env.USER_KEYS));
    for (const turn of [1, 2]) console.log(turn, (await channel.probe(30_000, new AbortController().signal)).peers);`;
  const env = { USER_KEYS: JSON.stringify(user) };
  expect(await runScript(script, { env, timeoutMs: 20_000 })).toBe("1 []\n2 []\n");
});
