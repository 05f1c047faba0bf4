// Faults that people have met with other tools, where a value was not what they had written.
import { expect, test } from "vitest";
import { checkTaskBook } from "../../engine/check.ts";
import { MODULES } from "../../modules/index.ts";
import { layerOf, taskBookOf } from "./support/job.ts";
import { logsOf, workbench } from "./support/workbench.ts";

test("NO, on and 1.10 come out as typed by every way in, and a boolean field takes yes and no", async () => {
  const values = "[NO, on, 1.10, 0644, 22:22, 1e3, 2001-12-14]";
  const { apply, read } = workbench();
  const report = await apply(
    `
vars: {own: ${values}}
steps:
  - loadVars: v.yaml
  - set: {assigned: ${values}}
  - {include: write.yaml, vars: {given: ${values}}}
  - {command: {run: "false", readOnly: yes}, ignoreErrors: on}
  - {command: {run: "true", readOnly: NO}}`,
    {
      inputs: { variables: [layerOf("site", `values: {layer: ${values}}`)] },
      files: {
        "vars/v.yaml": `loaded: ${values}`,
        "steps/write.yaml": '- file: {path: "{{ root }}/out", template: t}',
        "templates/t":
          "{% for list in [own, layer, loaded, assigned, given] %}{{ list | join(' ') }}\n{% endfor %}",
      },
    },
  );
  expect(read("out")).toBe("NO on 1.10 0644 22:22 1e3 2001-12-14\n".repeat(5));
  expect(report.steps.slice(-2)).toMatchObject([{ note: "ignored" }, { status: "changed" }]);
});

test("text that holds JSON is the same text after two variables", async () => {
  const json = '{"b":  1.10, "10": [true, null]}';
  const { apply, read } = workbench();
  const report = await apply(`
vars: {first: '${json}', second: "{{ first }}"}
steps:
  - set: {third: "{{ second }}"}
  - file: {path: "{{ root }}/out", content: "{{ third }}"}
  - log: "{{ third is string }}"`);
  expect([read("out"), ...logsOf(report)]).toEqual([json, "True"]);
});

test("braces that a command printed are never rendered, however they travel", async () => {
  const print = `shell: "printf '%s%s 6*7 }}' '{' '{'"`;
  const report = await workbench().apply(
    `
vars: {joined: "<{{ out.stdout }}>"}
steps:
  - {${print}, register: out}
  - set: {kept: "{{ joined }}", list: ["{{ out.stdout }}"]}
  - {log: "{{ item }}", loop: "{{ list + [kept, computed] }}"}
  - {include: a.yaml, vars: {text: "{{ kept }}"}}
  - {steps: [{fail: "{{ kept }}"}], rescue: [{log: "{{ failure.msg }}"}]}
  - {name: "{{ kept }}", log: "{{ kept }}"}`,
    {
      inputs: { variables: [layerOf("site", `computed: {computed: {${print}}}`)] },
      files: {
        "steps/a.yaml": `
params: {text: null}
steps: [{log: "{{ text }}", changedWhen: true, notify: "{{ text }}"}]
handlers: [{name: "{{ text }}", log: "{{ text }}"}]`,
      },
    },
  );
  const [bare, joined] = ["{{ 6*7 }}", "<{{ 6*7 }}>"];
  expect(logsOf(report)).toEqual([bare, joined, bare, joined, joined, joined, joined]);
  expect(JSON.stringify(report)).not.toContain("42");
});

test.each([
  "{log: a, when: flag}",
  '{log: a, when: "{{ flag }}"}',
  "{steps: [{log: a}], when: [true, flag]}",
  "{log: a, changedWhen: flag}",
  "{log: a, failedWhen: flag}",
  "{log: a, retry: {until: flag}}",
  "{assert: {that: flag}}",
])("the text false is a type error in %s", async (step) => {
  const { problem } = await workbench().apply(`vars: {flag: "false"}\nsteps: [${step}]`);
  expect(problem).toMatchObject({
    message: expect.stringContaining("yields text"),
    at: { line: 2 },
  });
});

const warningsOf = (spec: string) => checkTaskBook(taskBookOf(spec), MODULES).warnings;

test("a skipped step replaces the result of its twin, and the checker warns of that", async () => {
  const spec = `vars: {a: true}
steps:
  - {command: echo a, when: a, register: out}
  - {command: echo b, when: not a, register: out}
  - log: "{{ out is skipped }}"`;
  expect(logsOf(await workbench().apply(spec))).toEqual(["True"]);
  expect(warningsOf(spec)).toMatchObject([
    {
      at: { line: 4 },
      message: expect.stringContaining('"out" that was registered at site.yaml:3'),
    },
  ]);
});

test.each([
  [
    1,
    "{when: a, steps: [{log: a, register: out}]}, {when: not a, steps: [{log: b, register: out}]}",
  ],
  [0, "{log: a, register: out}, {log: b, register: out}"],
  [0, "{log: a, register: out}, {log: b, when: out.failed, register: out}"],
  [0, '{log: a, when: a, register: out}, {log: "{{ out }}"}, {log: b, when: b, register: out}'],
])("%i warnings for %s", (count, steps) => {
  expect(warningsOf(`steps: [${steps}]`)).toHaveLength(count);
});
