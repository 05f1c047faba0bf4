import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { get, type IncomingMessage } from "node:http";
import { get as getSecurely } from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { allKinds, pluralOf } from "../../apis/kinds/index.ts";
import { httpUrl } from "../../apis/kinds/node.ts";
import { useCluster } from "../support/cluster.ts";
import { object } from "../support/manifests.ts";
import { Site } from "../support/site.ts";
import { temporaryFolder } from "../support/temporary.ts";
import { RestClient, type Json } from "./rest-client.ts";
import { tokenOf } from "./support.ts";

const cluster = useCluster();
const rest = new RestClient(cluster);
const SITE = `
apiVersion: v1alpha
kind: Variable
metadata: { name: odd, labels: { tier: web } }
spec: { values: { b: 1.10, big: 12345678901234567890, by: { "10": 2.0, "9": x } } }
---
apiVersion: v1alpha
kind: Secret
metadata: { name: db }
spec: { target: { all: true }, values: { password: s3cret-of-the-db } }
---
apiVersion: v1alpha
kind: Environment
metadata: { name: staging }
spec: { description: Where the shop is tried }
---
apiVersion: v1alpha
kind: Resource
metadata: { name: orders }
spec: { environment: staging }
`;
let viewer = "";
/** Opened first, so that nobody has to wait for its heartbeat. */
let quiet: IncomingMessage;
let heard = "";

const variable = (name: string, namespace: string, values: object = {}, labels = {}) =>
  object("Variable", name, { values }, { namespace, labels });
const apply = (...objects: ReturnType<typeof object>[]) => cluster.api.apply({ objects });
const namesIn = (items: Json[]) => items.map(({ metadata }) => metadata.name);
const changesIn = ({ events }: { events: Json[] }) =>
  events.map(({ type, object }) => `${type} ${object?.metadata.name ?? ""}`.trim());

beforeAll(async () => {
  await rest.open();
  const headers = { authorization: `Bearer ${rest.token}` };
  [quiet] = await once(get(rest.url("/watch?kinds=regions"), { headers }), "response");
  quiet.on("data", (text) => (heard += String(text)));
  await cluster.apply(SITE);
  await apply(...["shop", "bank", "pages"].map((name) => object("Namespace", name)));
  await apply(variable("prices", "shop"), variable("rates", "bank"));
  viewer = await tokenOf(cluster, "onlooker", "viewer", "shop");
});

