import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Agents } from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import { Objects } from "../../apis/generated/tend/v1alpha/objects_pb.ts";
import { readConfig } from "../../client/config.ts";
import { ok, tend } from "../support/cli.ts";
import { useCluster } from "../support/cluster.ts";
import { diary } from "../support/fleet.ts";
import { manifest, object } from "../support/manifests.ts";
import { temporaryFolder, writeFiles } from "../support/temporary.ts";
import { channelWith, clientWith, codeOf, tokenOnly, userOf, workerOf } from "./support.ts";

const cluster = useCluster();

/** Resolves, once it is open, with how it will end. */
async function opened(stream: AsyncGenerator) {
  await stream.next();
  const drain = async () => {
    while (!(await stream.next()).done);
  };
  return { ending: codeOf(drain()) };
}

describe("at once, on every peer, and with streams open", () => {
  const WAYS = {
    revoked: ["Unauthenticated", (name: string) => cluster.api.users.revoke(name)],
    disabled: [
      "Unauthenticated",
      (name: string) => cluster.api.apply({ objects: [object("User", name, { disabled: true })] }),
    ],
    deleted: [
      "Unauthenticated",
      (name: string) => cluster.api.delete([{ kind: "User", namespace: "", name }]),
    ],
    unbound: [
      "Denied",
      (name: string) => cluster.api.delete([{ kind: "RoleBinding", namespace: "default", name }]),
    ],
  } as const;

  test.each(Object.entries(WAYS))("a user who is %s is out", async (name, [code, remove]) => {
    const certificate = await userOf(cluster, name, "operator", "default");
    const token = tokenOnly(cluster, (await cluster.api.users.createToken({ user: name })).token);
    const channels = [channelWith(cluster, certificate, "n2"), channelWith(cluster, token, "n3")];
    const watches = await Promise.all(
      channels.map((it) => opened(it.stream(Objects.method.watch, { kind: "Variable" }))),
    );

    await remove(name);
    const variable = { kind: "Variable", metadata: { name }, spec: '{"values": {}}' };
    for (const channel of channels) {
      expect(await codeOf(channel.call(Objects.method.create, { object: variable }))).toBe(code);
      expect(await codeOf(channel.call(Objects.method.list, { kind: "Variable" }))).toBe(code);
    }
    expect(await Promise.all(watches.map(({ ending }) => ending))).toEqual([code, code]);
    expect(await cluster.names("variables")).not.toContain(name);
  });

  test("a log stream of a revoked user carries nothing more", async () => {
    const { latch, open } = diary();
    const viewer = clientWith(cluster, await userOf(cluster, "reader", "viewer", "default"));
    const steps = [{ shell: `echo before; ${latch("go")}; echo after` }];
    await cluster.api.create(
      object("Run", "talk", { taskBook: "talk", target: { nodes: ["n2"] }, steps }),
    );
    const run = { namespace: "default", name: "talk" };
    let seen = "";
    const read = async () => {
      for await (const { entries } of viewer.logs(run, { follow: true })) {
        seen += entries.map((it) => (it.kind === "stdout" ? it.text : "")).join("");
      }
    };
    const ending = codeOf(read());
    await expect.poll(() => seen).toBe("before\n");
    await cluster.api.users.revoke("reader");
    open("go");
    await cluster.api.follow(run);
    expect([await ending, seen]).toEqual(["Unauthenticated", "before\n"]);
  });

  test("a removed node is out, and its namesake does not bring it back", async () => {
    const channel = channelWith(cluster, await workerOf(cluster, "brief"), "n2");
    const { ending } = await opened(channel.stream(Agents.method.attach, { facts: "{}" }));
    await cluster.json(["node", "remove", "brief"]);
    expect(await ending).toBe("Denied");
    await workerOf(cluster, "brief");
    expect(await codeOf(channel.call(Agents.method.fetchBeacons))).toBe("Denied");
    await cluster.json(["node", "remove", "brief"]);
  });

  test("a token that expires ends its stream", async () => {
    const { token } = await cluster.api.users.createToken({ ttlMs: 3000 });
    const channel = channelWith(cluster, tokenOnly(cluster, token), "n2");
    const { ending } = await opened(channel.stream(Objects.method.watch, { kind: "Node" }));
    expect(await ending).toBe("Unauthenticated");
    await expect(channel.call(Objects.method.list, { kind: "Node" })).rejects.toThrow(
      "has expired",
    );
  });
});

