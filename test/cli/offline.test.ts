// The commands that need no cluster: check, render, and explain --local.
import { hostname } from "node:os";
import { describe, expect, test } from "vitest";
import { ok, tend } from "../support/cli.ts";
import { documents, manifest } from "../support/manifests.ts";
import { temporaryFolder } from "../support/temporary.ts";

const HEAD = "apiVersion: v1alpha\nkind: TaskBook\nmetadata: {name: web}\nspec:\n";

describe("check", () => {
  test("reports every kind of mistake in one pass, each at its line", async () => {
    const cwd = temporaryFolder({
      "site.yaml": `${HEAD}  mode: sometimes
  steps:
    - file: {path: /a, content: a, onwer: root}
    - file: {path: /b, content: "{{ a + }}"}
    - file: {path: /c, template: c.j2}
    - file: {path: /d, source: missing}
    - {command: a, notify: nobody}
    - include: more.yaml
`,
      "templates/c.j2": "fine\n{{ a | uper }}\n",
      "steps/more.yaml": "- set_fact: {a: 1}\n",
      "variables.yaml": manifest("ClusterVariable", "v", { values: { a: "{% if %}" } }),
    });
    const { status, stdout, stderr } = await tend(["check", ".", "-o", "json"], { cwd });
    const { objects, problems } = JSON.parse(stdout);
    expect([status, objects]).toEqual([2, 2]);
    expect(problems.map(({ at }) => `${at.file}:${at.line}`)).toEqual([
      ...[5, 7, 8, 10, 11].map((line) => `site.yaml:${line}`),
      ...["steps/more.yaml:1", "templates/c.j2:2", "variables.yaml:1"],
    ]);
    expect(stderr).toContain("  2 | {{ a | uper }}");
    expect(stderr).toContain('Did you mean "upper"?');
    expect(stderr).toContain('In tend that is "set".');
  });

  test("takes an included file to mean its manifests, whatever their names", async () => {
    const cwd = temporaryFolder({
      "web/web.yaml": `${HEAD}  steps: [{include: web.yaml}]`,
      "web/steps/web.yaml": "- comand: a",
    });
    const { status, stderr } = await tend(["check", "web/steps/web.yaml"], { cwd });
    expect([status, stderr]).toEqual([
      2,
      expect.stringMatching(/^web\/steps\/web.yaml:1:3: there is no module/),
    ]);
  });

  test("does not pass a file that no manifest takes", async () => {
    const cwd = temporaryFolder({ "ok.yaml": `${HEAD}  steps: []`, "steps/stray.yaml": "[" });
    const { status, stderr } = await tend(["check", "steps/stray.yaml"], { cwd });
    expect([status, stderr]).toEqual([2, expect.stringContaining("no TaskBook in . takes it")]);
  });

  test("warns of text that a template would mistake for a boolean, a list or a number", async () => {
    const cwd = temporaryFolder({
      "web.yaml": `${HEAD}  vars:
    tls: {enabled: no}
    country: NO
    debug: off
    strict: "{{ 'True' if a else 'False' }}"
    hosts: "[{% if a %}'a',{% endif %}]"
    section: "[main]"
    ports: {443: a, 80: b}
  steps: [{file: {path: /a, template: t}}]`,
      "templates/t":
        "{% if tls.enabled %}{{ country }}{% elif debug | bool or not strict %}{% endif %}" +
        "{% for host in hosts %}{{ section }}{{ ports | dictsort }}{% endfor %}",
    });
    const { warnings } = JSON.parse((await ok(tend(["check", ".", "-o", "json"], { cwd }))).stdout);
    expect(warnings.map(({ at }) => at.line)).toEqual([6, 9, 10, 12]);
  });

  test("passes with warnings, unless it is strict", async () => {
    const input = `${HEAD}  steps: [{log: a, register: r}, {log: b, when: b, register: r}]`;
    expect(await tend(["check", "-"], { input })).toMatchObject({
      status: 0,
      stdout: "checked 1 object: no problems, 1 warning\n",
      stderr: expect.stringMatching(/^<stdin>:5:\d+: warning: even when it is skipped/),
    });
    expect((await tend(["check", "-", "--strict"], { input })).status).toBe(2);
  });
});

