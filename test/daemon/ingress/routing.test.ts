import { describe, expect, test } from "vitest";
import { ask, askRaw, countAnswers } from "./clients.ts";
import { freeEndpoints, HOST, routeOf, SERVICE, startNodes, startService } from "./support.ts";

describe("finding the Service", () => {
  async function startPaths(...paths: string[]) {
    const { n1 } = await startNodes({ n1: "a" });
    for (const path of paths) {
      await n1.run(path, { service: `default${path}` });
      await n1.route(routeOf({ 1: [1, { n1: 1 }] }, { path }), `default${path}`);
    }
    return n1;
  }

  test("takes the longest path that is whole segments, and passes it on as it came", async () => {
    const n1 = await startPaths("/", "/hello", "/hello/deep", "/pkg.Svc");
    for (const [path, name] of Object.entries({
      "/hello": "/hello",
      "/hello/": "/hello",
      "/hello/x//y%2Fz": "/hello",
      "/hello?q=/../deep": "/hello",
      "/hello/deep/er": "/hello/deep",
      "/hello/deeper": "/hello",
      "/hello/..x/.well-known": "/hello",
      "/helloworld": "/",
      "/pkg.Svc/Method": "/pkg.Svc",
    })) {
      expect((await ask(n1.door, { path })).echo()).toMatchObject({ name, url: path });
    }
  });

  test("answers 404 for an unknown host or path, and for a route that was removed", async () => {
    const n1 = await startPaths("/hello");
    const statusOf = async (path: string, host = HOST) =>
      (await ask(n1.door, { path, headers: { host } })).status;
    expect(await statusOf("/hello")).toBe(200);
    expect(await statusOf("/hello", "constructor")).toBe(404);
    expect(await statusOf("/hellos")).toBe(404);
    await n1.route(null, "default/hello");
    expect(await statusOf("/hello")).toBe(404);
    for (const protocol of ["http", "h2c"] as const) {
      expect(await ask(n1.door, { protocol, method: "HEAD" })).toMatchObject({
        status: 404,
        text: "",
      });
    }
  });

  test("refuses dot segments in every spelling", async () => {
    const n1 = await startPaths("/hello", "/admin");
    for (const dots of ["/../", "/./", "/%2e%2E/", "/.%2e%2f", "/..\\", "/..;/", "/x%5c..%5c"]) {
      expect((await ask(n1.door, { path: `/hello${dots}admin` })).status, dots).toBe(400);
    }
    expect((await ask(n1.door, { path: "/hello/..?q", protocol: "h2c" })).status).toBe(400);
  });

  test("reads the host from Host, else the target, and shows the instance only that", async () => {
    const { door } = await startPaths("/");
    const loud = `${HOST.toUpperCase()}.:8080`;
    expect(await askRaw(door, "GET / HTTP/1.1", `Host: ${loud}`)).toContain(`"host":"${loud}"`);
    expect(await askRaw(door, `GET http://${HOST}?q HTTP/1.0`)).toContain('"url":"/?q"');

    const torn = await askRaw(door, "GET http://other.example/x HTTP/1.1", `Host: ${HOST}`);
    expect(torn).toContain('"url":"/x"');
    expect(torn).not.toContain("other.example");
    const headers = { ":authority": "other.example", host: HOST };
    const { status, text } = await ask(door, { protocol: "h2c", headers });
    expect([status, text.includes("other.example")]).toEqual([200, false]);
  });

  test("refuses a request with no host, two hosts or an odd one", async () => {
    const { door } = await startPaths("/");
    for (const hosts of [[], [HOST, HOST], [`${HOST}:80@other`], [`${HOST}";for=1`]]) {
      const answer = await askRaw(door, "GET / HTTP/1.1", ...hosts.map((it) => `Host: ${it}`));
      expect(answer).toMatch(/^HTTP\/1.1 400/);
    }
  });
});

