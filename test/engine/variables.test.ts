import { hostname } from "node:os";
import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { describeDistribution } from "../../engine/facts/distribution.ts";
import { basicFacts } from "../../engine/facts/index.ts";
import type { Inputs } from "../../engine/job.ts";
import { layerOf, yamlMap } from "./support/job.ts";
import { workbench } from "./support/workbench.ts";

function layer(name: string, specificity: number, priority: number, values: string) {
  return layerOf(name, `values: ${values}`, { specificity, priority });
}

/** Returns the rendering, or else the problem's message. */
async function render(template: string, vars = "{}", inputs: Partial<Inputs> = {}) {
  const { run, read } = workbench();
  const spec = `vars: ${vars}
steps: [{file: {path: "{{ root }}/out", template: t}, vars: {own: step}}]`;
  const { report, reads } = await run(spec, { inputs, files: { "templates/t": template } });
  return { text: report.problem?.message ?? read("out"), reads };
}

test("the strongest definition wins", async () => {
  const variables = [
    layer("named", 2, -5, "{d: named, e: named}"),
    layer("all", 0, 9, "{b: all, c: all}"),
    layer("urgent", 1, 1, "{c: urgent, d: urgent}"),
    layer("group", 1, 0, "{c: group}"),
    layerOf("site", "values: {b: cluster, f: cluster}", {
      kind: "ClusterVariable",
      specificity: 2,
      priority: 99,
    }),
  ];
  const overrides = yamlMap("{e: flag, own: flag}").value;
  const template = "{{ [a, b, c, d, e, f, own] | join(' ') }}";
  const { text } = await render(template, "{a: book, b: book, f: book}", { variables, overrides });
  expect(text).toBe("book all urgent named flag cluster step");
});

test("a tie is an error only when it is read and the values differ", async () => {
  const variables = [layer("x", 1, 0, "{a: 1, b: [1]}"), layer("y", 1, 0, "{a: 2, b: [1]}")];
  expect((await render("{{ b }}", "{}", { variables })).text).toBe("[1]");
  expect((await render("{{ a | default(0) }}", "{}", { variables })).text).toBe(
    'the Variables "x" (x.yaml:1:13) and "y" (y.yaml:1:13) give "a" different values',
  );
});

test("variables are lazy, and a cycle shows its chain", async () => {
  const vars = '{a: "{{ b }}", b: ["{{ c }}"], c: "{{ a }}", d: "{{ own }} {{ v }}", v: 1.10}';
  expect((await render("{{ d }}", vars)).text).toBe("step 1.10");
  expect((await render("{{ a }}", vars)).text).toContain("a -> b -> c -> a");
});

test("every lookup is recorded, found or not", async () => {
  const template = "{{ a }} {{ missing | default('-') }} {{ groups.db[0] }} {{ node.labels.role }}";
  expect(await render(template, '{a: "{{ b }}", b: 1, unread: 2}')).toEqual({
    text: "1 - n2 web",
    reads: [
      "file:t",
      "file:templates/t",
      "group:db",
      "label:role",
      "var:a",
      "var:b",
      "var:missing",
      "var:root",
    ],
  });
});

test("templates see the fleet, the run and the facts", async () => {
  const template = "{{ nodes.n2.address }} {{ node.groups }} {{ run.name }} {{ facts.nodename }}";
  const { text, reads } = await render(template);
  expect(text).toBe(`192.0.2.2 ['web'] site-1 ${hostname()}`);
  expect(reads).toEqual(expect.arrayContaining(["nodes", "memberships"]));
});

test("output, marked text and rendered text are never rendered", async () => {
  const { apply, read } = workbench({ in: "{{ 6*7 }}" });
  await apply(`
vars: {joined: "<{{ out.stdout }}>", marked: !unsafe "{{ 6*7 }}", built: "{{ '{' * 2 }} 6*7 }}"}
steps:
  - {command: "cat {{ root }}/in", register: out}
  - file: {path: "{{ root }}/out", content: "{{ item }} {{ marked }} {{ built }}"}
    loop: ["{{ joined }}"]`);
  expect(read("out")).toBe("<{{ 6*7 }}> {{ 6*7 }} {{ 6*7 }}");
});

test("basic facts are stable, and leave out the environment", () => {
  expect(basicFacts()).toEqual(basicFacts());
  expect(basicFacts()).toMatchObject({ system: "Linux", user_uid: process.geteuid?.() });
  expect(basicFacts()).not.toHaveProperty("env");
});

test.each([
  ['ID=debian\nVERSION_ID="12"\nVERSION_CODENAME=bookworm', "Debian 12.5 12 bookworm Debian"],
  ['ID=ubuntu\nVERSION_ID="22.04"\nVERSION_CODENAME=jammy', "Ubuntu 22.04 22 jammy Debian"],
  ['ID="rocky"\nVERSION="9.3 (Blue Onyx)"\nVERSION_ID="9.3"', "Rocky 9.3 9 Blue Onyx RedHat"],
  ['ID=other\nID_LIKE="rhel fedora"', "Other NA NA NA RedHat"],
])("the distribution of %j", (osRelease, expected) => {
  expect(Object.values(describeDistribution(osRelease, "12.5\n")).join(" ")).toBe(expected);
});

test("a loop over nodes asks several at once, each once, and fails only for those that it reads", async () => {
  const names = Array.from({ length: 40 }, (_, index) => `n${index + 1}`).sort();
  const nodes = names.map((name) => ({ name, address: "", labels: {} }));
  const asked: string[] = [];
  const open = { now: 0, most: 0 };
  const fetchFacts = async (node: string) => {
    asked.push(node);
    open.most = Math.max(open.most, ++open.now);
    await setImmediate();
    open.now -= 1;
    if (node === "n3") throw new Error("down");
    return new Map([[node, new Map([["fqdn", `${node}.example`]])]]);
  };
  const wanted = names.filter((name) => name !== "n1" && name !== "n3");
  const report = await workbench().apply(
    'steps: [{log: "{% for name in groups.web %}{{ nodes[name].facts.fqdn }} {% endfor %}"}]',
    { inputs: { nodes, groups: { web: wanted } }, fetchFacts },
  );
  expect(report.steps[0].log).toBe(wanted.map((name) => `${name}.example `).join(""));
  expect([asked.toSorted(), open.most]).toEqual([names.slice(1), 8]);
});
