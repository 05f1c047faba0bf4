import { expect, test } from "vitest";
import { digestOf } from "../../apis/digest.ts";
import { checkObjects, checkTaskBook, checkVariable } from "../../engine/check.ts";
import { compileTaskBook } from "../../engine/compile/taskbook.ts";
import { submittedTaskBook } from "../../engine/from-objects.ts";
import { ModuleSet } from "../../engine/module/module-set.ts";
import { MODULES } from "../../modules/index.ts";
import { taskBookOf, yamlMap } from "./support/job.ts";

const FILES = { "templates/web.j2": "fine", "templates/bad.j2": "a\n{{ 1 + }}" };

function check(spec: string) {
  return checkTaskBook(taskBookOf(spec, FILES), MODULES).problems.map(
    ({ at, message, remedy }) => `${at?.file}:${at?.line}:${at?.column} ${message}. ${remedy}`,
  );
}

test.each([
  ["fiel: {path: /a}", ':2:3 there is no module "fiel". Did you mean "file"?'],
  [
    "file: {path: /a, content: a, onwer: b}",
    ':2:32 file has no field "onwer". Did you mean "owner"?',
  ],
  ["file: {pth: /a, content: a}", 'Did you mean "path"?'],
  ["{command: a, wehn: b}", ':2:16 a step has no field "wehn". Did you mean "when"?'],
  ["{command: a, creates: /b}", 'Move it inside "command"'],
  ["{name: a}", "this step has no module"],
  ["{command: a, shell: b}", ":2:16 this step has two modules"],
  ["uptime", "a step is a map"],
  ["file: /a", "expected a map"],
  ["command:", 'needs a value for "run" or "argv"'],
  ["file: {path: a, content: a}", ':2:16 file path: "a" is not an absolute path'],
  ['file: {path: "{{ p }}", content: a, mode: 999}', '"999" is not a mode'],
  ['file: {path: "{{ p }}"}', 'needs a value for "content" or "template" or "source" or "from"'],
  ["file: {path: /a, content: a, template: web.j2}", "cannot take both"],
  ["file: {path: /a, template: wep.j2}", ':2:30 there is no file "wep.j2"'],
  ["file: {path: /a, template: bad.j2}", "book/templates/bad.j2:2:"],
  ["file: {path: /a, source: ../x}", "outside the TaskBook's folder"],
  ["file: {path: /a, content: a, validate: nginx -t}", "Put %s"],
  ['line: {path: /a, line: a, match: "("}', "site.yaml:2:36 line match"],
  ['command: "echo {{ a"', "site.yaml:2:12"],
  [`command: "echo 'a"`, "close every quote"],
  ['{command: a, when: "a =="}', "site.yaml:2:22"],
  ["{command: a, loop: users}", "expected a list"],
  ["{command: a, as: user}", 'has no "loop"'],
  ["{command: a, register: facts}", "no variable can have it"],
  ["{command: a, timeout: soon}", "is not a duration"],
  ["{command: a, notify: restart}", ':2:24 there is no handler named "restart"'],
  ["{command: a, serial: 0}", "serial"],
  ["{command: a, once: always}", '"always" is not one of the choices'],
  ["{command: a, once: '{{ x }}'}", "all nodes must agree"],
  ["steps: [{command: a, once: cluster}, {command: a, once: cluster}]", "mix up their results"],
  ["barrier: true", "this step has no module"],
  ["{serial: 1, steps: [{command: a, barrier: true}]}", "could never be passed"],
  ['file: {path: ["{{ a }}"], content: a}', "expected an absolute path, found a list"],
  ['file: {path: /a, content: {a: "{{ a }}"}}', "expected text, found a map"],
  ["{steps: [], validate: {run: a}}", "found a map"],
  ['{steps: [], validate: "a && b"}', 'no shell reads this command, so "&&"'],
  ['file: {path: /a, content: a, validate: "cat %s | b"}', "no shell reads this command"],
  ['shell: "cat <<END\\n{{ a }}\\nEND"', "here-document"],
  [`log: "{{ lookup('file', 'gone') }}"`, "gone"],
  ["{steps: [], changedWhen: a}", "Move it to the step that it is about"],
  ["{steps: [], rescue: {log: a}}", "rescue: expected a list"],
  ["steps:", "expected a list"],
  ["{steps: [flushHandlers: true], validate: a}", ":2:12 handlers cannot be flushed"],
  ["{command: a, rescue: []}", 'only a group has "rescue"'],
  ["{command: a, listen: a}", 'only a handler has "listen"'],
  ['{command: a, tags: "{{ a }}"}', "a tag cannot be a template"],
  ["{command: a, retry: 3}", "retry: expected a map"],
  ["{command: a, retry: {atempts: 3}}", 'Did you mean "attempts"?'],
  ["{command: a, retry: {attempts: 0}}", "Use at least 1"],
  ["{command: a, retries: 3}", 'In tend that is "retry'],
  ["set: [a]", "set: expected a map"],
  ["set: {facts: 1}", "no variable can have it"],
  ["set: {a-b: 1}", "is not a variable name"],
  ["assert: {message: a}", 'needs a value for "that"'],
  ["assert: a == 1", "expected a map"],
  ["fail:", 'needs a value for "fail"'],
  ["flushHandlers: maybe", "expected a boolean"],
  ["loadVars: base.yaml", "or in vars/"],
  ["include:", 'needs a value for "include"'],
  ["include: {repository: a, path: b}", "only a cluster can include"],
  ["include: base.yaml", 'there is no file "base.yaml"'],
])("%s", (step, expected) => {
  expect(check(`steps:\n- ${step}`)).toEqual([expect.stringContaining(expected)]);
});

