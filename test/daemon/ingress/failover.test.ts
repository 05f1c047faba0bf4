import { buffer } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { pause } from "../../../apis/waiting.ts";
import type { Limits } from "../../../daemon/ingress/limits.ts";
import { ask, begin, countAnswers, dial, http2To, startLoad } from "./clients.ts";
import { echo, gate, type Handler, HOST, routeOf, SERVICE } from "./support.ts";
import { startNodes, startRelay, startService, until, WAYS } from "./support.ts";

const LARGE = "large".repeat(100_000);

describe.each(WAYS)("trying again %s", (way) => {
  test.each(["http", "h2c"] as const)(
    "goes past a dead %s instance with any request",
    async (protocol) => {
      for (const body of ["small", LARGE]) {
        const { door, work, served } = await startService(way, { protocol });
        await work.run("alive", { protocol });
        served.stop();
        expect((await ask(door, { method: "POST", body })).echo()).toMatchObject({
          name: "alive",
          body,
        });
      }
    },
  );

  test("repeats what an instance dropped only if that is safe, and only so often", async () => {
    let asked = 0;
    const server: Handler = async (request) => {
      await buffer(request);
      asked += 1;
      request.socket.destroy();
    };
    const { door } = await startService(way, { server });
    for (const [method, body, times] of [
      ["GET", undefined, 3],
      ["PUT", "small", 3],
      ["PUT", LARGE, 1],
      ["POST", "small", 1],
      ["POST", undefined, 1],
    ] as const) {
      asked = 0;
      const { status } = await ask(door, { method, body });
      expect([method, status, asked]).toEqual([method, 502, times]);
    }
  });

  test("sends the whole body again", async () => {
    let asked = 0;
    const { door } = await startService(way, {
      server: (request, response) =>
        ++asked === 1 ? request.socket.destroy() : echo("second")(request, response),
    });
    const { request, head } = begin(door, { method: "PUT" });
    request.write("one, ");
    await until(() => asked === 2);
    request.end("two");
    expect(String(await buffer((await head).body))).toContain('"body":"one, two"');
  });
});

test("an idle connection is closed by the ingress before any usual instance would", async () => {
  const { door, served } = await startService("on the same node");
  expect(await countAnswers(door, 3)).toEqual({ only: 3 });
  await expect.poll(() => served.sockets.size, { timeout: 3000 }).toBe(0);
});

describe("under load", () => {
  test("no request fails while the node with the only instance restarts", async () => {
    const { door, work } = await startService("across the hop");
    const load = startLoad(door);
    for (let restarts = 0; restarts < 3; restarts++) {
      await load.more(30);
      await work.board.close();
      // It listens before it has heard of its instances.
      await work.start({ instances: new Map() });
      await work.declare("only", {});
    }
    await load.more(30);
    expect(await load.stop()).toEqual([]);
  });

  describe.each(WAYS)("no request fails while an instance %s drains", (way) => {
    test.each(["before", "after"])("and the route changes %s", async (when) => {
      const { n1, n2, n3 } = await startNodes({ n1: "a", n2: "a", n3: "a" }, { drainQuietMs: 30 });
      const work = way === "on the same node" ? n1 : n2;
      const [old] = await Promise.all([work.run("old"), n3.run("new")]);
      await n1.route(routeOf({ 1: [1, { [work.name]: 1 }] }));
      const load = startLoad(n1.door);
      await load.more(20);

      const move = () => n1.route(routeOf({ 1: [1, { n3: 1 }] }));
      await work.declare("old", { isDraining: true });
      if (when === "before") await move();
      await work.board.drain("old", when === "before" ? 20_000 : 50);
      await until(() => old.sockets.size === 0);
      old.stop();
      await move();
      await load.more(20);
      expect(await load.stop()).toEqual([]);
    });
  });

  test("a flood of cancellations costs nobody else their request", async () => {
    const answers = gate();
    let asked = 0;
    const { door } = await startService("across the hop", {
      protocol: "h2c",
      server: ({ method }, response) => {
        asked += 1;
        return method === "GET" ? response.write("x") : answers.opened.then(() => response.end());
      },
    });
    const patient = ask(door, { method: "POST" });
    await until(() => asked === 1);
    for (let round = 0; round < 6; round++) {
      const session = http2To(door);
      for (let count = 0; count < 200; count++) {
        session.request({ ":authority": HOST }).on("error", () => {});
      }
      await until(() => asked === 201 + 200 * round);
      session.destroy();
    }
    answers.open();
    expect((await patient).status).toBe(200);
  });
});

describe("an answer that has come in full", () => {
  test("reaches a slow client, though the node that it came from has closed", async () => {
    const queue = gate();
    let asked = 0;
    const { n1, n2 } = await startNodes({ n1: "a", n2: "a" }, { closeMs: 20_000 });
    await n1.run("first", { server: (_, response) => queue.opened.then(() => response.end()) });
    await n2.run("second", {
      service: "default/second",
      server: (_, response) => (asked++, response.end(`${"x".repeat(200_000)}!`)),
    });
    await n1.route(routeOf({ 1: [1, { n1: 1 }] }));
    await n1.route(routeOf({ 1: [1, { n2: 1 }] }, { path: "/second" }), "default/second");

    // Pipelined, so that none of the second answer can be delivered before the first.
    const get = (path: string) => `GET ${path} HTTP/1.1\r\nHost: ${HOST}\r\n\r\n`;
    const { heard } = dial(n1.door, get("/") + get("/second"));
    await until(() => asked === 1);
    await n2.board.close();
    await until(() => n1.board.tally("default/second")[1]);
    queue.open();
    await until(() => heard().endsWith("!"));
  });

  test("is not broken off for a failure after its last byte", async () => {
    let crash!: () => void;
    const { door, ingress } = await startService("across the hop", {
      protocol: "h2c",
      server: (_, response) => {
        response.writeHead(200, { "content-length": 4 }).write("done");
        crash = () => response.destroy(new Error("crashed"));
      },
    });
    const get = `GET / HTTP/1.1\r\nHost: ${HOST}\r\n\r\n`;
    const { socket, heard } = dial(door, get);
    await until(() => heard().endsWith("done"));
    crash();
    await until(() => ingress.board.tally(SERVICE)[1]);
    socket.write(get);
    await until(() => heard().match(/done/g)?.length === 2);
  });
});

