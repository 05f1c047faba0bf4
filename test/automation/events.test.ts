import { createHmac } from "node:crypto";
import { expect, test } from "vitest";
import { httpUrl } from "../../apis/kinds/node.ts";
import { namespaceIn } from "../support/automation.ts";
import { ok } from "../support/cli.ts";
import { useCluster } from "../support/cluster.ts";
import { object } from "../support/manifests.ts";

const cluster = useCluster("--store", "embedded", "--nodes", "1");
const TOKEN = "a-token-for-the-hook";
const bearer = { authorization: `Bearer ${TOKEN}` };

async function withWebhook(spec: object = {}) {
  const space = await namespaceIn(cluster.api);
  await space.apply(
    ["Secret", "hook", { target: { nodes: [] }, values: { token: TOKEN } }],
    ["Webhook", "ci", { secret: "hook", event: "ci/done", ...spec }, { labels: { from: "ci" } }],
  );
  const base = `${httpUrl(cluster.home("n1").settings)}/hooks/events/${space.namespace}`;
  const post = async (body: string, headers: Record<string, string>, name = "ci") => {
    const response = await fetch(`${base}/${name}`, { method: "POST", body, headers });
    return { status: response.status, body: await response.json() };
  };
  return { ...space, post };
}

test("events filters the past, and follows what comes", async () => {
  const { namespace, emit } = await namespaceIn(cluster.api);
  await emit("web/down", { node: "n1", summary: "first\n\u001b[2Jline" });
  await emit("db/down", { labels: { tier: "db" } });
  const typesOf = async (...flags: string[]) => {
    const { items } = await cluster.json(["events", "-n", namespace, ...flags]);
    return items.map((item: { spec: { type: string } }) => item.spec.type);
  };
  const filters = [
    [],
    ["--type", "w*"],
    ["--node", "n1"],
    ["-l", "tier=db"],
    ["--limit", "1"],
    ["--since", "1ms"],
  ];
  expect(await Promise.all(filters.map((flags) => typesOf(...flags)))).toEqual([
    ["web/down", "db/down"],
    ["web/down"],
    ["web/down"],
    ["db/down"],
    ["db/down"],
    [],
  ]);

  const { child, output } = cluster.launch(["events", "-f", "-n", namespace, "--type", "web/*"]);
  await expect.poll(() => output.stdout).toContain("web/down");
  await emit("db/up");
  await emit("web/up");
  await expect.poll(() => output.stdout).toContain("web/up");
  child.kill();
  expect(output.stdout.trim().split("\n")).toHaveLength(3);
  expect(output.stdout).not.toContain("\u001b");
});

test.each([
  [["web down"], "not an event type"],
  [["x", "--data", "{bad"], "cannot read --data"],
  [["x", "--data", "[".repeat(95) + "]".repeat(95)], "nested"],
  [["x", "--data", JSON.stringify("a".repeat(70_000))], "at most 64 KiB"],
  [["x", "--node", "n9"], 'no Node "n9"'],
  [["x", "-n", "nowhere"], 'no Namespace "nowhere"'],
  [["x", "--label", "a=b c"], "label value"],
])("emit refuses bad input: %#", async (args, reason) => {
  expect(await cluster.tend(["emit", ...args])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(reason),
  });
});

test("a Webhook takes three kinds of proof, and tells a stranger nothing", async () => {
  const { post, events } = await withWebhook();
  const body = '{"build": 41}';
  const signed = (key: string) => ({
    "x-hub-signature-256": `sha256=${createHmac("sha256", key).update(body).digest("hex")}`,
  });
  const refusals = await Promise.all([
    post(body, {}),
    post(body, signed("another")),
    post(`${body} `, signed(TOKEN)),
    post(body, { "x-gitlab-token": "" }),
    post(body, bearer, "missing"),
  ]);
  expect(refusals).toEqual(refusals.map(() => ({ status: 401, body: refusals[0].body })));
  expect(await events("ci/done")).toEqual([]);

  for (const proof of [signed(TOKEN), { "x-gitlab-token": TOKEN }, bearer]) {
    expect((await post(body, proof)).status).toBe(202);
  }
  const event = { labels: { from: "ci" }, spec: { data: { build: 41 } } };
  expect(await events("ci/done")).toMatchObject([event, event, event]);
});

test("a delivery that is sent again raises one Event, and a bad one none", async () => {
  const { post, events } = await withWebhook({ nodeFrom: "alerts.0.host", summaryFrom: "title" });
  const body = '\uFEFF{"title": "hot", "alerts": [{"host": "n1"}]}';
  const again = { ...bearer, "idempotency-key": "7" };
  const [first, second] = await Promise.all([post(body, again), post(body, again)]);
  expect(second).toEqual(first);

  const bad = ["{", "{}", '{"alerts": [{"host": "n9"}]}', " ".repeat(70_000)];
  const answers = await Promise.all(bad.map((it) => post(it, bearer)));
  expect(answers.map(({ status }) => status)).toEqual([400, 400, 404, 413]);
  expect(await events("ci/done")).toMatchObject([{ spec: { node: "n1", summary: "hot" } }]);
});

test("old Events go by count and by age, but only after Triggers have had them", async () => {
  const { apply, emit, list, status } = await namespaceIn(cluster.api);
  await cluster.api.apply({ objects: [object("Config", "default", { events: { keep: 5 } })] });
  await apply(["Trigger", "all", { event: "x", count: 300, steps: [{ log: "x" }] }]);
  await Promise.all(Array.from({ length: 300 }, () => emit("x", { node: "n1" })));
  await expect.poll(() => status("Trigger", "all")).toMatchObject({ fired: 1 });
  await expect.poll(() => list("Event")).toHaveLength(5);

  await cluster.api.apply({ objects: [object("Config", "default", { events: { maxAge: "1s" } })] });
  await expect.poll(() => list("Event")).toEqual([]);
  await ok(cluster.tend(["delete", "config", "default"]));
});
