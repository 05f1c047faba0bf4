import { readdirSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import type { ClientCredentials } from "../../apis/identity.ts";
import { shortNameOf, pathOf } from "../../apis/rpc/method.ts";
import { POLICY } from "../../daemon/access/policy.ts";
import { decodeToken } from "../../daemon/identity/token.ts";
import { ROOT } from "../support/cli.ts";
import { useCluster } from "../support/cluster.ts";
import { Origin } from "../support/git.ts";
import { manifest, object } from "../support/manifests.ts";
import { temporaryFolder } from "../support/temporary.ts";
import { channelWith, clientWith, codeOf, httpOf, tokenOnly, userOf, workerOf } from "./support.ts";

const cluster = useCluster("--nodes", "1", "--store", "embedded");
const callers: Record<string, ClientCredentials> = {};

/** Capitals stand for a role in the whole cluster, and the others for one in `shop`. */
const USERS = {
  nobody: [],
  neighbour: ["admin", "other"],
  viewer: ["viewer", "shop"],
  operator: ["operator", "shop"],
  admin: ["admin", "shop"],
  VIEWER: ["viewer"],
  OPERATOR: ["operator"],
  ADMIN: ["admin"],
};
const nameOf = (caller: string) =>
  caller === caller.toUpperCase() ? `wide-${caller.toLowerCase()}` : `mere-${caller}`;

const SHOP_VIEWERS = "viewer operator admin VIEWER OPERATOR ADMIN";
const SHOP_OPERATORS = "operator admin OPERATOR ADMIN";
const ANY_ROLE = `neighbour ${SHOP_VIEWERS}`;
const ACCOUNTS = `nobody ${ANY_ROLE}`;
const EVERYONE = `${ACCOUNTS} stranger invite worker peer`;

/** By who may make them. A bare service stands for those of its methods that are not named. */
const EXPECTED = {
  [EVERYONE]: "Health/Check Users/DescribeLogin",
  [ACCOUNTS]: "Health/Watch ServerReflection Users",
  [ANY_ROLE]: "Cluster/Status Runs/ListRestraints Secrets/Recipient",
  [SHOP_VIEWERS]:
    "Objects/Get Objects/List Objects/Watch Runs/Follow Runs/Logs Drift Services/ReadOutput Services/CountRequests Functions/ReadBuildLog TofuStates/List Environments/Attend Catalog",
  [`neighbour ${SHOP_OPERATORS}`]: "Files",
  [SHOP_OPERATORS]:
    "Objects Runs Drift/Forget Automation Variables Repositories Secrets/Rotate Services Functions Environments",
  "admin ADMIN": "TofuStates",
  "VIEWER OPERATOR ADMIN": "Doctor Audit Networks Authorities/Describe",
  "OPERATOR ADMIN": "Runs/Release Services/Drain",
  ADMIN: "Cluster/Invite Voters Authorities Backups Secrets/Rekey Users/Certify",
  invite: "Joining",
  "worker peer": "Agents Delegations NodeSecrets NodeKeys NodeNetworks NodeServices NodeBuilds",
  peer: "Peers RootKeys Users/Rescue",
};

const VARIABLE = { kind: "Variable", namespace: "shop", name: "absent" };
const MESSAGE = { kind: "Variable", metadata: VARIABLE, spec: '{"unknown": 1}' };
/** Each is about `shop`, and most fail once they are let through. */
const REQUEST = {
  ...VARIABLE,
  object: MESSAGE,
  objects: [{ ...VARIABLE, ...MESSAGE }],
  id: "absent",
};

beforeAll(async () => {
  await cluster.api.apply({ objects: ["shop", "other"].map((name) => object("Namespace", name)) });
  for (const [caller, [role, where]] of Object.entries(USERS)) {
    callers[caller] = await userOf(cluster, nameOf(caller), role, where);
  }
  callers["stranger"] = tokenOnly(cluster);
  callers["invite"] = decodeToken(
    (await cluster.api.invite({ roles: ["work"] })).token,
  ).credentials;
  callers["worker"] = await workerOf(cluster, "worker");
  callers["peer"] = cluster.home("n1").credentials.read();
});

async function allMethods() {
  const folder = join(ROOT, "apis", "generated");
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((it) =>
    it.endsWith("_pb.ts"),
  );
  const modules = await Promise.all(files.map((file) => import(join(folder, file))));
  return modules
    .flatMap((exports) => Object.values<{ kind?: string; methods: never[] }>(exports))
    .flatMap((it) => (it.kind === "service" ? it.methods : []));
}

function expectedFor(name: string) {
  const rows = Object.entries(EXPECTED);
  const listing = (word: string) => rows.find(([, calls]) => calls.split(" ").includes(word));
  return (listing(name) ?? listing(name.split("/")[0]!))?.[0] ?? "not in this test's table";
}

/** Those of the callers for whom the attempt gets past the gate. */
async function admitted(
  attempt: (caller: string) => Promise<unknown>,
  among = Object.keys(callers),
) {
  const names: string[] = [];
  for (const caller of among) {
    const refusal = await attempt(caller).then(
      () => "",
      (problem: Error) => problem.message,
    );
    if (!/may not (do that|make this call)|not a control peer|needs credentials/.test(refusal))
      names.push(caller);
  }
  return names.join(" ");
}

test("each kind of object takes its own role to read and to write", async () => {
  const readers = (query) =>
    admitted((caller) => clientWith(cluster, callers[caller]!).list(query), Object.keys(USERS));
  expect(await readers({ kind: "nodes" })).toBe(ANY_ROLE);
  expect(await readers({ kind: "secrets", namespace: "shop" })).toBe(SHOP_VIEWERS);
  for (const query of [
    { kind: "users" },
    { kind: "clustervariables" },
    { kind: "runs", namespace: "shop", allNamespaces: true },
  ]) {
    expect(await readers(query), query.kind).toBe("VIEWER OPERATOR ADMIN");
  }

  const inShop = (kind: string, spec: object, namespace = "shop") =>
    object(kind, "x", spec, { namespace });
  const url = "https://git.invalid/infra.git";
  const hook = { event: "never/raised", webhook: { secret: "hook" } };
  await cluster.api.apply({ objects: [object("Trigger", "hook", hook, { namespace: "shop" })] });
  const cases: [ReturnType<typeof object>, string][] = [
    [inShop("Secret", {}), SHOP_OPERATORS],
    [object("Secret", "hook", {}, { namespace: "shop" }), "admin ADMIN"],
    [inShop("TaskBook", {}), SHOP_OPERATORS],
    [inShop("Trigger", {}), SHOP_OPERATORS],
    [inShop("Trigger", { webhook: {} }), "admin ADMIN"],
    [inShop("Secret", { vault: {} }), "admin ADMIN"],
    [inShop("RoleBinding", {}), "admin ADMIN"],
    [inShop("rolebindings", {}), "admin ADMIN"],
    [inShop("RoleBinding", {}, "system"), "ADMIN"],
    [inShop("Repository", { url, every: "never" }), "admin ADMIN"],
    [inShop("Repository", { url, every: "never", allow: {} }), "ADMIN"],
    [inShop("Repository", { url: "/var/lib/tend", every: "never" }), "ADMIN"],
    [object("ClusterVariable", "x", { bad: 1 }), "OPERATOR ADMIN"],
    ...["Namespace", "Node", "NodeGroup", "Config", "User"].map(
      (kind): [ReturnType<typeof object>, string] => [object(kind, "x", { bad: 1 }), "ADMIN"],
    ),
  ];
  for (const [given, expected] of cases) {
    // One object that is allowed does not carry another.
    const objects = [object("Variable", "x", { bad: 1 }, { namespace: "shop" }), given];
    const writers = await admitted(
      (caller) => clientWith(cluster, callers[caller]!).apply({ objects }),
      Object.keys(USERS),
    );
    expect(writers, `${given.kind} ${[...given.spec.keys()].join()}`).toBe(expected);
  }
});

test("a namespace's admin cannot take over a Repository that reaches further, nor git give access", async () => {
  const origin = new Origin(temporaryFolder());
  const binding = manifest("RoleBinding", "coup", { role: "admin", users: ["mere-nobody"] });
  origin.commit({ "access.yaml": binding });
  const inShop = { namespace: "shop", name: "infra" };
  const repository = (spec: object) => ({
    objects: [object("Repository", "infra", { url: origin.folder, ...spec }, inShop)],
  });
  await cluster.api.apply(repository({ allow: { global: true } }));
  const { status } = await cluster.api.repositories.sync(inShop);
  expect(status.problems?.[0]?.message).toMatch(/gives access/);

  const admin = clientWith(cluster, callers["admin"]!);
  expect(await codeOf(admin.apply(repository({ url: "https://git.invalid/own.git" })))).toBe(
    "Denied",
  );
  expect(await codeOf(admin.delete([{ kind: "Repository", ...inShop }]))).toBe("Denied");
  expect(await codeOf(admin.repositories.sync({ ...inShop, approve: "1234567" }))).toBe("Denied");

  await cluster.api.apply(repository({ allow: { access: true }, prune: true }));
  await cluster.api.repositories.sync(inShop);
  expect((await clientWith(cluster, callers["nobody"]!).users.whoAmI()).grants).toEqual([
    { role: "admin", namespace: "shop" },
  ]);
  expect(await cluster.api.users.audit({ user: "repository:shop/infra" })).toMatchObject([
    {
      action: "commit",
      objects: ["RoleBinding/shop/coup"],
      detail: origin.git("rev-parse", "HEAD"),
    },
  ]);
  await cluster.api.delete(
    ["Repository/infra", "RoleBinding/coup"].map((it) => ({
      kind: it.split("/")[0]!,
      namespace: "shop",
      name: it.split("/")[1]!,
    })),
  );
});

test("a user has a say over their own credentials alone, and a token makes no other", async () => {
  const others = (attempt) =>
    admitted((caller) => attempt(clientWith(cluster, callers[caller]!).users), Object.keys(USERS));
  expect(await others((users) => users.createToken({ user: "admin" }))).toBe("ADMIN");
  expect(await others((users) => users.credentials("admin"))).toBe("ADMIN");
  expect(await others((users) => users.revoke("admin", "absent"))).toBe("ADMIN");

  const own = clientWith(cluster, callers["viewer"]!).users;
  const { token } = await own.createToken();
  expect(new Set((await own.credentials()).map(({ user }) => user))).toEqual(
    new Set(["mere-viewer"]),
  );
  expect(await codeOf(clientWith(cluster, tokenOnly(cluster, token)).users.createToken())).toBe(
    "Denied",
  );
});

test("every HTTP route is open to exactly its roles", async () => {
  const base = await httpOf(cluster);
  const tokens: Record<string, string> = {};
  for (const caller of Object.keys(USERS))
    tokens[caller] = (await cluster.api.users.createToken({ user: nameOf(caller) })).token;
  const among = [...Object.keys(USERS), "stranger"];
  const walked: Record<string, string> = {};
  for (const route of [...POLICY.keys()].filter((it) => !it.startsWith("/"))) {
    const [method, path] = route.replaceAll(":", "").split(" ");
    walked[route] = await admitted(async (caller) => {
      const headers: Record<string, string> = tokens[caller]
        ? { authorization: `Bearer ${tokens[caller]}` }
        : {};
      const response = await fetch(base + path, { method, headers });
      if (!response.ok) throw new Error(await response.text());
    }, among);
  }
  expect(walked).toEqual({
    "GET /metrics": "VIEWER OPERATOR ADMIN",
    "GET /healthz": among.join(" "),
    "GET /": among.join(" "),
    "GET /ui/*": among.join(" "),
    "POST /ui/session": among.join(" "),
    "DELETE /ui/session": Object.keys(USERS).join(" "),
    "GET /api/v1/*": among.join(" "),
    "POST /hooks/repositories/:namespace/:name": among.join(" "),
    "POST /hooks/events/:namespace/:name": among.join(" "),
  });
  // A role is no substitute for a webhook's secret.
  const headers = { authorization: `Bearer ${tokens["ADMIN"]}` };
  expect((await fetch(`${base}/hooks/events/shop/x`, { method: "POST", headers })).status).toBe(
    401,
  );
});

test("the last administrator cannot be taken away", async () => {
  const bindings = ["admin", "wide-admin"].map((name) => ({
    kind: "RoleBinding",
    namespace: "system",
    name,
  }));
  const disabled = ["admin", "wide-admin"].map((name) => object("User", name, { disabled: true }));
  await expect(cluster.api.delete(bindings)).rejects.toThrow("without an administrator");
  await expect(cluster.api.apply({ objects: disabled })).rejects.toThrow(
    "without an administrator",
  );
  const astray = object(
    "RoleBinding",
    "wide",
    { role: "admin", users: ["mere-admin"], clusterWide: true },
    { namespace: "shop" },
  );
  await expect(clientWith(cluster, callers["admin"]!).apply({ objects: [astray] })).rejects.toThrow(
    '"system"',
  );
});

// Last, since what is let through includes rotating the CA.
test("every RPC is open to exactly its callers", async () => {
  const channels = Object.fromEntries(
    Object.entries(callers).map(([name, it]) => [name, channelWith(cluster, it)]),
  );
  const walked: Record<string, string> = {};
  const expected: Record<string, string> = {};
  let connectedAt = performance.now();
  for (const method of await allMethods()) {
    // A peer hangs up on one that it does not know after ten seconds, even in the midst of a call.
    if (performance.now() - connectedAt > 3000) {
      for (const it of ["stranger", "invite"]) channels[it] = channelWith(cluster, callers[it]!);
      connectedAt = performance.now();
    }
    const name = shortNameOf(pathOf(method));
    expected[name] = expectedFor(name);
    walked[name] = await admitted(async (caller) => {
      if (method["methodKind"] === "unary") return channels[caller]!.call(method, REQUEST);
      // This one says nothing to those that it lets in.
      const isSilent = name === "Peers/RelayProgress" && caller === "peer";
      const stream = channels[caller]!.stream(
        method,
        REQUEST,
        AbortSignal.timeout(isSilent ? 500 : 20_000),
      );
      return stream.next().finally(() => stream.return(undefined));
    });
  }
  expect(Object.keys(walked).length).toBeGreaterThan(60);
  expect(walked).toEqual(expected);
});