describe("reading", () => {
  test("four paths need no token, and all others do", async () => {
    const open = Object.keys(rest.document.paths).filter(
      (path) => rest.document.paths[path].get.security?.length === 0,
    );
    expect(open).toEqual(["/health/live", "/health/ready", "/info", "/openapi.json"]);
    for (const path of open) await rest.get(path, { token: null });

    const queries: Record<string, string> = { "/search": "?q=a", "/watch": "?kinds=nodes" };
    for (const path of Object.keys(rest.document.paths).filter((it) => !open.includes(it))) {
      const url = path.replace(/[{}]/g, "") + (queries[path] ?? "");
      const { status, headers } = await rest.ask(url, { token: null });
      expect([path, status, headers.has("www-authenticate")]).toEqual([path, 401, true]);
    }
  });

  test("an object is as the CLI prints it, and a Secret has no values", async () => {
    await cluster.api.pause({ kind: "Node", name: "n3" }, { reason: "repairs" });
    onTestFinished(async () => void (await cluster.api.resume({ kind: "Node", name: "n3" })));
    const { text } = await rest.ask("/namespaces/default/variables/odd");
    expect(text).toBe((await cluster.tend(["get", "variable", "odd", "-o", "json"])).stdout);
    expect(text).toMatch(/"b": 1\.10,\s+"big": 12345678901234567890,[^]*"10": 2\.0,\s+"9"/);
    expect((await rest.get("/nodes/n3")).status.pause).toMatchObject({ reason: "repairs" });
    expect((await rest.get("/status")).pauses).toHaveLength(1);
    expect((await rest.get("/secrets")).items[0].spec.values).toEqual({ password: "<stored>" });
    expect((await rest.get("/search?q=s3cret")).items).toEqual([]);
  });

  test("a list takes a selector, and its pages are of one moment", async () => {
    await apply(...["a", "b", "c"].map((name) => variable(name, "pages")));
    const first = await rest.get("/namespaces/pages/variables?limit=2&continue=");
    await apply(variable("d", "pages"));
    const path = `/namespaces/pages/variables?limit=2&continue=${first.continue}`;
    const second = await rest.get(path, { node: "n2" });
    expect([first, second].map(({ items }) => namesIn(items))).toEqual([["a", "b"], ["c"]]);
    expect(second).toEqual({ items: second.items, resourceVersion: first.resourceVersion });
    expect(namesIn((await rest.get("/variables?selector=tier in (web)")).items)).toEqual(["odd"]);
  });

  test("a caller sees what their roles allow, and a refusal is audited", async () => {
    const as = { token: viewer };
    expect(namesIn((await rest.get("/variables", as)).items)).toEqual(["prices"]);
    expect(namesIn((await rest.get("/nodes", as)).items)).toEqual(["n1", "n2", "n3"]);
    expect((await rest.get("/search?q=rates", as)).items).toEqual([]);
    expect(await rest.get("/whoami", as)).toMatchObject({ user: "onlooker", via: "token" });
    const forbidden = [
      "/namespaces/bank/variables",
      "/namespaces/bank/variables/rates",
      "/namespaces/bank/variables/rates/graph",
      "/namespaces/bank/variables?watch=true",
      "/namespaces/bank/runs/any/logs?follow=true",
      "/watch?kinds=nodes,users",
      "/clustervariables",
      "/drift",
    ];
    for (const path of forbidden) {
      expect([path, (await rest.ask(path, as)).status]).toEqual([path, 403]);
    }
    await expect
      .poll(() => cluster.api.users.audit({ user: "onlooker" }))
      .toContainEqual(expect.objectContaining({ action: "Objects/List", outcome: "denied" }));
  });

  test("search and graphs are the catalog's", async () => {
    expect(await rest.get("/search?q=shop tried&kinds=environments")).toMatchObject({
      items: [{ kind: "Environment", name: "staging", field: "description" }],
      total: 1,
    });
    const graph = await rest.get("/namespaces/default/environments/staging/graph?direction=needs");
    expect(graph.edges).toMatchObject([{ to: "Resource/default/orders" }]);
  });

  test.each([
    ["/nodes?limt=1", 400, /"limit"/],
    ["/nodes?limit=0", 400, /1/],
    ["/nodes?limit=1&limit=2", 400, /once/],
    ["/nodes?watch=perhaps", 400, /true/],
    ["/nodes?selector=a in (", 400, /./],
    ["/nodes?selector=a in (&watch=true", 400, /./],
    ["/nodes?resourceVersion=1", 400, /watch=true/],
    ["/nodes?watch=true&limit=1", 400, /limit/],
    ["/watch", 400, /./],
    ["/watch?kinds=nodes,rnus", 400, /Run/],
    ["/search", 400, /./],
    ["/nodes?continue=%ff%00", 400, /continue/],
    ["/nodes?continue=bm9uc2Vuc2U", 410, /afresh/],
    ["/nodes?watch=true&resourceVersion=1", 410, /afresh/],
    ["/nodes/n11", 404, /n1/],
    [
      "/namespaces/default/taskbooks/none",
      404,
      /^See what there is with GET \/api\/v1\/taskbooks\.$/,
    ],
    ["/nodes/%zz", 404, /./],
    ["/namespaces/nowhere/variables", 404, /./],
    ["/namespaces/default/nodes", 404, /URL/],
    ["/namespaces/default/runs/none/report?follow=true", 404, /./],
  ])("%s is answered %i, with a remedy", async (path, status, remedy) => {
    const { body, status: given } = await rest.ask(path);
    expect([given, body.remedy ?? ""]).toEqual([status, expect.stringMatching(remedy)]);
  });

  test("no other method is answered", async () => {
    const { status, headers } = await rest.ask("/nodes/n1", { method: "DELETE" });
    expect([status, headers.get("allow")]).toEqual([405, "GET, HEAD"]);
    expect((await rest.fetch("/nodes?watch=true", { method: "HEAD" })).status).toBe(200);
  });
});

