import { once } from "node:events";
import { mkdirSync, rmSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { clientWith, codeOf, userOf } from "../operations/support.ts";
import { ok } from "../support/cli.ts";
import { useCluster } from "../support/cluster.ts";
import { CONSUL_TOKEN, useConsul } from "../support/consul.ts";
import { environment, record, resource, yardIn } from "../support/environments.ts";
import { object } from "../support/manifests.ts";

const cluster = useCluster("--nodes", "1", "--store", "embedded");
const yard = () => yardIn(cluster.api);
const shop = environment("shop");

async function serve(listener: RequestListener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  const close = () => void server.close().closeAllConnections();
  onTestFinished(close);
  await once(server, "listening");
  return { address: `127.0.0.1:${(server.address() as AddressInfo).port}`, close };
}

describe("status endpoints", () => {
  test("are polled while it is up, at an address from its outputs, with an Event on each change", async () => {
    const { apply, up, down, reaches, list } = await yard();
    let status = 204;
    const { address } = await serve((_, response) => response.writeHead(status).end());
    const statusEndpoints = [
      { url: "http://{{ resource.outputs.gave }}/{{ environment.name }}", every: "100ms" },
    ];
    await apply(shop, resource("api", [], { vars: { gives: address }, statusEndpoints }));
    await up("shop");
    await reaches("api", {
      health: "healthy",
      endpoints: [{ endpoint: `http://${address}/shop` }],
    });

    status = 503;
    await reaches("api", { health: "unhealthy", reason: `http://${address}/shop: it answers 503` });
    await reaches("shop", { health: "unhealthy", reason: "api is unhealthy" }, "Environment");
    status = 200;
    await reaches("shop", { health: "healthy" }, "Environment");
    await down("shop");
    await reaches("api", { phase: "down", health: "unknown" });

    const types = (await list("Event"))
      .map(({ spec }) => spec.type)
      .filter((it) => /health/.test(it));
    for (const kind of ["resource", "environment"]) {
      expect(types.filter((it) => it.startsWith(kind))).toEqual(
        ["healthy", "unhealthy", "healthy"].map((it) => `${kind}/${it}`),
      );
    }
  });

  test("may be a node, as gossip has it", async () => {
    const { apply, reaches } = await yard();
    const on = (node: string) => record(node, { statusEndpoints: [{ node, every: "100ms" }] });
    await apply(shop, on("n1"), on("n9"));
    await reaches("n1", { health: "healthy" });
    await reaches("n9", { health: "missing", reason: "node:n9: there is no such node" });
  });

  test("say why: a hang, a redirect, a closed port, and a template or Secret that fails", async () => {
    const { apply, reaches } = await yard();
    const hung = await serve(() => undefined);
    const moved = await serve((_, response) => response.writeHead(302, { location: "/" }).end());
    const quick = { every: "100ms", timeout: "100ms" };
    const at = (url: string, more = {}) => ({ statusEndpoints: [{ url, ...quick, ...more }] });
    await apply(
      environment("shop", at(`tcp://${hung.address}`)),
      record("hung", at(`http://${hung.address}/`)),
      record("moved", at(`http://${moved.address}/`, { timeout: "5s" })),
      record("vague", at("http://{{ nowhere }}/")),
      record("local", { vars: { where: "file:///etc/passwd" }, ...at("{{ where }}") }),
      record("locked", at(`http://${moved.address}/`, { secret: "absent" })),
    );
    const because = (health: string, text: string) => ({
      health,
      reason: expect.stringContaining(text),
    });
    await reaches("hung", because("unhealthy", "does not answer within 100ms"));
    await reaches("moved", because("unhealthy", "it answers 302"));
    await reaches("vague", because("unknown", "nowhere"));
    await reaches("local", because("unknown", "not a URL to poll"));
    await reaches("locked", because("unknown", 'no Secret "absent"'));
    await reaches("shop", { endpoints: [{ health: "healthy" }] }, "Environment");
    hung.close();
    await reaches("shop", { endpoints: [because("unhealthy", "ECONNREFUSED")] }, "Environment");
    await apply(shop, ...["hung", "moved", "locked", "local"].map((name) => record(name)));
  });

  test("of an Environment itself keep it unhealthy through an up, and it tells of a bad entry point", async () => {
    const { apply, up, down, reaches, events } = await yard();
    const { address } = await serve(({ url }, response) =>
      response.writeHead(url === "/" ? 500 : 200).end(),
    );
    const at = (path: string) => ({
      statusEndpoints: [{ url: `http://${address}${path}`, failures: 1 }],
    });
    const entrypoints = ["https://{{ hots }}"];
    await apply(
      environment("shop", { ...at("/"), entrypoints }),
      record("db", at("/db")),
      resource("api", ["db"]),
    );
    await up("shop");
    await reaches("db", { health: "healthy" });
    await reaches(
      "shop",
      { health: "unhealthy", warnings: [expect.stringContaining("hots")] },
      "Environment",
    );
    await up("shop", { again: true });
    await down("shop");
    expect([
      await events("environment/healthy"),
      await events("environment/unhealthy"),
    ]).toMatchObject([[], [{}]]);
  });

  test("take an admin, since control peers call them", async () => {
    const { namespace, apply } = await yard();
    await apply(shop);
    const client = clientWith(
      cluster,
      await userOf(cluster, "mere-operator", "operator", namespace),
    );
    const store = (spec: object) =>
      codeOf(
        client.apply({
          objects: [object("Resource", "api", { environment: "shop", ...spec }, { namespace })],
        }),
      );
    expect([await store({}), await store({ statusEndpoints: ["tcp://127.0.0.1:1"] })]).toEqual([
      "OK",
      "Denied",
    ]);
  });
});

describe("Consul", () => {
  const consul = useConsul();

  test("is followed by blocking queries, and its absence is not taken for the service's", async () => {
    const { apply, reaches, events } = await yard();
    // Were it polled, no change would be seen within the test.
    const endpoint = (every: string, more = {}) => ({
      statusEndpoints: [
        {
          consul: { address: consul.address, service: "orders/v1", ...more },
          secret: "consul",
          every,
        },
      ],
    });
    await apply(
      shop,
      ["Secret", "consul", { target: { nodes: [] }, values: { token: CONSUL_TOKEN } }],
      record("api", endpoint("1h")),
      record("pair", endpoint("100ms", { passing: 2 })),
    );
    await reaches("api", { health: "missing" });
    await consul.register("orders/v1", "one", "passing");
    await reaches("api", { health: "healthy" });
    await reaches("pair", { health: "unhealthy", reason: expect.stringContaining("2 are needed") });
    await consul.register("orders/v1", "one", "critical");
    await reaches("api", {
      health: "unhealthy",
      reason: "consul:orders/v1: 0 of 1 instances pass; critical: orders/v1 answers",
    });
    await consul.register("orders/v1", "two", "warning");
    await reaches("api", { health: "healthy" });
    for (const node of ["one", "two"]) await consul.deregister(node);
    await reaches("api", { health: "missing" });
    const told = await events("resource/missing");
    expect(told.filter(({ spec }) => spec.data.resource === "api")).toHaveLength(2);

    await consul.stop();
    await reaches("pair", {
      health: "unknown",
      reason: expect.stringContaining("Consul cannot be reached"),
    });
    await consul.start();
    for (const node of ["one", "two"]) await consul.register("orders/v1", node, "passing");
    await reaches("pair", { health: "healthy" });
    await apply(record("api"), record("pair"));
  });
});

describe("discover", () => {
  test("makes each Resource healthy, unhealthy, missing or unexpected, and up and down act on that", async () => {
    const { namespace, apply, up, down, folder, healths, reaches, events, lines } = await yard();
    const things = `${folder}/things`;
    const steps = [
      { command: { run: `ls ${things}`, readOnly: true }, register: "listing" },
      { output: { found: "{{ listing.stdout_lines + [{'name': 'mail', 'healthy': false}] }}" } },
    ];
    const look = () => cluster.api.environments.discover({ namespace, name: "shop" });
    for (const name of ["vm-17", "stray"]) mkdirSync(`${things}/${name}`, { recursive: true });
    await apply(
      environment("shop", { discover: { target: { all: true }, steps } }),
      resource("db", [], { vars: { gives: 17 }, knownAs: "vm-{{ resource.outputs.gave }}" }),
      resource("api"),
      resource("mail"),
      resource("dns", [], { discoverable: false }),
    );
    await up("shop");
    await expect
      .poll(healths)
      .toEqual({ db: "healthy", api: "missing", mail: "unhealthy", dns: "unknown" });
    await reaches(
      "shop",
      { unexpected: [{ name: "stray" }], resources: { missing: 1, unexpected: 1 } },
      "Environment",
    );

    mkdirSync(`${things}/api`);
    rmSync(`${things}/stray`, { recursive: true });
    await up("shop");
    expect(lines().slice(4)).toEqual(["make api"]);
    await reaches("api", { health: "healthy" });
    await expect
      .poll(async () => (await events("resource/cleared")).map(({ spec }) => spec.data.found))
      .toContain("stray");

    await down("shop", { resources: ["api"] });
    await reaches("api", { phase: "down", health: "unexpected" });
    await down("shop", { resources: ["api"] });
    expect(lines().slice(5)).toEqual(["unmake api", "unmake api"]);

    rmSync(things, { recursive: true });
    await look();
    await reaches(
      "shop",
      { discovery: { problem: expect.stringContaining("on n1") } },
      "Environment",
    );
    expect(await healths()).toMatchObject({ db: "healthy" });
    for (let failures = 1; failures < 3; failures++) {
      const { name: run } = await look();
      await reaches("shop", { discovery: { run } }, "Environment");
    }
    await reaches("db", { health: "unknown", reason: expect.stringContaining("keeps failing") });
  });
});

describe("search and graph", () => {
  const namesOf = ({ items }: { items: { kind: string; name: string }[] }) =>
    items.map((it) => `${it.kind}/${it.name}`);

  test("search finds every kind by each of its fields, the best first, and never a value", async () => {
    const { namespace, apply, emit } = await yard();
    await emit("shop/note", { summary: "The walrus has landed" });
    await apply(
      environment("shop", { entrypoints: ["https://{{ 'wal' ~ 'rus' }}.example.com"] }),
      record("a", { description: "Feeds the WALRUS café" }),
      record("b", { tags: ["walrus"] }),
      record("walrus"),
      [
        "Secret",
        "c",
        { target: { all: true }, values: { password: "narwhal" } },
        { labels: { pet: "walrus" } },
      ],
      [
        "Variable",
        "d",
        { values: { description: "narwhal" } },
        { annotations: { note: "a walrus wrote it" } },
      ],
    );
    const search = (text: string, more = {}) =>
      cluster.api.catalog.search(text, { namespace, ...more });
    await expect
      .poll(async () => namesOf(await search("Walrus")))
      .toEqual([
        "Resource/walrus",
        "Resource/b",
        "Secret/c",
        "Resource/a",
        "Environment/shop",
        "Variable/d",
        expect.stringMatching(/^Event/),
      ]);
    expect(await search("narwhal")).toEqual({ items: [], total: 0 });
    expect((await search("cafe\u0301 alru")).items).toMatchObject([
      { name: "a", field: "description" },
    ]);
    expect(namesOf(await search("pet=walrus"))).toEqual(["Secret/c"]);
    expect(await search("walrus", { kinds: ["resources"], limit: 1 })).toMatchObject({
      items: [{}],
      total: 3,
    });
    expect(await search("(.*")).toMatchObject({ total: 0 });
    await expect(search(" ")).rejects.toThrow("nothing to search for");
    const { stdout } = await ok(cluster.tend(["search", cluster.address, "--kind", "node"]));
    expect(stdout).toMatch(/Node +- +n1 +endpoint: /);
  });

  test("both keep to what the caller may read", async () => {
    const [mine, theirs] = [await yard(), await yard()];
    for (const { apply } of [mine, theirs]) await apply(shop, resource("heron"));
    await cluster.api.apply({ objects: [object("ClusterVariable", "heron")] });
    const { catalog } = clientWith(
      cluster,
      await userOf(cluster, "mere-viewer", "viewer", mine.namespace),
    );

    expect((await cluster.api.catalog.search("heron")).total).toBe(3);
    expect(await catalog.search("heron")).toMatchObject({
      items: [{ namespace: mine.namespace }],
      total: 1,
    });
    const { nodes } = await catalog.graph({ kind: "Node", name: "n1" });
    expect(new Set(nodes.map((it) => it.namespace))).toEqual(new Set(["", mine.namespace]));
    expect(
      await codeOf(catalog.graph({ kind: "Resource", namespace: theirs.namespace, name: "heron" })),
    ).toBe("Denied");
  });

  test("graph shows what something needs and what needs it, within a depth and a limit", async () => {
    const { namespace, apply } = await yard();
    await apply(
      shop,
      environment("edge"),
      record("db", { description: "Orders" }),
      record("api", { dependsOn: ["db", { external: "pay/ments" }] }),
      record("cdn", { environment: "edge", dependsOn: "api" }),
    );
    const graph = async (...args: string[]) =>
      (await ok(cluster.tend(["graph", ...args, "-n", namespace]))).stdout;
    await expect.poll(() => graph("shop")).toBe(`environment/shop  up
Needs:
└─ resource/api  up
   ├─ external/pay/ments
   └─ resource/db  up  Orders
Needed by:
└─ resource/cdn of edge  up (needs api)
`);
    expect(await graph("db", "--needed-by", "--depth", "1", "-o", "dot")).toContain(
      '[label="resource/api\\nup"]',
    );
    expect(await graph("external", "pay/ments")).toContain("└─ resource/api of shop");
    const db = { kind: "Resource", namespace, name: "db" };
    const reached = async (options = {}) =>
      (await cluster.api.catalog.graph(db, options)).nodes.map((it) => it.name).sort();
    expect(await reached()).toEqual(["api", "cdn", "db", "edge", "shop"]);
    expect(await reached({ direction: "needs" })).toEqual(["db"]);
    expect(await cluster.api.catalog.graph(db, { limit: 2 })).toMatchObject({
      nodes: [{}, {}],
      truncated: true,
    });
  });
});