describe("draining", () => {
  test("spares an instance while another is fit, and waits for what it has under way", async () => {
    const answers = gate();
    let asked = 0;
    const { door, work } = await startService(
      "on the same node",
      { server: (_, response) => (asked++, answers.opened.then(() => response.end("late"))) },
      { limits: { drainQuietMs: 1 } },
    );
    const slow = ask(door);
    await until(() => asked === 1);
    await work.run("new");
    await work.declare("only", { isDraining: true });
    let isDrained = false;
    const draining = work.board.drain("only", 60_000).then(() => (isDrained = true));
    expect(await countAnswers(door, 6)).toEqual({ new: 6 });
    expect(isDrained).toBe(false);
    answers.open();
    await draining;
    expect((await slow).text).toBe("late");
  });

  test("leaves an instance without requests, unless it is ordered back", async () => {
    const { door, work } = await startService("across the hop", {}, { limits: { holdMs: 20 } });
    await work.declare("only", { isDraining: true });
    expect((await ask(door)).status).toBe(200);
    await work.board.drain("only", 0);
    await work.declare("only", { isDraining: true });
    expect((await ask(door)).status).toBe(503);
    await work.declare("only", { isDraining: false });
    expect((await ask(door)).status).toBe(200);
  });
});

describe("holding", () => {
  test("turns away what its queue has no room for, and lets go when nothing is ready", async () => {
    const limits = { heldOfOneService: 2, holdMs: 600_000 };
    const { n1 } = await startNodes({ n1: "a" }, limits);
    await n1.route(routeOf({ 1: [1, { n1: 1 }] }));
    const three = () => [ask(n1.door), ask(n1.door), ask(n1.door)];
    const statusesOf = async (answers: ReturnType<typeof three>) =>
      (await Promise.all(answers)).map(({ status }) => status).sort();

    const hopeless = three();
    await Promise.race(hopeless);
    await n1.route(routeOf({ 1: [1, { n1: 0 }] }));
    expect(await statusesOf(hopeless)).toEqual([503, 503, 503]);

    await n1.route(routeOf({ 1: [1, { n1: 1 }] }));
    const lucky = three();
    await Promise.race(lucky);
    await n1.run("late");
    expect(await statusesOf(lucky)).toEqual([200, 200, 503]);
    expect(n1.board.tally(SERVICE)).toEqual({ 1: { requests: 6, errors: 4 } });
  });
});

describe("a node that falls silent", () => {
  /** n2 is preferred while it can be reached, which it is through a relay. */
  async function start(limits: Partial<Limits> = {}) {
    const zones = { n1: "a", n2: "a", far: "b" };
    const { n1, n2, far, neighbours } = await startNodes(zones, { beatMs: 60, ...limits });
    const relay = await startRelay(n2.hop);
    const methods: string[] = [];
    await n2.run("near", {
      server: (...both) => (methods.push(both[0].method!), echo("near")(...both)),
    });
    await far.run("far");
    await n1.board.order({
      neighbours: { ...neighbours, n2: { ...neighbours.n2!, hop: relay.address } },
    });
    await n1.route(routeOf({ 1: [1, { n2: 1, far: 1 }] }));
    const untilNear = () => until(async () => (await ask(n1.door)).echo().name === "near");
    return { n1, door: n1.door, relay, methods, untilNear };
  }

  test("loses its GETs and all later requests, but keeps its POSTs in case it is only busy", async () => {
    const { door, relay, methods, untilNear } = await start();
    await untilNear();
    relay.freeze();
    const post = ask(door, { method: "POST", body: "once" });
    expect((await ask(door)).echo().name).toBe("far");
    // A POST that was sent its way would be stuck there.
    expect(await countAnswers(door, 5, { method: "POST" })).toEqual({ far: 5 });

    relay.thaw();
    expect((await post).echo()).toMatchObject({ name: "near", body: "once" });
    expect(methods.filter((it) => it === "POST")).toHaveLength(1);
    await untilNear();
  });

  test("is sent no request before it has been heard from", async () => {
    const { door, relay } = await start();
    relay.freeze();
    expect((await ask(door, { method: "POST", body: LARGE })).echo().name).toBe("far");
  });

  test("keeps a GET that has nowhere else to go, until the route has", async () => {
    const { n1, door, relay, untilNear } = await start();
    await untilNear();
    await n1.route(routeOf({ 1: [1, { n2: 1 }] }));
    await n1.route(routeOf({ 1: [1, { n2: 0 }] }, { path: "/probe" }), "default/probe");
    relay.freeze();
    const stuck = ask(door);
    await until(
      async () => (await Promise.race([ask(door, { path: "/probe" }), pause(20)]))?.status === 503,
    );
    await n1.route(routeOf({ 1: [1, { n2: 1, far: 1 }] }));
    expect((await stuck).echo().name).toBe("far");
  });

  test("is given up in the end, with the POSTs that it has", async () => {
    const { door, relay, untilNear } = await start({ deadNodeMs: 500 });
    await untilNear();
    relay.freeze();
    expect((await ask(door, { method: "POST", body: "lost" })).status).toBe(502);
  });
});