describe("picking", () => {
  test("splits 90/10 exactly, though the route is ordered again meanwhile", async () => {
    const { n1, n2 } = await startNodes({ n1: "a", n2: "a" });
    await n1.run("old");
    await n2.run("new", { version: "2" });
    const names: string[] = [];
    while (names.length < 100) {
      if (names.length % 3 === 0)
        await n1.route(routeOf({ 1: [90, { n1: 1 }], 2: [10, { n2: 1 }] }));
      names.push((await ask(n1.door)).echo().name);
    }
    expect(names.filter((it) => it === "new")).toHaveLength(10);
    expect(n1.board.tally(SERVICE)).toEqual({
      1: { requests: 90, errors: 0 },
      2: { requests: 10, errors: 0 },
    });
    expect(n2.board.tally(SERVICE)).toEqual({});
  });

  test("balances over its own zone, then goes to other zones, then to doubted nodes", async () => {
    const { n1, n2, far } = await startNodes({ n1: "a", n2: "a", far: "b" });
    await Promise.all([n1.run("here"), n2.run("near1"), n2.run("near2"), far.run("far")]);
    await n1.route(routeOf({ 1: [1, { n1: 1, n2: 2, far: 1 }] }));
    expect(await countAnswers(n1.door, 12)).toEqual({ here: 4, near1: 4, near2: 4 });

    await n1.route(routeOf({ 1: [1, { n2: 0, far: 1 }] }));
    expect(await countAnswers(n1.door, 4)).toEqual({ far: 4 });
    await n1.route(routeOf({ 1: [1, { n2: 2, far: 1 }] }));
    await n1.board.order({ doubted: ["n2"] });
    expect(await countAnswers(n1.door, 4)).toEqual({ far: 4 });
    await far.board.close();
    expect(await countAnswers(n1.door, 4)).toEqual({ near1: 2, near2: 2 });
  });

  test("lets another version answer for one that cannot be reached", async () => {
    const { n1, far } = await startNodes({ n1: "a", far: "b" });
    await n1.run("old");
    await far.board.close();
    await n1.route(routeOf({ 1: [10, { n1: 1 }], 2: [90, { far: 1 }] }));
    expect(await countAnswers(n1.door, 10, { method: "POST", body: "x" })).toEqual({ old: 10 });
  });

  test("answers 503 without holding the request when nothing is ready", async () => {
    const { n1 } = await startNodes({ n1: "a", n2: "a" }, { holdMs: 600_000 });
    for (const route of [routeOf({}), routeOf({ 1: [1, { n1: 0, n2: 0, unknown: 0 }] })]) {
      await n1.route(route);
      expect((await ask(n1.door)).status).toBe(503);
    }
  });
});

describe("the tally", () => {
  test("counts 5xx and broken answers as errors, and 4xx as none", async () => {
    const { door, ingress } = await startService("across the hop", {
      server: ({ url }, response) => {
        if (url === "/broken") response.write("half", () => response.destroy());
        else response.writeHead(Number(url!.slice(1))).end();
      },
    });
    for (const path of ["/200", "/404", "/500", "/broken"])
      await ask(door, { path }).catch(() => {});
    expect(ingress.board.tally(SERVICE)).toEqual({ 1: { requests: 4, errors: 2 } });
  });

  test("blames a version that drops requests, though another then answers them", async () => {
    const { n1 } = await startNodes({ n1: "a" });
    await n1.run("old");
    await n1.run("new", { version: "2", server: ({ socket }) => socket.destroy() });
    await n1.route(routeOf({ 1: [1, { n1: 1 }], 2: [1, { n1: 1 }] }));
    expect(await countAnswers(n1.door, 4)).toEqual({ old: 4 });
    expect(n1.board.tally(SERVICE)[2]).toEqual({ requests: 2, errors: 2 });
  });
});

test("a door that is no longer ordered closes, and a new one opens", async () => {
  const { door, ingress } = await startService("on the same node");
  const moved = (await freeEndpoints()).door;
  await ingress.board.order({ doors: [moved] });
  expect((await ask(moved)).status).toBe(200);
  await expect(ask(door)).rejects.toThrow("ECONNREFUSED");
});
