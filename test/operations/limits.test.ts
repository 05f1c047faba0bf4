import { createSocket } from "node:dgram";
import { once } from "node:events";
import { connect as connectHttp2 } from "node:http2";
import { connect, type Socket } from "node:net";
import { connect as connectTls } from "node:tls";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { digestOf } from "../../apis/digest.ts";
import { Health } from "../../apis/generated/grpc/health/v1/health_pb.ts";
import { Agents } from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import { Files, Objects } from "../../apis/generated/tend/v1alpha/objects_pb.ts";
import { Users } from "../../apis/generated/tend/v1alpha/users_pb.ts";
import { CONTROL_PEER_NAME, type ClientCredentials } from "../../apis/identity.ts";
import { MiB } from "../../apis/limits.ts";
import { readConfig } from "../../client/config.ts";
import { POLICY } from "../../daemon/access/policy.ts";
import { Quotas } from "../../daemon/access/quotas.ts";
import { useCluster } from "../support/cluster.ts";
import { manifest } from "../support/manifests.ts";
import { channelWith, clientWith, codeOf, httpOf, tokenOnly, userOf, workerOf } from "./support.ts";

const cluster = useCluster("--nodes", "1");
const limitTo = (limits: object) => cluster.apply(manifest("Config", "default", { limits }));
const port = () => cluster.home("n1").settings.port;
const NODES = { kind: "Node" };
let viewer: ClientCredentials;

beforeAll(async () => {
  viewer = await userOf(cluster, "viewer", "viewer");
});

function sessionWith({ ca, cert, key }: ClientCredentials) {
  const session = connectHttp2(`https://${cluster.endpoint("n1")}`, {
    ca,
    cert,
    key,
    servername: CONTROL_PEER_NAME,
  });
  onTestFinished(() => session.on("error", () => undefined).destroy());
  /** Resolves with the call's gRPC status. Without `isWhole`, the request is never finished. */
  return (path: string, body: Uint8Array, { isWhole = true, headers = {} } = {}) =>
    new Promise<string>((resolve) => {
      const call = session.request({
        ":method": "POST",
        ":path": path,
        "content-type": "application/grpc",
        te: "trailers",
        ...headers,
      });
      const hear = (fields) =>
        fields["grpc-status"] &&
        resolve(`${fields["grpc-status"]} ${decodeURIComponent(fields["grpc-message"] ?? "")}`);
      call
        .on("response", hear)
        .on("trailers", hear)
        .on("data", () => resolve("0"));
      call.on("error", () => undefined).on("close", () => resolve("closed"));
      call[isWhole ? "end" : "write"](body);
    });
}

function framed(body: Uint8Array, { length = body.length, isCompressed = false } = {}) {
  const head = Buffer.of(Number(isCompressed), 0, 0, 0, 0);
  head.writeUInt32BE(length, 1);
  return Buffer.concat([head, body]);
}

test("a caller who may not ask is refused before the request is read", async () => {
  const begun = framed(Buffer.alloc(100), { length: 100 * MiB });
  const upload = (credentials) =>
    sessionWith(credentials)("/tend.v1alpha.Files/Upload", begun, { isWhole: false });
  expect(await upload(tokenOnly(cluster))).toMatch(/^16 this call needs credentials/);
  expect(await upload(viewer)).toMatch(/^7 viewer may not/);
});

test("only the calls that carry files or output may be large, and none compressed", async () => {
  const large = "x".repeat(2 * MiB);
  await expect(
    channelWith(cluster, viewer).call(Objects.method.list, { ...NODES, selector: large }),
  ).rejects.toThrow("at most 1MiB");
  const worker = channelWith(cluster, await workerOf(cluster, "worker"));
  expect(await codeOf(worker.call(Agents.method.describe, { facts: large }))).toBe("LimitExceeded");
  const admin = channelWith(cluster, readConfig(cluster.config).credentials);
  expect(await codeOf(admin.call(Files.method.upload, { content: Buffer.from(large) }))).toBe("OK");

  const bomb = framed(gzipSync(Buffer.alloc(64 * MiB)), { isCompressed: true });
  const send = sessionWith(tokenOnly(cluster));
  expect(
    await send("/grpc.health.v1.Health/Check", bomb, { headers: { "grpc-encoding": "gzip" } }),
  ).toMatch(/^3 a request may not be compressed/);
  const twice = Buffer.concat([framed(Buffer.of()), framed(Buffer.of())]);
  expect(await send("/grpc.health.v1.Health/Check", twice)).toMatch(/^3 this call takes one/);
});

test("a refusal that is cut inside a character is still sent", async () => {
  const stranger = channelWith(cluster, tokenOnly(cluster));
  for (const start of ["", "x"]) {
    const service = start + "\u{1F600}".repeat(400);
    expect(await codeOf(stranger.call(Health.method.check, { service }))).toBe("NotFound");
  }
});

test("neither a user without a role nor a worker can write to the store at will", async () => {
  const codesOf = async (call: (index: number) => Promise<unknown>) =>
    new Set(await Promise.all(Array.from({ length: 150 }, (_, index) => codeOf(call(index)))));
  const idler = channelWith(cluster, await userOf(cluster, "idler"));
  expect(await codesOf(() => idler.call(Users.method.revoke, { id: "absent" }))).toEqual(
    new Set(["NotFound", "Throttled"]),
  );
  const worker = channelWith(cluster, await workerOf(cluster, "fickle"));
  const describe = (index: number) =>
    worker.call(Agents.method.describe, { facts: "{}", version: `${index}` });
  expect(await codesOf(describe)).toEqual(new Set(["OK", "Throttled"]));

  const steps = '["a report that nobody has asked for"]';
  const report = { status: "failed", steps };
  await worker.call(Agents.method.reportResult, { job: "default/absent", report });
  const { entries } = await cluster.store("n1").list("", { keysOnly: true });
  expect(entries.filter(({ key }) => key.includes(digestOf(steps)))).toEqual([]);
});