test("templated parameters wait until they are rendered", () => {
  const spec = `steps:
    - file: {path: "{{ p }}", mode: "{{ m }}", state: "{{ s }}"}
      timeout: "{{ t }}"
      notify: "{{ h }}"`;
  expect(check(spec)).toEqual([]);
});

test("one pass finds the problems of variables, steps and handlers", () => {
  const problems = check(`vars: {a: ["{{"]}
steps: [{comand: a}]
handlers:
  - {command: a}
  - {name: x, command: a}
  - {name: x, command: a}
  - {name: y, command: a, notify: x}`);
  expect(problems.map((problem) => problem.split(":")[1])).toEqual(["1", "2", "4", "6", "7"]);
});

test("a Variable's templates are checked, but not its marked text", () => {
  const problems = checkVariable(
    yamlMap('values: {a: !unsafe "{{",\n b: {c: "{{ 1 + }}"}}'),
    MODULES,
  ).problems;
  expect(problems).toMatchObject([{ at: { line: 2 } }]);
});

test("a TaskBook is compiled once, unless its contents or the modules are others", () => {
  const object = {
    kind: "TaskBook",
    metadata: { name: "site", labels: {}, annotations: {} },
    spec: yamlMap("steps: [file: {path: /a, template: a.j2}]").value,
    files: { "a.j2": digestOf("fine") },
  };
  const contents = new Map([[digestOf("fine"), Buffer.from("fine")]]);
  const compile = () => compileTaskBook(submittedTaskBook(object, contents), MODULES);

  expect(checkObjects([object], new Map(), MODULES).problems).toMatchObject([
    { code: "MissingFile" },
  ]);
  expect(checkObjects([object], contents, MODULES).problems).toEqual([]);
  expect(compile()).toBe(compile());
  expect(checkObjects([object], contents, new ModuleSet([])).problems).toMatchObject([
    { code: "UnknownField" },
  ]);
});

test.each([
  ["command: echo a > /b", 1],
  ["command: {run: a, unless: b || c}", 1],
  [`command: sh -c 'a | b' "<" \\> {{ a | lower }}`, 0],
  ["shell: a | b", 0],
  [`command: "a {{ {'a': {'b': 1}} | to_json }}"`, 0],
  ["file: {path: /a, source: twice}", 1],
  ["file: {path: /a, source: files/twice}", 0],
])("%s gets %i warnings", (step, count) => {
  const taskBook = taskBookOf(`steps:\n- ${step}`, { twice: "", "files/twice": "" });
  const { problems, warnings } = checkTaskBook(taskBook, MODULES);
  expect([problems, warnings.length]).toEqual([[], count]);
});
