// What people write in Ansible roles every day, through the engine.
import { describe, expect, test } from "vitest";
import { formatLocation, type ProblemData } from "../../apis/problem.ts";
import { checkTaskBook } from "../../engine/check.ts";
import { MODULES } from "../../modules/index.ts";
import { taskBookOf, type Files } from "./support/job.ts";
import { logsOf, statuses, workbench } from "./support/workbench.ts";

async function logs(spec: string) {
  const report = await workbench().apply(spec);
  expect(report.steps.flatMap((step) => step.problem ?? [])).toEqual([]);
  return logsOf(report);
}

async function failure(spec: string) {
  const report = await workbench().apply(spec);
  return report.steps.find((step) => step.problem)?.problem;
}

describe("a check", () => {
  const USES_MAIN = "steps: [{file: {path: /a, template: main.j2}}]";
  const line = ({ at, message }: ProblemData) =>
    `${at && formatLocation(at).replace("book/templates/", "")} ${/"(.*?)"/.exec(message)?.[1]}`;

  function check(files: Files, spec = USES_MAIN) {
    const { problems, warnings } = checkTaskBook(taskBookOf(spec, files), MODULES);
    return { problems: problems.map(line), warnings: warnings.map(line) };
  }
  const checkMain = (text: string) =>
    check({ "templates/main.j2": text, "templates/here": "", "files/key": "{{" });

  test.each([
    "{% include 'nope' %}",
    "{% import 'nope' as m %}",
    "{% from 'nope' import m %}",
    "{% extends 'nope' %}",
    "{% include ['gone', 'nope'] %}",
    "{{ lookup('file', 'key', 'nope') }}",
    "{{ x | default(q('ansible.builtin.template', 'nope')) }}",
    "{% if lookup('file', 'nope', errors='strict') %}{% endif %}",
    `{{ lookup('vars', "{{ lookup('file', 'nope') }}") }}`,
  ])("finds the missing file in %s", (text) => {
    expect(checkMain(text)).toEqual({ problems: [expect.stringMatching(/ nope$/)], warnings: [] });
  });

  test.each([
    "{% if x %}{% include 'nope' %}{% endif %}",
    "{% for x in l %}{% include 'nope' %}{% endfor %}",
    "{% macro m() %}{% include 'nope' %}{% endmacro %}",
    "{{ lookup('file', 'nope') if x else '' }}",
    "{{ x or lookup('file', 'nope') }}",
  ])("only warns of it in %s", (text) => {
    expect(checkMain(text)).toEqual({ problems: [], warnings: [expect.stringMatching(/ nope$/)] });
  });

  test.each([
    "{% include 'nope' ignore missing %}",
    "{% include ['nope', 'here'] %}",
    "{% include ['nope', name] %}",
    "{% include 'nope' ~ name %}",
    "{% if x %}{% include 'main.j2' %}{% endif %}",
    "{{ lookup('file', 'nope', errors='ignore') }}",
    "{{ lookup('file', 'key') }} {{ lookup('file', '{{ name }}.pub') }}",
    "{% macro lookup(a, b) %}{% endmacro %}{{ lookup('file', 'nope') }}",
  ])("has nothing to say of %s", (text) => {
    expect(checkMain(text)).toEqual({ problems: [], warnings: [] });
  });

  test("finds every fault of every file that is reached, in one pass", () => {
    const files = {
      "templates/main.j2":
        "{{ a | uper | lowr }}\n{{ a is defind }}\n{% include 'one' %}\n{% if a %}{% include 'two' %}{% endif %}",
      "templates/one": "{{ lookup('template', 'three') }}\n{% include 'nope' %}",
      "templates/two": "{% filter trm %}{% endfilter %}\n{% include 'gone' %}",
      "templates/three": "{% if a %}",
      "templates/unused": "{% if a %}",
    };
    expect(check(files)).toEqual({
      problems: [
        "main.j2:1:8 uper",
        "main.j2:1:15 lowr",
        "main.j2:2:9 defind",
        "one:2:4 nope",
        "three:1:4 if",
        "two:1:11 trm",
      ],
      warnings: ["two:2:4 gone"],
    });
  });

  test("follows parameters and conditions, and warns of a variable, which may go unread", () => {
    const steps = `
- file: {path: /a, content: "{{ lookup('file', 'a') }}"}
- shell: "echo {{ lookup('file', 'b') }}"
  when: lookup('file', 'c') == ''
  vars: {v: "{{ lookup('file', 'd') }}"}`;
    const { problems, warnings } = check({ "steps/s.yaml": steps }, "steps: [{include: s.yaml}]");
    expect(problems.map((it) => it.at(-1))).toEqual(["a", "b", "c"]);
    expect(warnings.map((it) => it.at(-1))).toEqual(["d"]);
  });
});

describe("what a map has by name only", () => {
  test.each([
    ["nodes.values() | list", "item"],
    ["nodes | dict2items", "item.value"],
    ["groups.web | map('extract', nodes) | list", "item"],
    ["[node | combine({'a': 1})]", "item"],
    ["[{'a': 1} | combine(node)]", "item"],
    ["[node.copy()]", "item"],
  ])("is still there in a loop over %s", async (items, node) => {
    const spec = `
steps:
  - log: "{{ ${node}.facts.system | default('LOST') }}"
    loop: "{{ ${items} }}"
    when: ${node}.name == 'n1'`;
    expect(await logs(spec)).toEqual(["Linux"]);
  });

  test("outlasts variables, set and a change, but is not listed", async () => {
    const spec = `
vars: {me: "{{ node }}", again: "{{ [me] }}"}
steps:
  - set: {kept: "{{ again[0] }}"}
  - log: "{{ kept.facts is defined }} {{ 'facts' in kept }} {{ 'facts' in kept | list }}"
  - log: "{{ kept.pop('name') }} {{ kept.name is defined }} {{ kept.get('facts').system }}"`;
    expect(await logs(spec)).toEqual(["True True False", "n1 False Linux"]);
  });
});