describe("render", () => {
  const files = {
    "templates/sub/a.j2": "{% include 'head.j2' %} {{ url }} {{ version }}\n",
    "templates/head.j2": "{{ facts.nodename }}",
    "templates/bad.j2": "fine\n{{ prot }}",
    "defaults.yaml": 'port: 80\nurl: "http://x:{{ port }}"\nversion: 1.10\n',
    "site.json": '{"port": 81}',
    "manifests.yaml": documents(
      manifest("Variable", "web", { computed: { version: { command: "echo 2" } } }),
      manifest("Variable", "elsewhere", { target: { nodes: "n9" }, values: { port: 1 } }),
      manifest("TaskBook", "web", { vars: { port: 82, version: 0 }, steps: [] }),
    ),
  };

  test.each([
    [[], "80 1.10"],
    [["--vars", "site.json"], "81 1.10"],
    [["--vars", "manifests.yaml"], "82 2"],
    [["--var", "port=83", "--vars", "site.json"], "83 1.10"],
  ])("with %j prints exactly the rendering", async (flags, ending) => {
    const args = ["render", "templates/sub/a.j2", "--vars", "defaults.yaml", ...flags];
    const { stdout } = await ok(tend(args, { cwd: temporaryFolder(files) }));
    expect(stdout).toBe(`${hostname()} http://x:${ending}\n`);
  });

  test("can pretend to be another node", async () => {
    const cwd = temporaryFolder({ "other.yaml": "facts: {os_family: Suse}\nnode: {name: n7}" });
    const input = "{{ node.name }} {{ facts.os_family }} {{ facts.nodename }} {{ off is false }}";
    const args = ["render", "-", "--vars", "other.yaml", "--var", "off=False"];
    expect((await ok(tend(args, { cwd, input }))).stdout).toBe(`n7 Suse ${hostname()} True`);
  });

  test("reads standard input, and prints JSON", async () => {
    const { stdout } = await ok(tend(["render", "-", "-o", "json"], { input: "{{ 7 // 2 }}" }));
    expect(JSON.parse(stdout)).toEqual({ text: "3" });
  });

  test.each([
    [
      "templates/bad.j2 --vars defaults.yaml",
      /^templates\/bad.j2:2:4: .*\n {2}2 \| {{ prot }}[^]*"port"/,
    ],
    ["nothing.j2", /nothing.j2 does not exist/],
    ["templates", /cannot read templates/],
    ["templates/head.j2 --vars templates/head.j2", /^templates\/head.j2:1:\d+: /],
  ])("%s is bad input", async (args, message) => {
    const ended = await tend(["render", ...args.split(" ")], { cwd: temporaryFolder(files) });
    expect(ended).toMatchObject({ status: 2, stdout: "", stderr: expect.stringMatching(message) });
  });
});

describe("with --local", () => {
  const input = documents(
    manifest("TaskBook", "web", {
      vars: { a: "book", b: "book" },
      steps: [
        { log: "{{ a }} {{ b }}", tags: "say" },
        { fail: "no", tags: "stop" },
      ],
    }),
    manifest("ClusterVariable", "bound", { values: { a: "{{ b }}-bound" } }),
    manifest("ClusterVariable", "other", { priority: 1, values: { a: "other", b: "other" } }),
    manifest("ClusterVariablesBinding", "site", { variables: "bound", namespaces: "default" }),
  );
  const local = (...args: string[]) => tend([...args, "--local", "-f", "-"], { input });

  test("a log is shown, tags choose steps, and only bound ClusterVariables count", async () => {
    expect((await ok(local("plan", "--tags", "say"))).stdout).toContain("log: book-bound book\n");
    expect(await local("plan", "--skip-tags", "stpo")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('Did you mean "stop"?'),
    });
  });

  test("explain says the same", async () => {
    expect(JSON.parse((await ok(local("explain", "a", "-o", "json"))).stdout)).toMatchObject({
      value: "book-bound",
      winner: { name: "bound", at: { line: 3 } },
      losers: [{ kind: "TaskBook", at: { line: 1 } }],
      unused: [{ name: "other", reason: 'no ClusterVariablesBinding shows it to "default"' }],
    });
  });
});

test("a role's file is checked through its TaskBook, and its variables are explained", async () => {
  const cwd = temporaryFolder({
    "site.yaml": `${HEAD}  locals: {port: 2}\n  steps: [{role: web}]`,
    "roles/web/defaults/main.yml": "port: 1",
    "roles/web/vars/main.yml": 'port: "{{ port + 1 }}"',
  });
  const [checked, explained] = await Promise.all([
    tend(["check", "roles/web/defaults/main.yml"], { cwd }),
    tend(["explain", "port", "--local", "-f", ".", "--state-dir", "state"], { cwd }),
  ]);
  expect(checked.stdout).toBe("checked 1 object: no problems\n");
  expect(explained.stdout).toMatch(
    /is 3\n[^]*wins +role web .*vars\/\n.*in its locals\n.*defaults\/\n/,
  );
});
