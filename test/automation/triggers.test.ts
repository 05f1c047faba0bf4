import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { namespaceIn } from "../support/automation.ts";
import { ok } from "../support/cli.ts";
import { readIfAny, useCluster } from "../support/cluster.ts";
import { diary } from "../support/fleet.ts";

const cluster = useCluster("--store", "embedded", "--nodes", "2");
const QUIET = [{ log: "seen" }];
const [n1, n2] = [{ node: "n1" }, { node: "n2" }];

/** A server that answers with these statuses in turn, and then with 200. */
async function receiver(...statuses: number[]) {
  const calls: { headers: IncomingHttpHeaders; body: string }[] = [];
  const server = createServer(async (request, response) => {
    calls.push({ headers: request.headers, body: await text(request) });
    response.writeHead(statuses.shift() ?? 200, { location: "/elsewhere" }).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { calls, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/hook` };
}

test("a Run is on the Event's node, and sees it as data that is never rendered", async () => {
  const { namespace, apply, ended } = await namespaceIn(cluster.api);
  const path = join(diary().folder, "{{ node.name }}");
  const content =
    "{{ event.type }} {{ event.labels.team }} {{ event.summary }} {{ event.data | to_json }}";
  await apply(["Trigger", "note", { event: "web/*", steps: [{ file: { path, content } }] }]);
  const data = '{"b": "{{ 6*7 }}", "10": 2.0, "$number": "x"}';
  const flags = ["--node", "n2", "--data", data, "--label", "team=a", "--summary", "{{ 6*7 }}"];
  await ok(cluster.tend(["emit", "web/down", "-n", namespace, ...flags]));

  const [run] = await ended(1, "trigger=note");
  expect(run.status).toMatchObject({ phase: "succeeded", nodes: { targeted: 1 } });
  expect(readIfAny(path.replace("{{ node.name }}", "n2"))).toBe(`web/down a {{ 6*7 }} ${data}`);
});

test("TaskBooks run on the Event's node, on the target if given, and never off their own", async () => {
  const { apply, emit, ended } = await namespaceIn(cluster.api);
  const { note, lines } = diary();
  const book = (target: object) => ({
    mode: "manual",
    target,
    steps: [{ shell: note("{{ event.type }}") }],
  });
  await apply(
    ["TaskBook", "any", book({ all: true })],
    ["TaskBook", "first", book({ nodes: ["n1"] })],
    ["Trigger", "a", { event: "a", taskBooks: ["any", "any"] }],
    ["Trigger", "b", { event: "b", taskBooks: "any", target: { nodes: ["n1"] } }],
    ["Trigger", "c", { event: "c", taskBooks: "first" }],
  );
  for (const type of ["a", "b", "c"]) await emit(type, n2);
  await ended(4);
  expect(lines().sort()).toEqual(["n1 b", "n2 a", "n2 a"]);
  expect((await ended(1, "trigger=c"))[0].status.problem.message).toBe("first does not target n2");
});

test("labels and expressions choose Events, and one that cannot be judged is said", async () => {
  const { apply, emit, ended, status } = await namespaceIn(cluster.api);
  await emit("disk/full", { ...n1, labels: { tier: "db" }, data: { used: 98 } });
  const spec = { event: "disk/*", selector: "tier=db", when: "event.data.used > 90", steps: QUIET };
  await apply(["Trigger", "disk", spec]);
  await emit("disk/full", { ...n1, labels: { tier: "web" }, data: { used: 99 } });
  await emit("disk/full", { ...n1, labels: { tier: "db" }, data: { used: 50 } });
  await emit("disk/full", { ...n1, labels: { tier: "db" }, data: {} });
  await expect.poll(async () => (await status("Trigger", "disk"))?.problem).toContain("used");
  await emit("disk/full", { ...n1, labels: { tier: "db" }, data: { used: 95 } });
  expect((await ended(1)).map(({ spec }) => spec.event.data.used)).toEqual([95]);
});

test("Events are counted for each node, and one burst starts one Run", async () => {
  const { apply, emit, ended, status } = await namespaceIn(cluster.api);
  await apply(["Trigger", "heal", { event: "web/down", count: 3, within: "1m", steps: QUIET }]);
  await Promise.all([n2, n2].map((node) => emit("web/down", node)));
  await Promise.all(Array.from({ length: 50 }, () => emit("web/down", n1)));
  await expect.poll(() => status("Trigger", "heal")).toMatchObject({ fired: 1, ignored: 47 });
  expect(await ended(1)).toMatchObject([{ spec: { event: { node: "n1", count: 3 } } }]);
});

test("by groups Events, and debounce waits for each group's last", async () => {
  const { apply, ended } = await namespaceIn(cluster.api);
  const spec = { event: "push", by: "event.data.app", debounce: "300ms", target: { nodes: "n1" } };
  const pushes = ["a", "b", "a", "a"].map((app, index): [string, string, object] => [
    "Event",
    `push-${index}`,
    { type: "push", data: { app, index } },
  ]);
  await apply(["Trigger", "deploy", { ...spec, steps: QUIET }], ...pushes);
  const seen = (await ended(2)).map(({ spec: { event } }) => [
    event.data.app,
    event.data.index,
    event.count,
  ]);
  expect(seen.sort()).toEqual([
    ["a", 3, 3],
    ["b", 1, 1],
  ]);
});

test("it fires again after its cooldown, and never outside its hours", async () => {
  const { apply, emit, status } = await namespaceIn(cluster.api);
  const hour = (offset: number) => `${(new Date().getUTCHours() + offset) % 24}:00`;
  await apply(
    ["Trigger", "closed", { event: "x", hours: `${hour(3)}-${hour(4)}`, steps: QUIET }],
    [
      "Trigger",
      "open",
      { event: "x", hours: `${hour(23)}-${hour(2)}`, cooldown: "1s", steps: QUIET },
    ],
  );
  const emitAndCount = async () => (await emit("x", n1), (await status("Trigger", "open"))?.fired);
  await expect.poll(emitAndCount).toBe(2);
  expect((await status("Trigger", "open")).ignored).toBeGreaterThan(0);
  expect(await status("Trigger", "closed")).toMatchObject({ fired: 0 });
});

test("a Trigger sees no other namespace, and system only if its Namespace says so", async () => {
  const plain = await namespaceIn(cluster.api);
  const trusted = await namespaceIn(cluster.api, { systemEvents: true });
  const trigger = { event: "node/*", steps: QUIET };
  expect((await plain.apply(["Trigger", "t", trigger])).warnings).toEqual([
    expect.stringContaining("systemEvents: true"),
  ]);
  expect((await trusted.apply(["Trigger", "t", trigger])).warnings).toEqual([]);

  await cluster.api.emit({ namespace: "system", type: "node/system", ...n1 });
  await trusted.emit("node/trusted", n1);
  await plain.emit("node/plain", n1);
  const typesOf = (runs: { spec: { event: { type: string } } }[]) =>
    runs.map(({ spec }) => spec.event.type);
  expect(typesOf(await plain.ended(1))).toEqual(["node/plain"]);
  expect(typesOf(await trusted.ended(2)).sort()).toEqual(["node/system", "node/trusted"]);
});

test("Triggers that feed each other trip a breaker that names the loop, until resumed", async () => {
  const { namespace, apply, emit, state, events, ended } = await namespaceIn(cluster.api);
  const target = { nodes: ["n1"] };
  await apply(
    ["Trigger", "ping", { event: ["go", "run/failed"], target, steps: QUIET }],
    ["Trigger", "pong", { event: "run/succeeded", target, steps: [{ fail: "no" }] }],
  );
  await emit("go");
  await expect.poll(() => state("Trigger", "ping")).toBe("Tripped");
  expect(await ended(10)).toHaveLength(10);
  expect((await events("trigger/tripped"))[0].spec.summary).toContain("ping -> pong -> ping");
  expect((await ok(cluster.tend(["get", "triggers", "-n", namespace]))).stdout).toMatch(
    /ping .*Tripped/,
  );

  await cluster.api.delete([{ kind: "Trigger", namespace, name: "pong" }]);
  await emit("go", { summary: "while tripped" });
  await ok(cluster.tend(["resume", "trigger", "ping", "-n", namespace]));
  await emit("go", { summary: "resumed" });
  expect((await ended(11)).slice(10).map(({ spec }) => spec.event.summary)).toEqual(["resumed"]);
});

test("a loop that leaves no trace trips the breaker by its rate", async () => {
  const { apply, emit, status } = await namespaceIn(cluster.api);
  await apply(["Trigger", "eager", { event: "x", steps: QUIET, breaker: { limit: 4 } }]);
  await Promise.all(Array.from({ length: 10 }, () => emit("x", n1)));
  await expect
    .poll(() => status("Trigger", "eager"))
    .toMatchObject({
      fired: 4,
      ignored: 5,
      conditions: [{ status: "False", message: expect.stringContaining("4 times within 5m") }],
    });
});

test("steps with nowhere to run say so", async () => {
  const { apply, emit, events, list } = await namespaceIn(cluster.api);
  await apply(["Trigger", "lost", { event: "x", steps: QUIET }]);
  await emit("x");
  await expect.poll(() => events("trigger/failed")).toHaveLength(1);
  expect(await list("Run")).toEqual([]);
});

test("a webhook is signed, tried again under one id, and called in order", async () => {
  const { apply, emit } = await namespaceIn(cluster.api);
  const { url, calls } = await receiver(503);
  await apply(
    ["Secret", "chat", { target: { nodes: [] }, values: { url, token: "sign-with-this" } }],
    ["Trigger", "tell", { event: "web/*", webhook: { secret: "chat" } }],
  );
  await emit("web/down", { ...n1, summary: "refused" });
  await emit("web/up");
  await expect.poll(() => calls).toHaveLength(3);

  const texts = calls.map(({ body }) => JSON.parse(body).text);
  expect(texts).toEqual(["web/down on n1: refused", "web/down on n1: refused", "web/up"]);
  expect(new Set(calls.map(({ headers }) => headers["idempotency-key"])).size).toBe(2);
  for (const { headers, body } of calls) {
    const signature = createHmac("sha256", "sign-with-this").update(body).digest("hex");
    expect(headers["x-hub-signature-256"]).toBe(`sha256=${signature}`);
  }
});

test("an Event's text stays text in a webhook's body, and a redirect is a failure", async () => {
  const { apply, emit, events } = await namespaceIn(cluster.api);
  const { url, calls } = await receiver(307);
  const body = { message: "said: {{ event.summary }}", size: "{{ event.data.size }}" };
  await apply(["Trigger", "tell", { event: "x", webhook: { url, body } }]);
  const summary = '", "admin": true, "x": "{{ 6*7 }}';
  await emit("x", { summary, data: { size: 3 } });
  await expect
    .poll(() => events("trigger/failed"))
    .toMatchObject([{ spec: { summary: expect.stringContaining("answered 307") } }]);
  expect(calls.map((call) => JSON.parse(call.body))).toEqual([
    { message: `said: ${summary}`, size: 3 },
  ]);
});
