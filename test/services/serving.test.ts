import { execFileSync } from "node:child_process";
import { createHash, X509Certificate } from "node:crypto";
import { once } from "node:events";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { connect } from "node:tls";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { splitHostPort } from "../../apis/address.ts";
import { readConfig } from "../../client/config.ts";
import { Client } from "../../client/client.ts";
import { userOf } from "../operations/support.ts";
import { ok, ROOT, TEND } from "../support/cli.ts";
import { readIfAny, useCluster } from "../support/cluster.ts";
import { documents, EVERYWHERE, manifest } from "../support/manifests.ts";
import { selfSigned } from "../support/self-signed.ts";
import { addressesOf, ask, HOST, Load, Shop } from "../support/services.ts";
import { temporaryFolder } from "../support/temporary.ts";

const EXAMPLE = join(ROOT, "examples", "two-zones");
const cluster = useCluster("--store", "embedded");
const shop = new Shop(cluster);
const refusalOf = async (input: string) => {
  const { status, stderr } = await cluster.tend(["apply", "-f", "-"], { input });
  return `${status} ${stderr}`;
};

beforeAll(async () => {
  await shop.open();
  await ok(cluster.tend(["apply", "-f", EXAMPLE]));
});

test("the example answers at its domain from both Zones, each from its own", async () => {
  const { instances, conditions } = await shop.status("hello");
  expect(instances.map(({ zone }) => zone).sort()).toEqual(["fra", "hel"]);
  expect(instances).toMatchObject([{ isolation: "process", ready: true, version: "1.0" }, {}]);
  expect(conditions[0]?.message).toContain("plain processes on loopback ports");

  for (const [node, zone] of Object.entries({ n1: "fra", n2: "fra", n3: "hel" })) {
    const { status } = await cluster.json(["get", "node", node]);
    const { number } = instances.find((it) => it.zone === zone)!;
    expect(status.zone).toBe(zone);
    expect((await ask(status.endpoints.ingress, "/hello/there")).text).toBe(
      `Hello from instance ${number} of version 1.0\n`,
    );
    expect(await addressesOf(status.endpoints.dns, "eu.multi.example.net")).toEqual([
      "203.0.113.3",
    ]);
  }
  expect((await ask(shop.door("n1"), "/hello", { host: "other.example.com" })).status).toBe(404);
  expect((await cluster.tend(["get", "services"])).stdout).toMatch(
    /hello +shop +\/hello +1\.0 +Serving +2\/2/,
  );
  expect((await cluster.tend(["plan", "--exit-code", "-f", EXAMPLE])).status).toBe(0);
});

test("a TaskBook that reads node.zone runs again when the Zone changes", async () => {
  const path = join(temporaryFolder(), "zone");
  const steps = [{ file: { path, content: "{{ node.zone }}" } }];
  await cluster.apply(manifest("TaskBook", "zoned", { target: { nodes: ["n2"] }, steps }));
  expect(readIfAny(path)).toBe("fra");
  await cluster.apply(manifest("Zone", "ams", { target: { nodes: ["n2"] } }));
  await expect.poll(() => readIfAny(path)).toBe("ams");
  await cluster.api.delete([
    { kind: "Zone", name: "ams" },
    { kind: "TaskBook", name: "zoned" },
  ]);
});

test("what would break a Service, or take another's name, is refused at its line", async () => {
  const component = (name: string, more: object) =>
    manifest("Component", name, { service: "hello", version: "1.0", command: ["true"], ...more });
  const tenant = (spec: object) => manifest("Service", { name: "spy", namespace: "rival" }, spec);
  await cluster.apply(manifest("Namespace", "rival", EVERYWHERE));
  const refusals = {
    "is immutable, and its spec has changed": component("hello-1", {}),
    'hello@1.0 is the Component "hello-1" already': component("twin", {}),
    'there is no file "gone.js"': component("bare", { version: "3", files: ["gone.js"] }),
    "is not a path beside the manifest": component("out", { version: "3", files: ["../x"] }),
    'the namespace "rival" has no Domain "shop"': tenant({ domain: "shop" }),
    'is that of the Domain "shop"': manifest("Domain", "mine", {
      host: "SHOP.example.com.",
      namespace: "rival",
    }),
    'the Service "hello" answers there': manifest("Domain", "shop", {
      host: HOST,
      namespace: "rival",
    }),
    "is tend's own": manifest("Domain", "sly", {
      host: "control.tend.internal",
      namespace: "rival",
    }),
    '/hello is that of the Service "hello"': manifest("Service", "b", {
      domain: "shop",
      path: "/hello/",
    }),
    'no Component is its version "9"': manifest("Service", "hello", { traffic: { 9: 1 } }),
    'Did you mean "fra"?': manifest("Service", "c", { placement: { zone: "frs" } }),
  };
  for (const [words, input] of Object.entries(refusals)) {
    const refusal = await refusalOf(input);
    expect(refusal).toMatch(/^2 <stdin>:1:\d+: /);
    expect(refusal).toContain(words);
  }
  for (const [kind, name] of Object.entries({
    Component: "hello-1",
    Domain: "shop",
    Region: "eu",
  })) {
    await expect(cluster.api.delete([{ kind, name }])).rejects.toThrow("cannot be deleted");
  }

  const credentials = await userOf(cluster, "rival-admin", "admin", "rival");
  const rival = new Client({ credentials, endpoints: [cluster.endpoint("n1")] });
  onTestFinished(() => rival.close());
  await cluster.apply(manifest("Domain", "rival", { host: "rival.example", namespace: "rival" }));
  expect((await rival.get({ kind: "Domain", name: "rival" })).spec.get("host")).toBe(
    "rival.example",
  );
  await expect(rival.get({ kind: "Domain", name: "shop" })).rejects.toMatchObject({
    code: "Denied",
  });
  await expect(rival.list({ kind: "Domain" })).rejects.toMatchObject({ code: "Denied" });
});