test("a token is good only whole, is not stored, and can be revoked alone", async () => {
  await userOf(cluster, "ci", "viewer");
  const [first, second] = [
    await cluster.json(["token", "create", "--user", "ci"]),
    await cluster.json(["token", "create", "--user", "ci"]),
  ];
  const statusWith = async (token: string) =>
    (await cluster.tend(["get", "nodes"], { env: { TEND_TOKEN: token } })).status;
  const altered = first.token.replace(/.(?=_ci$)/, (digit: string) => (digit === "0" ? "1" : "0"));
  for (const wrong of [altered, first.token.replace(/ci$/, "admin"), "not.a.token"])
    expect(await statusWith(wrong)).toBe(1);
  expect(await statusWith(` ${first.token}\r\n`)).toBe(0);

  const { entries } = await cluster.store("n1").list("");
  expect(entries.filter(({ value }) => value.includes(first.token.slice(20, 60)))).toEqual([]);
  await cluster.json(["user", "revoke", "ci", first.id]);
  expect([await statusWith(first.token), await statusWith(second.token)]).toEqual([1, 0]);
});

test("revoking a credential ends the tokens that it made, even those made that instant", async () => {
  await userOf(cluster, "breeder", "admin");
  const withToken = ({ token }) => clientWith(cluster, tokenOnly(cluster, token));
  const stolen = await cluster.api.users.createToken({ user: "breeder" });
  const child = await withToken(stolen).users.createToken();
  const thief = withToken(child);
  await thief.users.whoAmI();
  const racing = Array.from({ length: 20 }, () => codeOf(thief.users.createToken()));
  await clientWith(cluster, readConfig(cluster.config).credentials, "n2").users.revoke(
    "breeder",
    stolen.id,
  );
  await Promise.all(racing);
  expect(await cluster.api.users.credentials("breeder")).toMatchObject([{ kind: "certificate" }]);
  expect((await cluster.tend(["user", "revoke", "breeder", ""])).status).toBe(2);
});

test.each([
  ["revoked", (name: string) => cluster.api.users.revoke(name), "has been revoked"],
  [
    "demoted",
    (name: string) => cluster.api.delete([{ kind: "RoleBinding", namespace: "system", name }]),
    "no longer an administrator",
  ],
])("a join token ends when its maker is %s", async (way, remove, reason) => {
  const name = `sponsor-${way}`;
  const sponsor = clientWith(cluster, await userOf(cluster, name, "admin"));
  const { token } = await sponsor.invite({ roles: ["control"] });
  await remove(name);
  const place = ["--data-dir", join(temporaryFolder(), "late"), "--name", "late"];
  const { stderr } = await cluster.tend(["join", token, ...place, "--address", cluster.address]);
  expect(stderr).toContain(reason);
});

test("adding a User takes over no RoleBinding", async () => {
  await cluster.apply(manifest("RoleBinding", "new-viewer", { role: "viewer", users: ["other"] }));
  const adding = await cluster.tend(["user", "add", "new", "--role", "viewer", "-n", "default"]);
  expect(adding.stderr).toMatch(/new-viewer.* exists already/);
});

test("a User that is deleted and made again has none of its old credentials", async () => {
  const old = await userOf(cluster, "again", "viewer");
  await cluster.api.delete([{ kind: "User", namespace: "", name: "again" }]);
  await userOf(cluster, "again", "viewer");
  expect(await codeOf(clientWith(cluster, old).users.whoAmI())).toBe("Unauthenticated");
});

