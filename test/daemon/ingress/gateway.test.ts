// Through the real thread, which is the built one.
import { once } from "node:events";
import { createServer } from "node:net";
import type { Worker } from "node:worker_threads";
import { expect, onTestFinished, test } from "vitest";
import { joinHostPort } from "../../../apis/address.ts";
import { Gateway } from "../../../daemon/ingress/gateway.ts";
import type { LocalInstance } from "../../../daemon/ingress/orders.ts";
import { ask, countAnswers, dial, http2To, startLoad } from "./clients.ts";
import { credentialsOf, echo, freeEndpoints, gate, type Handler, quietLog } from "./support.ts";
import { routeOf, serve, serverOf, SERVICE, startNodes, until } from "./support.ts";

function gatewayOf(node: string) {
  const errors: string[] = [];
  const log = { ...quietLog, error: (_: object, message: string) => errors.push(message) };
  const gateway = new Gateway({ node, log });
  onTestFinished(() => gateway.close());
  return { gateway, errors };
}

async function instanceOf(handler: Handler, isDraining = false): Promise<LocalInstance> {
  const { address } = await serve(serverOf(handler));
  return { service: SERVICE, version: "1", address, protocol: "http", isDraining };
}

const routes = new Map([[SERVICE, routeOf({ 1: [1, { n1: 1 }] })]]);

test("starts no thread until it is ordered something", async () => {
  const { gateway } = gatewayOf("n1");
  await gateway.drain("any", 60_000);
  expect(await gateway.tally(SERVICE)).toEqual({});
  expect(gateway).not.toHaveProperty("worker.threadId");
});

test("says why a door does not listen, and binds it once it is free", async () => {
  const { door } = await freeEndpoints();
  const squatter = createServer().listen(door.port, door.host);
  await once(squatter, "listening");
  const { gateway } = gatewayOf("n1");
  await gateway.order({ doors: [door] });
  expect(gateway.troubles.get(joinHostPort(door.host, door.port))).toContain("EADDRINUSE");
  squatter.close();
  await until(() => gateway.troubles.size === 0);
  expect((await ask(door)).status).toBe(404);
});

test("gives a new thread all that the dead one had been told", async () => {
  const { door } = await freeEndpoints();
  const { gateway, errors } = gatewayOf("n1");
  const instances = new Map([
    ["kept", await instanceOf(echo("kept"))],
    ["removed", await instanceOf(echo("removed"))],
    ["drained", await instanceOf(echo("drained"), true)],
  ]);
  await gateway.order({ doors: [door], routes });
  await gateway.order({ instances, doors: undefined });
  await gateway.order({ instances: new Map([["removed", null]]) });
  await gateway.drain("drained", 0);

  await (gateway as unknown as { worker: Worker }).worker.terminate();
  await gateway.order({ doubted: [] });
  expect(await countAnswers(door, 4)).toEqual({ kept: 4 });
  expect(await gateway.tally(SERVICE)).toEqual({ 1: { requests: 4, errors: 0 } });
  expect(errors).toEqual([expect.stringContaining("died")]);

  const idle = new Map([[SERVICE, routeOf({ 1: [1, { n1: 0 }] })]]);
  await gateway.order({ routes: idle, instances: new Map([["kept", null]]) });
  expect((await ask(door)).status).toBe(503);
});

test("closes idle connections at once, and lets requests under way finish", async () => {
  const { door } = await freeEndpoints();
  const { gateway } = gatewayOf("n1");
  const answers = gate();
  let asked = 0;
  const slow = await instanceOf((_, response) => {
    asked += 1;
    return answers.opened.then(() => response.end("done"));
  });
  await gateway.order({ doors: [door], routes, instances: new Map([["slow", slow]]) });
  const idle = [dial(door).closed, once(http2To(door), "close")];
  const busy = [ask(door), ask(door, { protocol: "h2c" })];
  await until(() => asked === 2);

  const closed = gateway.close();
  await Promise.all(idle);
  await expect(ask(door)).rejects.toThrow("ECONNREFUSED");
  answers.open();
  expect(await Promise.all(busy)).toMatchObject([
    { text: "done", headers: { connection: "close" } },
    { text: "done" },
  ]);
  await closed;
});

test("fails no request when a work node's is closed and another takes its place", async () => {
  const { ingress, n1, neighbours } = await startNodes({ ingress: "a", n1: "a" });
  await n1.board.close();
  await ingress.board.order({ routes });
  const instances = new Map([["only", await instanceOf(echo("only"))]]);
  const orders = { credentials: await credentialsOf("n1"), hops: [n1.hop], neighbours, instances };

  const [first, second] = [gatewayOf("n1"), gatewayOf("n1")];
  await first.gateway.order(orders);
  const load = startLoad(ingress.door);
  await load.more(50);
  await first.gateway.close();
  await second.gateway.order(orders);
  await load.more(50);
  expect([...(await load.stop()), ...first.errors, ...second.errors]).toEqual([]);
});