test("a Domain's certificate is the cluster's, or else its Secret's", async () => {
  const shown = async (ca?: string) => {
    const options = { ...splitHostPort(shop.door("n2")), servername: HOST, ca };
    const socket = connect({ ...options, rejectUnauthorized: ca !== undefined });
    await once(socket, "secureConnect");
    const { fingerprint } = socket.getPeerX509Certificate()!;
    socket.destroy();
    return fingerprint;
  };
  expect(await shown(readConfig(cluster.config).credentials.ca)).toMatch(/:/);

  const files = selfSigned(temporaryFolder(), "127.0.0.1");
  const [cert, key] = [files.cert, files.key].map((path) => readFileSync(path, "utf8"));
  const withSecret = (values: object) =>
    documents(
      manifest("Secret", "shop-tls", { target: { nodes: [] }, values }),
      manifest("Domain", "shop", { host: HOST, namespace: "default", tls: { secret: "shop-tls" } }),
    );
  expect(await refusalOf(withSecret({ "tls.crt": cert }))).toContain("with its key in tls.key");
  await cluster.apply(withSecret({ "tls.crt": cert, "tls.key": key }), "--no-wait");
  await expect.poll(shown).toBe(new X509Certificate(cert!).fingerprint);
});

test("an instance is restarted when it ends or fails its liveness check, and rests while unready", async () => {
  await shop.versions("frail", {
    1: { liveness: { path: "/alive", every: "100ms", failures: 2 } },
  });
  shop.removeLater("frail");
  await ok(shop.serve("frail", {}));
  const at = (query = "") => ask(shop.door("n1"), `/frail${query}`, { method: "POST" });
  const state = async () => (await shop.status("frail")).instances[0];
  const following = cluster.launch(["logs", "service/frail", "-f"]);
  onTestFinished(() => void following.child.kill());

  const { pid, headers } = await at();
  expect(headers).toMatchObject({ host: HOST, "tend-version": "1" });
  expect((await at("?exit")).status).toBe(502);
  await expect.poll(state).toMatchObject({ ready: true, restarts: 1 });
  expect((await at("?fail=alive")).pid).not.toBe(pid);
  await expect.poll(state).toMatchObject({ ready: true, restarts: 2 });
  await expect
    .poll(() => following.output.stdout)
    .toMatch(/listening[^]*status 7[^]*listening[^]*listening/);

  await at("?fail=ready");
  await expect
    .poll(state)
    .toMatchObject({ ready: false, reason: "/ready answers 500", restarts: 2 });
  expect((await at()).status).toBe(503);
  await ask((await state())!.address, "/?heal=ready");
  await expect.poll(async () => (await at()).status).toBe(200);
  expect(await shop.events("frail")).toContain("instance/failed");
});