test("contexts keep several users apart, each with its namespace", async () => {
  const folder = temporaryFolder();
  const env = { TEND_CONFIG: "", XDG_CONFIG_HOME: folder };
  const own = (...args: string[]) => tend(args, { cwd: folder, env });
  const whoAmI = async (...flags: string[]) =>
    JSON.parse((await ok(own("whoami", "-o", "json", ...flags))).stdout).user;
  await cluster.apply(manifest("Namespace", "shop"));
  await cluster.json(["user", "add", "on-call", "--role", "operator", "-n", "shop"]);
  const file = join(folder, "on-call.yaml");
  await cluster.json(["user", "certify", "on-call", file, "-n", "shop"]);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  // As it is after a trip through mail and Notepad.
  writeFileSync(file, `\ufeff${readFileSync(file, "utf8").replaceAll("\n", "\r\n")}`);

  await ok(own("context", "add", "shop", file));
  await ok(own("context", "add", "root", cluster.config));
  expect([await whoAmI(), await whoAmI("--context", "root")]).toEqual(["on-call", "admin"]);
  await ok(
    tend(["apply", "-f", "-"], {
      cwd: folder,
      env,
      input: manifest("Variable", "mine", { values: {} }),
    }),
  );
  expect(await cluster.names("variables", "-n", "shop")).toEqual(["mine"]);
  expect(await own("get", "variables", "-n", "default")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('takes the role viewer in the namespace "default"'),
  });

  await ok(own("context", "use", "root"));
  expect(await whoAmI()).toBe("admin");
  expect((await own("context", "use", "shpo")).stderr).toContain('"shop"');
  writeFiles(folder, { "tend/contexts/shop.pki/admin.key": "the only copy" });
  expect((await own("context", "remove", "shop")).stderr).toContain("--force");
  await ok(own("context", "remove", "shop", "--force"));
  expect(JSON.parse((await own("context", "list", "-o", "json")).stdout).items).toMatchObject([
    { name: "root", isCurrent: true },
  ]);
});

test("the audit log says who changed, ran or was refused what, and no secret", async () => {
  await userOf(cluster, "busy", "operator", "default");
  const { token, id } = await cluster.api.users.createToken({ user: "busy" });
  const as = (args: string[], input?: string) =>
    cluster.tend(args, { input, env: { TEND_TOKEN: token } });
  const secret = manifest("Secret", "key", {
    target: { nodes: [] },
    values: { key: "not-for-the-log" },
  });
  await as(["apply", "-f", "-"], secret);
  await as(["exec", "--nodes", "n1", "--", "echo", "marker"]);
  await as(["get", "nodes"]);
  await as(["delete", "variable", "absent"]);
  await as(["label", "node", "n1", "role=db"]);

  const entries = async () =>
    (await cluster.json(["audit", "--user", "busy", "--since", "1h"])).items;
  await expect.poll(entries).toMatchObject([
    {
      action: "apply",
      outcome: "done",
      objects: ["Secret/default/key"],
      via: `token ${id}`,
      address: "127.0.0.1",
    },
    { action: "run", outcome: "done", detail: expect.stringContaining('["echo","marker"]') },
    { action: "delete", outcome: "failed", problem: expect.stringContaining("there is no") },
    { action: "update", outcome: "denied", objects: ["Node//n1"] },
  ]);
  const logs = ["n1", "n2", "n3"].map((node) => cluster.logText(node)).join("");
  expect(logs).toContain('"user":"busy"');
  expect(logs + JSON.stringify(await entries())).not.toMatch(
    new RegExp(`not-for-the-log|${token}`),
  );
});

test("root on a control peer gets back in when every credential is lost", async () => {
  const folder = temporaryFolder();
  const rescue = (node: string) =>
    tend(["user", "rescue", "new.yaml", "--data-dir", cluster.home(node).folder], { cwd: folder });
  const second = clientWith(cluster, await userOf(cluster, "deputy", "admin"));
  await second.delete([{ kind: "RoleBinding", namespace: "system", name: "admin" }]);
  await second.users.revoke("deputy");
  expect((await cluster.tend(["get", "nodes"])).status).toBe(1);

  await ok(rescue("n2"));
  expect(
    (await tend(["get", "users"], { env: { TEND_CONFIG: join(folder, "new.yaml") } })).status,
  ).toBe(0);
  expect(await cluster.api.users.audit({ user: "node:n2" })).toMatchObject([{ action: "rescue" }]);
});

test("the audit log is bounded, and whoever floods it pushes out only their own", async () => {
  const flooder = clientWith(cluster, await userOf(cluster, "flooder"));
  const keep = (await cluster.api.users.audit({ limit: 1000 })).length + 50;
  const busy = await cluster.api.users.audit({ user: "busy" });
  await Promise.all(Array.from({ length: 90 }, () => codeOf(flooder.users.revoke("", "absent"))));
  await cluster.apply(
    manifest("Config", "default", { audit: { keep }, store: { compactEvery: "1s" } }),
  );
  await expect.poll(async () => (await cluster.api.users.audit({ limit: 1000 })).length).toBe(keep);
  expect(await cluster.api.users.audit({ user: "busy" })).toEqual(busy);
  expect((await cluster.api.users.audit()).at(-1)?.objects).toEqual(["Config//default"]);
});
