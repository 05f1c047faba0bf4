import { once } from "node:events";
import { connect as connectHttp2 } from "node:http2";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { Joining } from "../../apis/generated/tend/v1alpha/cluster_pb.ts";
import { Agents } from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import { Files } from "../../apis/generated/tend/v1alpha/objects_pb.ts";
import type { Credentials } from "../../apis/identity.ts";
import { Channel } from "../../client/channel.ts";
import { readConfig } from "../../client/config.ts";
import { Home } from "../../daemon/home/home.ts";
import { createAuthority, issueCredentials } from "../../daemon/identity/certificates.ts";
import { createNodeKeys } from "../../daemon/identity/enrolment.ts";
import { decodeToken } from "../../daemon/identity/token.ts";
import { launch, ok, ROOT } from "../support/cli.ts";
import { useCluster } from "../support/cluster.ts";
import { greet } from "../support/greeting.ts";
import { temporaryFolder } from "../support/temporary.ts";

const cluster = useCluster("--nodes", "1");
const admin = () => readConfig(cluster.config).credentials;
let nextPort = 19_000;

async function joinAs(name: string, token: string) {
  const folder = temporaryFolder();
  const place = ["--name", name, "--address", cluster.address, "--port", `${(nextPort += 10)}`];
  return { folder, ...(await cluster.tend(["join", token, "--data-dir", folder, ...place])) };
}

async function workerCredentials(name: string): Promise<Credentials> {
  const { folder } = await joinAs(name, (await cluster.api.invite({ roles: ["work"] })).token);
  return Home.open(folder).credentials.read();
}

function channelWith(credentials: Credentials) {
  const channel = new Channel(cluster.endpoint("n1"), credentials);
  onTestFinished(() => channel.close());
  return channel;
}

async function isAnswered(port: number, credentials: Partial<Credentials>) {
  return (await greet(cluster.address, port, credentials)) !== undefined;
}

describe("TLS", () => {
  const port = () => cluster.home("n1").settings.port;

  test("the API hangs up on another CA's certificate, and on plain text", async () => {
    const foreign = await issueCredentials(await createAuthority("other"), {
      name: "admin",
      kind: "user",
    });
    expect(await isAnswered(port(), admin())).toBe(true);
    expect(await isAnswered(port(), foreign)).toBe(false);
    expect(await isAnswered(port(), cluster.home("n1").storeCredentials)).toBe(false);

    const plain = connectHttp2(`http://${cluster.endpoint("n1")}`);
    await expect(once(plain, "remoteSettings", { signal: closeOf(plain) })).rejects.toThrow();
  });

  test("etcd answers control peers alone", async () => {
    const worker = await workerCredentials("outsider");
    expect(await isAnswered(port() + 1, cluster.home("n1").storeCredentials)).toBe(true);
    for (const identity of [{}, admin(), worker, cluster.home("n1").credentials]) {
      expect(await isAnswered(port() + 1, identity)).toBe(false);
      expect(await isAnswered(port() + 2, identity)).toBe(false);
    }
  });

  test("a client refuses a server of another cluster", async () => {
    const { cert: ca } = await createAuthority("other");
    const probe = channelWith({ ...admin(), ca }).probe(5000, AbortSignal.timeout(5000));
    await expect(probe).rejects.toThrow(/TLS failed/);
  });
});

function closeOf(session: ReturnType<typeof connectHttp2>) {
  const closed = new AbortController();
  session.on("close", () => closed.abort()).on("error", () => closed.abort());
  return closed.signal;
}

test("a node cannot fetch content that no job of its own has pinned", async () => {
  const signal = AbortSignal.timeout(5000);
  const { digest } = await channelWith(admin()).call(
    Files.method.upload,
    { content: Buffer.from("x") },
    5000,
    signal,
  );
  const channel = channelWith(await workerCredentials("curious"));
  const fetch = channel.call(
    Agents.method.fetch,
    { job: "default/any", digest },
    5000,
    AbortSignal.timeout(5000),
  );
  await expect(fetch).rejects.toMatchObject({ code: "Denied" });
});