test("an instance gets only its own Secrets, on a node that may have them, and new ones without a gap", async () => {
  const secret = (name: string, values: object) =>
    manifest("Secret", name, { target: { nodes: ["n2"] }, values });
  const db = (password: string) => secret("db", { password, root: "never-handed-over" });
  await cluster.apply(documents(db("first-password"), secret("api", { key: "{{ not a template" })));
  const env = { PASSWORD: { secret: "db", key: "password" }, PLAIN: "{{ 1 + 1 }} $HOME" };
  await shop.versions("vault", { 1: { env, secrets: ["api"] } });
  await ok(shop.serve("vault", {}));
  const result = async (query: string) => (await ask(shop.door("n1"), `/vault?${query}`)).result;

  expect(await shop.layout("vault")).toBe("1@n2");
  expect([await result("env=PASSWORD"), await result("env=PLAIN")]).toEqual([
    "first-password",
    env.PLAIN,
  ]);
  const folder = await result("env=TEND_SECRETS");
  expect(await result(`read=${folder}/api/key`)).toBe("{{ not a template");
  expect(readIfAny(join(folder, "..", "instance"))).not.toContain("never-handed-over");
  await result("print=PASSWORD");

  const load = new Load([shop.door("n1")], "/vault");
  await cluster.apply(db("second-password"));
  await expect.poll(() => existsSync(folder)).toBe(false);
  expect(await result("env=PASSWORD")).toBe("second-password");
  expect((await load.stop()).failures).toEqual([]);
  expect((await cluster.tend(["logs", "service/vault"])).stdout).toContain("PASSWORD is [secret]");

  const stuck = await cluster.tend(["drain", "n2"]);
  expect(stuck.stderr).toContain('each of n1, n3 is not in the target of the Secret "api"');
  await cluster.json(["drain", "n2", "--undo"]);
  const { pid } = await ask(shop.door("n1"), "/vault");
  await cluster.json(["delete", "service", "vault"]);
  await expect.poll(() => existsSync(`/proc/${pid}`)).toBe(false);
  expect((await ask(shop.door("n1"), "/vault")).status).toBe(404);
});

test("a Component's files come from a folder, or from a URL with a checksum", async () => {
  const folder = temporaryFolder({
    "bin/start": "#!/bin/sh\nexec node app.mjs\n",
    "app.mjs": readFileSync(join(ROOT, "test", "support", "app.mjs")),
  });
  chmodSync(join(folder, "bin", "start"), 0o755);
  const archive = execFileSync("tar", ["-czC", folder, "app.mjs"]);
  const server = createServer((_, response) => response.end(archive)).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/app.tar.gz`;
  const version = (name: string, content: Buffer) =>
    manifest("Component", `packed-${name}`, {
      ...{ service: "packed", version: name, command: ["bin/start"], files: ["bin"], url },
      checksum: createHash("sha256").update(content).digest("hex"),
    });
  const service = manifest("Service", "packed", { domain: "shop", traffic: { good: 1 } });
  const input = documents(version("good", archive), version("bad", Buffer.from("other")), service);
  shop.removeLater("packed");

  await ok(cluster.tend(["apply", "-f", "-"], { input, cwd: folder }));
  expect(await ask(shop.door("n3"), "/packed")).toMatchObject({ version: "good" });
  expect((await cluster.tend(["deploy", "packed@bad"])).stderr).toContain("checksum");
});

test("a Zone with no room brings up a node with a join token", async () => {
  const home = join(temporaryFolder(), "n4");
  const run = [process.execPath, TEND];
  const place = [
    "--data-dir",
    home,
    "--name",
    "n4",
    "--address",
    cluster.address,
    "--port",
    "19100",
  ];
  const steps = [
    { log: "{{ join_token }} for {{ zone }}" },
    { command: { argv: [...run, "join", "{{ join_token }}", ...place] } },
    {
      process: {
        name: "n4",
        command: [...run, "daemon", "--data-dir", home],
        pidFile: `${home}.pid`,
      },
    },
  ];
  const zone = manifest("Zone", "new", {
    target: { selector: "site=new" },
    provision: { taskBook: "grow" },
  });
  const book = (more: object) =>
    manifest("TaskBook", "grow", { target: { nodes: ["n1"] }, steps, ...more });
  expect(await refusalOf(documents(zone, book({})))).toContain("must state its mode");
  await cluster.apply(manifest("Zone", "new", { target: { selector: "site=new" } }));
  await shop.versions("far", { 1: {} });
  expect((await shop.serve("far", { placement: { zone: "new" } })).stderr).toContain("has room");
  await cluster.apply(documents(zone, book({ mode: "manual" })));
  onTestFinished(async () => {
    const { pid } = await ask(shop.door("n1"), "/far");
    await cluster.api.delete([{ kind: "Service", name: "far" }]);
    await expect.poll(() => existsSync(`/proc/${pid}`)).toBe(false);
    const daemon = Number(readIfAny(`${home}.pid`));
    process.kill(daemon, "SIGKILL");
  });

  await ok(shop.serve("far", { placement: { zone: "new" } }));
  expect((await shop.status("far")).instances).toMatchObject([
    { node: "n4", zone: "new", ready: true },
  ]);
  expect((await ask(shop.door("n1"), "/far")).status).toBe(200);
  const [name = ""] = await cluster.names("runs", "-l", "tend/provisions=new");
  expect((await cluster.tend(["logs", name])).stdout).toContain("[secret] for new");
  await expect.poll(() => cluster.names("secrets", "-l", "tend/provisions")).toEqual([]);
});
