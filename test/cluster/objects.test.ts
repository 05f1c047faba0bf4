import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { Objects } from "../../apis/generated/tend/v1alpha/objects_pb.ts";
import { readConfig } from "../../client/config.ts";
import { Connection } from "../../client/connection.ts";
import { useCluster } from "../support/cluster.ts";
import { documents, manifest, object } from "../support/manifests.ts";
import { temporaryFolder } from "../support/temporary.ts";

const cluster = useCluster("--nodes", "1");

function connect() {
  const connection = new Connection(readConfig(cluster.config));
  onTestFinished(() => connection.close());
  return connection;
}

test("the cluster sets uuid, generation and resourceVersion", async () => {
  const read = async () => (await cluster.json(["get", "VARIABLE", "meta"])).metadata;
  await cluster.apply(manifest("Variable", { name: "meta", uuid: "mine" }, { values: { a: 1 } }));
  const first = await read();
  await cluster.apply(
    manifest("Variable", { name: "meta", displayName: "Mé ta" }, { values: { a: 1 } }),
  );
  const renamed = await read();
  await cluster.apply(manifest("Variable", "meta", { values: { a: 2 } }));
  const edited = await read();

  expect(first).toMatchObject({
    namespace: "default",
    uuid: expect.stringMatching(/^[\da-f-]{36}$/),
    generation: 1,
  });
  expect(renamed).toMatchObject({ uuid: first.uuid, generation: 1, displayName: "Mé ta" });
  expect(edited).toMatchObject({ uuid: first.uuid, generation: 2 });
  expect(new Set([first, renamed, edited].map(({ resourceVersion }) => resourceVersion)).size).toBe(
    3,
  );
});

test("values come back as they were typed, and can be applied again", async () => {
  const values = `    b: 1.10
    mode: 0644
    big: 123456789012345678901234567890
    ports:
      "10": 2.0
      "2": "NO"
    raw: !unsafe "{{ 6*7 }}"
`;
  await cluster.apply(
    `apiVersion: v1alpha\nkind: Variable\nmetadata: {name: exact}\nspec:\n  values:\n${values}`,
  );
  const { stdout } = await cluster.tend(["get", "variable", "exact", "-o", "yaml"]);
  expect(stdout).toContain(values);

  for (const kind of ["variables", "nodes", "namespaces", "events"]) {
    const listed = await cluster.tend(["get", kind, "-A", "-o", "yaml"]);
    const actions = (await cluster.apply(listed.stdout)).objects.map(({ action }) => action);
    expect(new Set(actions)).toEqual(new Set(["unchanged"]));
  }
});

test("an invalid manifest exits 2 with its place and a remedy, and nothing is stored", async () => {
  const site = temporaryFolder({
    "a.yaml": manifest("Variable", "innocent"),
    "b.yaml": `apiVersion: v1alpha
kind: TaskBook
metadata: {name: guilty}
spec:
  target: {all: true}
  steps:
    - file: {path: /tmp/x, content: x, onwer: root}
`,
  });
  const { status, stdout, stderr } = await cluster.tend(["apply", "-f", site]);
  expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
  expect(stderr).toBe(`${join(site, "b.yaml")}:7:40: file has no field "onwer"
  7 |     - file: {path: /tmp/x, content: x, onwer: root}
    |                                        ^
  Did you mean "owner"?
`);
  expect(await cluster.names("variables")).not.toContain("innocent");
});

test.each([
  [
    "a namespace that is misspelt",
    manifest("Variable", { name: "v", namespace: "sistem" }),
    'Did you mean "system"?',
  ],
  ["a TaskBook without a target", manifest("TaskBook", "t", { steps: [] }), "needs a target"],
  ["a Node that never joined", manifest("Node", "n9"), "tend invite"],
  ["a Node's roles", manifest("Node", "n1", { roles: ["work"] }), "fixed when it joins"],
  ["a second Config", manifest("Config", "other"), 'Name it "default"'],
  ["a Run of nothing", manifest("Run", "r", { taskBook: "absent" }), 'no TaskBook "absent"'],
])("the cluster refuses %s, and all that came with it", async (_, bad, message) => {
  const input = documents(manifest("Variable", "innocent"), bad);
  const { status, stderr } = await cluster.tend(["apply", "-f", "-"], { input });
  expect(status).toBe(2);
  expect(stderr).toMatch(/^<stdin>:3:\d+: /);
  expect(stderr).toContain(message);
  expect(
    (await cluster.api.list({ kind: "Variable" })).items.map(({ metadata }) => metadata.name),
  ).not.toContain("innocent");
});