describe("a join token", () => {
  test("fixes the roles and labels, and is good once", async () => {
    const token = (await ok(cluster.tend(["invite", "--roles", "dns", "--label", "site=fra"])))
      .stdout;
    expect((await joinAs("n1", token)).stderr).toContain("has joined already");
    expect((await joinAs("first", token)).status).toBe(0);
    const { metadata, spec } = await cluster.json(["get", "node", "first"]);
    expect([metadata.labels, spec.roles]).toEqual([{ site: "fra" }, ["dns"]]);

    const second = await joinAs("second", token);
    expect(second).toMatchObject({ status: 1, stderr: expect.stringContaining("used already") });
    expect(await cluster.names("nodes")).not.toContain("second");
  });

  test("answers a repeat of its own request, but not a copy of what others can see", async () => {
    const { token } = await cluster.api.invite({ roles: ["work"] });
    const { node: publicKey, store: storePublicKey } = createNodeKeys().publicKeys;
    const request = {
      name: "repeat",
      address: cluster.address,
      port: 18_000,
      publicKey,
      storePublicKey,
    };
    const channel = channelWith(decodeToken(token).credentials);
    const send = (attempt: string) =>
      channel.call(Joining.method.join, { ...request, attempt }, 5000, AbortSignal.timeout(5000));

    await send("private");
    expect(JSON.parse((await send("private")).enrolment)).not.toHaveProperty("control");
    await expect(send("guess")).rejects.toThrow("used already");
  });

  test("expires", async () => {
    const { token, expiresAt } = await cluster.json(["invite", "--ttl", "1s"]);
    await expect.poll(() => Date.now()).toBeGreaterThan(Date.parse(expiresAt));
    expect(await joinAs("late", token)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("has expired"),
    });
  });

  test("that was cut short is bad input", async () => {
    const { token } = await cluster.api.invite({ roles: ["work"] });
    expect(await joinAs("cut", token.slice(0, -20))).toMatchObject({ status: 2 });
  });
});

describe("buf curl, which knows only what reflection tells it,", () => {
  const curl = async (path: string, ...flags: string[]) => {
    const pki = (file: string) => join(cluster.folder, "config.pki", file);
    const tls = ["--cacert", pki("ca.crt"), "--cert", pki("admin.crt"), "--key", pki("admin.key")];
    const args = [
      "curl",
      "--protocol",
      "grpc",
      ...tls,
      ...flags,
      `https://${cluster.endpoint("n1")}${path}`,
    ];
    return launch(join(ROOT, "node_modules/.bin/buf"), args, { env: { NO_PROXY: "*" } }).ended;
  };

  test.each(["grpc-v1", "grpc-v1alpha"])("lists the methods through %s", async (protocol) => {
    const { stdout } = await ok(curl("", "--reflect-protocol", protocol, "--list-methods"));
    expect(stdout.split("\n")).toEqual(
      expect.arrayContaining(["tend.v1alpha.Objects/Apply", "grpc.health.v1.Health/Check"]),
    );
  });

  test("checks health", async () => {
    expect(JSON.parse((await ok(curl("/grpc.health.v1.Health/Check"))).stdout)).toEqual({
      status: "SERVING",
    });
  });

  test("creates an object, and is told plainly what is wrong with another", async () => {
    const create = (spec: string) => {
      const data = JSON.stringify({
        object: { kind: "Variable", metadata: { name: "outside" }, spec },
      });
      return curl("/tend.v1alpha.Objects/Create", "--data", data);
    };
    expect((await create('{"valeus": {}}')).stderr).toMatch(/invalid_argument.*Did you mean/s);
    await ok(create('{"values": {"port": 8080}}'));
    expect((await cluster.json(["get", "variable", "outside"])).spec).toEqual({
      values: { port: 8080 },
    });
  });
});