test("one caller's open requests are bounded together, and are its own", () => {
  const quotas = new Quotas();
  const take = (caller: string) =>
    quotas.take(caller, { callsPerSecond: 100, openCalls: 100 }, 128 * MiB);
  const [first, second, third] = [take("a"), take("a"), take("a")];
  first.receive(128 * MiB);
  second.receive(128 * MiB);
  expect(() => third.receive(1)).toThrow("over 256MiB at once");
  expect(() => take("b").receive(128 * MiB)).not.toThrow();
  for (const share of [first, third]) share.release();
  expect(() => take("a").receive(128 * MiB)).not.toThrow();
});

test("a caller with too many streams is refused until one ends, and others are not", async () => {
  await limitTo({ openCalls: 5 });
  const channel = channelWith(cluster, viewer);
  const watches = Array.from({ length: 5 }, () => channel.stream(Objects.method.watch, NODES));
  await Promise.all(watches.map((watch) => watch.next()));
  await expect(channelWith(cluster, viewer).call(Objects.method.list, NODES)).rejects.toThrow(
    "the user viewer has 5 calls and streams open",
  );
  expect(await codeOf(cluster.api.list(NODES))).toBe("OK");
  await Promise.all(watches.map((watch) => watch.return(undefined)));
  await expect.poll(() => codeOf(channel.call(Objects.method.list, NODES))).toBe("OK");
});

test("a caller who is too quick is told so, and the client waits that out", async () => {
  await limitTo({ callsPerSecond: 10 });
  const hasty = await userOf(cluster, "hasty", "viewer");
  const channel = channelWith(cluster, hasty);
  const codes = await Promise.all(
    Array.from({ length: 200 }, () => codeOf(channel.call(Objects.method.list, NODES))),
  );
  expect(new Set(codes)).toEqual(new Set(["OK", "Throttled"]));
  expect(
    await Promise.all(
      [clientWith(cluster, hasty), cluster.api].map((it) => codeOf(it.list(NODES))),
    ),
  ).toEqual(["OK", "OK"]);

  const health = `${await httpOf(cluster)}/healthz`;
  const statuses = await Promise.all(
    Array.from({ length: 100 }, async () => (await fetch(health)).status),
  );
  expect(new Set(statuses)).toEqual(new Set([200, 429]));
  await limitTo({});
});

test("idle connections keep nobody out", async () => {
  const idle: Socket[] = [];
  onTestFinished(() => idle.forEach((socket) => socket.destroy()));
  for (let count = 0; count < 600; count++) {
    const socket = connect(port() + (count % 2) * 3, cluster.address)
      .on("error", () => undefined)
      .resume();
    idle.push(socket);
    await once(socket, "connect");
  }
  await expect
    .poll(() => idle.filter(({ closed }) => !closed).length, { timeout: 5000 })
    .toBeLessThanOrEqual(256);
  expect((await fetch(`${await httpOf(cluster)}/healthz`)).status).toBe(200);
});

test("garbage on every port, and in every call, harms nothing", async () => {
  const pid = cluster.pid("n1");
  const noise = fc.sample(fc.uint8Array({ minLength: 1, maxLength: 1400, size: "max" }), {
    seed: 7,
    numRuns: 40,
  });
  const openings = [
    "",
    "\x16\x03\x01",
    "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n",
    "POST /hooks/events/a/b HTTP/1.1\r\n",
  ];
  const pour = async (socket: Socket, bytes: Uint8Array, index: number) => {
    socket
      .on("error", () => undefined)
      .resume()
      .setTimeout(1000, () => socket.destroy());
    socket.end(Buffer.concat([Buffer.from(openings[index % openings.length]!, "latin1"), bytes]));
    await new Promise((closed) => socket.on("close", closed));
  };
  const { ca } = tokenOnly(cluster);
  const secure = () =>
    connectTls({
      host: cluster.address,
      port: port(),
      ca,
      servername: CONTROL_PEER_NAME,
      ALPNProtocols: ["h2"],
    });
  await Promise.all(noise.map((bytes, index) => pour(secure(), bytes, index)));
  for (const offset of [0, 1, 2, 3]) {
    await Promise.all(
      noise.map((bytes, index) => pour(connect(port() + offset, cluster.address), bytes, index)),
    );
  }
  const udp = createSocket("udp4");
  for (const bytes of noise)
    await new Promise((sent) => udp.send([Buffer.of(1), bytes], port(), cluster.address, sent));
  udp.close();

  const paths = [...POLICY.keys()].filter((path) => path.startsWith("/"));
  const statuses = new Set<string>();
  for (const credentials of [viewer, await workerOf(cluster, "noisy")]) {
    const send = sessionWith(credentials);
    for (const [index, path] of paths.entries()) {
      const bytes = noise[index % noise.length]!;
      for (const body of [bytes, framed(bytes)])
        statuses.add((await send(path, body)).split(" ")[0]!);
    }
  }
  expect(statuses).toContain("13");

  expect([cluster.pid("n1"), await cluster.health("n1")]).toEqual([pid, "alive"]);
  await cluster.settle();
  expect(
    cluster.log("n1").filter(({ level, msg }) => level === "error" || msg === "stopping"),
  ).toEqual([]);
});
