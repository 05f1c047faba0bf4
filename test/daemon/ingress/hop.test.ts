import { describe, expect, test } from "vitest";
import { createAuthority } from "../../../daemon/identity/certificates.ts";
import { ask, startLoad } from "./clients.ts";
import { authority, credentialsOf, gate, routeOf, startNodes, until } from "./support.ts";

/** The route counts no instance as ready, so a request that is refused is not held. */
async function start() {
  const nodes = await startNodes({ ingress: "a", work: "a" });
  await nodes.ingress.route(routeOf({ 1: [1, { work: 0 }] }));
  return { ...nodes, door: nodes.ingress.door };
}

describe.each(["ingress", "work"] as const)("the %s node", (end) => {
  const stranger = createAuthority("test");

  test.each([
    ["another cluster's certificate", async () => credentialsOf(end, {}, await stranger)],
    ["another node's", () => credentialsOf("other", { id: `uuid-${end}` })],
    ["that of an earlier node of its name", () => credentialsOf(end, { id: "earlier" })],
    ["a user's", () => credentialsOf(end, { kind: "user" })],
    ["one that has expired", () => credentialsOf(end, { lifeMs: -60_000 })],
  ])("is not dealt with if it shows %s", async (_what, issue) => {
    const site = await start();
    const { sockets } = await site.work.run("only");
    await site[end].board.order({ credentials: { ...(await issue()), ca: authority.cert } });
    expect((await ask(site.door)).status).toBe(503);
    expect(sockets.size).toBe(0);

    await site[end].board.order({ credentials: await credentialsOf(end) });
    await until(async () => (await ask(site.door)).status === 200);
  });

  test("loses its connections when it is removed", async () => {
    const site = await start();
    const [asked, cancelled] = [gate(), gate()];
    await site.work.run("only", {
      server: (_, response) => (asked.open(), response.once("close", cancelled.open)),
    });
    const answer = ask(site.door, { method: "POST" });
    await asked.opened;
    const other = end === "work" ? "ingress" : "work";
    await site[other].board.order({ neighbours: { [other]: site.neighbours[other]! } });
    expect((await answer).status).toBe(502);
    await cancelled.opened;
    expect((await ask(site.door)).status).toBe(503);
  });
});

test("a node that is no longer an ingress node passes no more requests", async () => {
  const { door, work, neighbours } = await start();
  await work.run("only");
  expect((await ask(door)).status).toBe(200);
  const ingress = { ...neighbours.ingress!, isIngress: false };
  await work.board.order({ neighbours: { ...neighbours, ingress } });
  expect([(await ask(door)).status, (await ask(door)).status]).toEqual([503, 503]);
});

test("no request fails while the nodes move to a new authority", async () => {
  const { door, ingress, work } = await start();
  await work.run("only");
  await ingress.route(routeOf({ 1: [1, { work: 1 }] }));
  const load = startLoad(door);
  const next = await createAuthority("next", authority);
  for (const ca of [authority.cert + next.cert, next.cert]) {
    for (const node of [work, ingress]) {
      await load.more(15);
      await node.board.order({
        credentials: { ...(await credentialsOf(node.name, {}, next)), ca },
      });
    }
  }
  await load.more(15);
  expect(await load.stop()).toEqual([]);
});