test.each([
  [{ kind: "TaskBook", spec: '{"target":{"all":true},"steps":[{"fiel":{}}]}' }, /fiel/],
  [{ kind: "TaskBook", spec: '{"steps":[]}', files: { "../up": "0".repeat(64) } }, /inside/],
  [{ kind: "TaskBook", spec: '{"steps":[]}', files: { absent: "0".repeat(64) } }, /does not have/],
  [{ kind: "Variable", spec: '{"values":{"a":"{{ 1 + }}"}}' }, /./],
  [{ kind: "Variable", spec: "values: {}" }, /JSON/],
  [{ kind: "Variable", metadata: { name: "a/b" } }, /not a name/],
])("the API checks what a caller other than the CLI sends: %j", async (given, message) => {
  const objects = [{ metadata: { name: "raw" }, ...given }];
  await expect(connect().call(Objects.method.apply, { objects })).rejects.toMatchObject({
    isBadInput: true,
    message: expect.stringMatching(message),
  });
});

test("an object too large to store is refused before it can hold up a change set", async () => {
  const labels = Object.fromEntries(
    Array.from({ length: 6000 }, (_, index) => [`k${index}`, "v".repeat(200)]),
  );
  const objects = [object("Variable", "small"), object("Variable", "vast", {}, { labels })];
  await expect(cluster.api.apply({ objects })).rejects.toMatchObject({ isBadInput: true });
  await expect(cluster.api.create(objects[0]!)).resolves.toMatchObject({
    metadata: { generation: 1 },
  });
});

test("create refuses what exists, and update what was edited since it was read", async () => {
  const created = await cluster.api.create(object("Variable", "guarded"));
  await expect(cluster.api.create(created)).rejects.toMatchObject({ code: "AlreadyExists" });

  const withLabel = (mark: string) => ({
    ...created,
    metadata: { ...created.metadata, labels: { mark } },
  });
  await cluster.api.update(withLabel("first"));
  await expect(cluster.api.update(withLabel("second"))).rejects.toMatchObject({ code: "Conflict" });
  expect((await cluster.api.get({ kind: "Variable", name: "guarded" })).metadata.labels).toEqual({
    mark: "first",
  });
});

test("a write that is sent twice takes effect once", async () => {
  const spec = '{"target":{"nodes":["nobody"]},"steps":[]}';
  const request = {
    objects: [{ kind: "TaskBook", metadata: { name: "twice" }, spec }],
    requestId: "same",
  };
  const connection = connect();
  const answers = await Promise.all(
    [1, 2].map(() => connection.call(Objects.method.apply, request)),
  );
  expect(answers[1]).toEqual(answers[0]);
  expect(await cluster.names("runs")).toEqual([answers[0]!.runs[0]!.name]);
});