describe("a template that prints only a list, a map or a boolean", () => {
  test("yields that value", async () => {
    const spec = `
vars:
  ports: >
    {{ [80, 443] }}
  flag: >
    {{ 1 == 2 }}
  chosen: "{% if flag %}{{ ports }}{% else %}{{ {'a': 1} }}{% endif %}"
  built: |
    {% set all = [] %}
    {% for port in ports %}{{ all.append(port + 1) }}{% endfor %}
    {{ all }}
steps:
  - log: "{{ [ports, flag, chosen, built] | to_json }}"
  - log: "{{ item }}"
    loop: >
      {{ ports }}`;
    expect(await logs(spec)).toEqual(['[[80, 443], false, {"a": 1}, [81, 444]]', "80", "443"]);
  });

  test("leaves text that looks like one alone", async () => {
    const spec = `
vars:
  json: '{"a": [true]}'
  once: "{% if true %}{{ json }}{% endif %}"
  twice: >
    {{ once }}
steps: [{log: "{{ twice }}"}]`;
    expect(await logs(spec)).toEqual(['{"a": [true]}\n']);
  });

  test("is rendered for a parameter that takes text, however deep", async () => {
    const bench = workbench();
    await bench.apply(`
steps:
  - file:
      path: "{{ root }}/list"
      content: |
        {{ [80, 443] }}
  - file: {path: "{{ root }}/flag", content: "{{ true }}\\n"}
  - command:
      argv: [sh, -c, 'printf %s "$1$A" > "$0"', "{{ root }}/words", "{{ [1] }}\\n"]
      env: {A: "{% if true %}{{ [2] }}{% endif %}"}`);
    expect(["list", "flag", "words"].map(bench.read)).toEqual([
      "[80, 443]\n",
      "True\n",
      "[1]\n[2]",
    ]);
  });

  test("may be omit", async () => {
    const report = await workbench().apply(`
steps:
  - file: {path: "{{ root }}/a", content: a, mode: "{% if false %}0600{% else %}{{ omit }}{% endif %}"}`);
    expect(statuses(report)).toBe("changed");
  });
});

describe("in a condition", () => {
  const step = (when: string) =>
    `vars: {f: no, g: "OFF", n: 2, name: x}\nsteps: [{log: ran, when: "${when}"}]`;

  test.each([
    "f and n > 1",
    "not f",
    "g or n > 1",
    "not (n and 'False')",
    "{{ not f }}",
    "n and f",
  ])("text that says no cannot pass for true: %s", async (when) => {
    expect(await failure(step(when))).toMatchObject({
      code: "Template",
      message: expect.stringMatching(/yields text.*, not true or false$/),
      remedy: expect.stringContaining("| bool"),
    });
  });

  test.each(["name and n > 1", "not ''", "not f | bool", "('' or 'no') == f"])(
    "other text keeps its meaning: %s",
    async (when) => expect(await logs(step(when))).toEqual(["ran"]),
  );

  test("only", async () => {
    expect(await logs(`vars: {f: no}\nsteps: [{log: "{{ not f }}"}]`)).toEqual(["False"]);
  });
});

test.each([
  "users | subelements('keys', skip_missing=True)",
  "users | subelements(['keys'], skip_missing=True)",
  "query('subelements', users, 'keys', {'skip_missing': true})",
])("an entry that is missing is not taken for a method: %s", async (items) => {
  const spec = `
vars: {users: [{name: a}, {name: b, keys: [k]}]}
steps: [{log: "{{ item.0.name }} {{ item.1 }}", loop: "{{ ${items} }}"}]`;
  expect(await logs(spec)).toEqual(["b k"]);
});

test("a value that doubles in a loop is refused", async () => {
  const spec = `vars: {z: 1}\nsteps: [{set: {z: "{{ [z, z] }}"}, loop: "{{ range(60) }}"}]`;
  expect(await failure(spec)).toMatchObject({ code: "LimitExceeded" });
});

describe("an undefined name", () => {
  test.each([
    ["ansible_os_family", "that is facts.os_family."],
    ["ansible_facts.os_family", "that is facts."],
    ["facts.ansible_hostname", "that is facts.hostname."],
    ["nodes.n1.facts.ansible_hostname", "that is nodes.n1.facts.hostname."],
    ["inventory_hostname", "that is node.name."],
    ["hostvars['n1']", "that is nodes,"],
    ["group_names", "that is node.groups."],
    ["groups['all']", "that is nodes | list."],
    ["ansible_managed", "define the variable"],
    ["ansible_user", '"tend explain ansible_user --node NODE"'],
    ["port", '"tend explain port --node NODE"'],
  ])("%s has a remedy", async (name, remedy) => {
    expect((await failure(`steps: [{log: "{{ ${name} }}"}]`))?.remedy).toContain(remedy);
  });

  test("in the result of a skipped step says so", async () => {
    const spec = `steps: [{command: id, when: false, register: r}, {log: "{{ r.stdout }}"}]`;
    expect((await failure(spec))?.message).toBe(
      '"r" has no attribute "stdout", because its step was skipped',
    );
  });
});