describe("a stream", () => {
  test("of a run has its progress, and then its report, its log and its drift are there", async () => {
    const folder = temporaryFolder();
    const [gate, file] = [join(folder, "gate"), join(folder, "motd")];
    const steps = [
      { file: { path: file, content: "hello\n" } },
      { name: "wait", shell: `until [ -e ${gate} ]; do sleep 0.05; done; echo through` },
    ];
    const spec = { target: { nodes: ["n2"] }, drift: "report", steps };
    const [started] = (await apply(object("TaskBook", "motd", spec))).runs;
    const run = `/namespaces/default/runs/${started?.name}`;
    const [report, logs] = await Promise.all([
      rest.stream(`${run}/report?follow=true`),
      rest.stream(`${run}/logs?follow=true`),
    ]);
    await expect.poll(() => report.events.at(-1)?.nodes.n2?.currentStep).toBe("wait");
    expect(await rest.get(`${run}/report`)).toMatchObject({ nodes: { n2: { status: "running" } } });

    writeFileSync(gate, "");
    await Promise.all([report.ended, logs.ended]);
    expect(report.events.at(-1).status).toBe("succeeded");
    expect((await rest.get(`${run}/report`)).nodes.n2.steps[0].diff).toContain("+hello");
    const { items } = await rest.get(`${run}/logs?node=n2`);
    expect(items).toContainEqual(expect.objectContaining({ node: "n2", text: "through\n" }));
    expect(logs.events.flatMap((it) => it.items)).toEqual(items);
    writeFileSync(file, "defaced\n");
    await expect(cluster.api.drift({ namespace: "absent" })).rejects.toThrow("no Namespace");
    expect((await rest.get("/drift?namespace=default")).items).toMatchObject([
      { node: "n2", id: file, status: "drifted" },
    ]);
  });

  test("of a list starts with what is present, and resumes on another peer", async () => {
    const path = "/namespaces/bank/variables?watch=true";
    const first = await rest.stream(path);
    await expect.poll(() => first.lastId).not.toBe("");
    first.close();
    await apply(variable("rates", "bank", { gold: 1 }), variable("fees", "bank"));
    await cluster.api.delete([{ kind: "Variable", namespace: "bank", name: "fees" }]);
    const resumed = [
      await rest.stream(path, { node: "n2", headers: { "last-event-id": first.lastId } }),
      await rest.stream(`${path}&resourceVersion=${first.lastId}`),
    ];
    expect(changesIn(first)).toEqual(["added rates"]);
    for (const stream of resumed) {
      await expect
        .poll(() => changesIn(stream).sort())
        .toEqual(["added fees", "deleted fees", "modified rates"]);
    }
  });

  test("of several kinds has only the caller's namespaces, and ends when those change", async () => {
    const stream = await rest.stream("/watch?kinds=variables,zones", { token: viewer });
    await apply(variable("hidden", "bank"), variable("shown", "shop"));
    await expect.poll(() => changesIn(stream)).toEqual(["added prices", "synced", "added shown"]);
    const binding = { role: "viewer", users: ["onlooker"] };
    await apply(object("RoleBinding", "more", binding, { namespace: "pages" }));
    await apply(variable("unsent", "shop"));
    await stream.ended;
    expect(stream.events).toHaveLength(3);
    expect(stream.problem).toMatchObject({ status: 410 });
  });

  test("ends when its token is revoked", async () => {
    const stream = await rest.stream("/nodes?watch=true", { token: viewer });
    await cluster.api.users.revoke("onlooker");
    await stream.ended;
    expect(stream.problem).toMatchObject({ status: 401, code: "Unauthenticated" });
  });

  test("gives back its calls when its client leaves", async () => {
    const openCalls = async () => {
      const headers = { authorization: `Bearer ${rest.token}` };
      const text = await (await fetch(rest.url("/../../metrics"), { headers })).text();
      return Number(/^tend_api_open_calls (\d+)/m.exec(text)?.[1]);
    };
    // The nodes' own calls come and go, by far fewer than this.
    const line = (await openCalls()) + allKinds().length / 2;
    const stream = await rest.stream(`/watch?kinds=${allKinds().map(pluralOf).join()}`);
    await expect.poll(openCalls).toBeGreaterThan(line);
    stream.close();
    await expect.poll(openCalls).toBeLessThan(line);
  });

  test("that is quiet has heartbeats, and is not pushed out by newer connections", async () => {
    const { hostname, port } = new URL(rest.url(""));
    const crowd = Array.from({ length: 130 }, () => connect(Number(port), hostname).resume());
    onTestFinished(() => crowd.forEach((socket) => socket.destroy()));
    await Promise.race(crowd.map((socket) => once(socket, "close")));
    await apply(object("Region", "eu"));
    await expect.poll(() => heard).toMatch(/"name": "eu"/);
    await expect.poll(() => heard).toMatch(/^:$/m);
    quiet.destroy();
  });
});

test("the answers of every kind agree with the OpenAPI document", async () => {
  await apply(object("Service", "idle"));
  await rest.get("/namespaces/default/services/idle/requests");
  for (const kind of allKinds()) {
    const [first] = (await rest.get(`/${pluralOf(kind)}?limit=5`)).items;
    const home =
      kind.scope === "global" ? "" : `/namespaces/${first?.metadata.namespace ?? "shop"}`;
    await rest.get(`${home}/${pluralOf(kind)}?limit=5`);
    if (first) await rest.get(`${home}/${pluralOf(kind)}/${first.metadata.name}`);
  }
  const paths = Object.entries<Json>(rest.document.paths);
  const unasked = paths.filter(([path]) => !rest.exercised.has(path)).map(([path]) => path);
  expect(unasked.filter((path) => !/\{name\}(\/graph)?$/.test(path))).toEqual([]);
  expect(new Set(paths.map(([, it]) => it.get.operationId)).size).toBe(paths.length);
});

test("a real cluster answers over TLS alone", async () => {
  const site = await new Site().found(["--store", "embedded"]);
  const { token } = await site.client().users.createToken();
  const url = `${httpUrl(site.home("n1").settings)}/api/v1/whoami`;
  const headers = { authorization: `Bearer ${token}` };
  const { ca } = site.home("n1").credentials;
  const [response] = await once(getSecurely(url, { ca, headers }), "response");
  expect(await json(response)).toMatchObject({ user: "admin" });
  await expect(fetch(url.replace("https:", "http:"))).rejects.toThrow();
});

test("without a quorum a peer is live but not ready, and its streams end", async () => {
  const stream = await rest.stream("/watch?kinds=nodes");
  await Promise.all(["n2", "n3"].map((node) => cluster.dev("kill", node)));
  await expect.poll(async () => (await rest.ask("/health/ready")).status).toBe(503);
  await rest.get("/health/live");
  const [list, status] = await Promise.all([rest.ask("/nodes"), rest.get("/status"), stream.ended]);
  expect([list.status, stream.problem.status, status.store.hasQuorum]).toEqual([503, 503, false]);
});