describe("lists", () => {
  const inPages = (name: string, tier: string) =>
    object("Variable", name, {}, { namespace: "pages", labels: { tier } });

  test("are filtered by namespace and selector", async () => {
    const objects = [inPages("a", "x"), inPages("b", "y"), inPages("c", "z"), inPages("d", "x")];
    await cluster.api.apply({ objects: [...objects, object("Namespace", "pages")] });
    expect(await cluster.names("variables", "-n", "pages", "-l", "tier in (x, y),tier!=y")).toEqual(
      ["a", "d"],
    );
    expect(await cluster.names("variables", "-A", "-l", "tier")).toEqual(["a", "b", "c", "d"]);
    expect(await cluster.names("variables", "-l", "tier")).toEqual([]);
    expect((await cluster.tend(["get", "variables", "-l", "tier in x"])).status).toBe(2);
  });

  test("show one moment, however many pages they take", async () => {
    const connection = connect();
    const query = { kind: "variables", namespace: "pages", pageSize: 2 };
    const first = await connection.call(Objects.method.list, query);
    await cluster.api.delete([{ kind: "Variable", namespace: "pages", name: "c" }]);
    await cluster.api.create(inPages("e", "x"));
    const second = await connection.call(Objects.method.list, {
      ...query,
      pageToken: first.nextPageToken,
    });

    expect([...first.items, ...second.items].map(({ metadata }) => metadata?.name)).toEqual([
      "a",
      "b",
      "c",
      "d",
    ]);
    expect(second.nextPageToken).toBe("");
  });
});

test("a watch replays from a version, and follows objects in and out of its selector", async () => {
  const query = { kind: "Variable", selector: "watched" };
  const { resourceVersion } = await cluster.api.list(query);
  const apply = (labels: object, values: object) =>
    cluster.api.apply({ objects: [object("Variable", "w", { values }, { labels })] });
  await apply({ watched: "yes" }, { a: 1 });
  await apply({ watched: "yes" }, { a: 2 });
  await apply({}, { a: 2 });
  await apply({ watched: "again" }, { a: 2 });
  await cluster.api.delete([{ kind: "Variable", namespace: "", name: "w" }]);

  const types: string[] = [];
  for await (const { type } of cluster.api.watch({ ...query, resourceVersion })) {
    if (types.push(type) === 5) break;
  }
  expect(types).toEqual(["added", "modified", "deleted", "added", "deleted"]);
  const foreign = cluster.api.watch({ ...query, resourceVersion: "0000-1" });
  await expect(foreign.next()).rejects.toMatchObject({ code: "Expired" });
});

test("get --watch prints one event a line", async () => {
  const watching = cluster.launch(["get", "namespaces", "--watch", "-o", "json"]);
  onTestFinished(() => void watching.child.kill());
  const events = () =>
    watching.output.stdout
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line))
      .map(({ type, object }) => `${type} ${object.metadata.name}`);
  await expect.poll(events).toContain("added system");
  await cluster.api.create(object("Namespace", "brief"));
  await cluster.json(["delete", "namespace/brief"]);
  await expect.poll(() => events().slice(-2)).toEqual(["added brief", "deleted brief"]);
});

test.each([
  [["namespace", "default"], "always exists"],
  [["namespace", "pages"], 'still holds Variable "'],
  [["node", "n1"], "voting member"],
  [["variable", "meta", "mtea"], 'Did you mean "meta"?'],
])("delete %j is refused whole", async (args, message) => {
  const { status, stderr } = await cluster.tend(["delete", ...args]);
  expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringContaining(message) });
  expect(await cluster.api.get({ kind: args[0]!, name: args[1]! })).toBeDefined();
});

test("delete -f takes a namespace with what is in it, and its history", async () => {
  const input = documents(
    manifest("Namespace", "leaving"),
    manifest("TaskBook", { name: "t", namespace: "leaving" }, { target: { all: true }, steps: [] }),
  );
  await cluster.apply(input);
  await cluster.json(["delete", "-f", "-"], { input });
  await cluster.apply(manifest("Namespace", "leaving"));
  for (const kind of ["taskbooks", "runs", "events"])
    expect(await cluster.names(kind, "-n", "leaving")).toEqual([]);
});

test("a Node's status has its health, endpoints and facts", async () => {
  const { status } = await cluster.json(["get", "node", "n1"]);
  expect(status).toMatchObject({
    health: "alive",
    leader: true,
    address: cluster.address,
    endpoints: { api: cluster.endpoint("n1"), http: expect.stringMatching(/^http:..127.*3$/) },
    parts: { agent: true, store: true },
    facts: { system: "Linux" },
  });
  expect((await cluster.tend(["describe", "node", "n1"])).stdout).toMatch(
    /node\/joined +n1 joined/,
  );
});
