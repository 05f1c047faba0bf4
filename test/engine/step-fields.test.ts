import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { checkTaskBook } from "../../engine/check.ts";
import { MODULES } from "../../modules/index.ts";
import { layerOf, taskBookOf } from "./support/job.ts";
import { logsOf, statuses, workbench } from "./support/workbench.ts";

const apply: ReturnType<typeof workbench>["apply"] = (spec, extras) =>
  workbench().apply(spec, extras);

test("locals are worked out by their reader, and inner ones win until a set", async () => {
  const spec = `steps:
  - locals: {word: outer, line: "{{ word }} {{ item }}"}
    steps:
    - {log: "{{ line }}", loop: [1], locals: {word: "{{ word }}+inner"}}
    - set: {word: set}
    - {log: "{{ line }}", loop: [2], locals: {word: inner}}`;
  expect(logsOf(await apply(spec))).toEqual(["outer+inner 1", "set 2"]);
});

test("the name that a set gives may be a template, which must yield one that is free", async () => {
  const spec = (name: string) => `steps:
  - {set: {"{{ item }}_port": 80, "{{ item }}": 1}, loop: [${name}]}
  - log: "{{ web_port }}"`;
  expect(logsOf(await apply(spec("web")))).toEqual(["80"]);
  expect((await apply(spec("a-b"))).problem?.message).toContain("a variable name");
  expect((await apply(spec("facts"))).problem?.message).toContain("no variable can have it");
});

test("a local builds on itself in a file that includes itself", async () => {
  const files = {
    "steps/deeper.yml": `
      - log: "{{ depth }}"
      - {include: deeper.yml, when: depth < 3, locals: {depth: "{{ depth + 1 }}"}}`,
  };
  const report = await apply("{vars: {depth: 0}, steps: [{include: deeper.yml}]}", { files });
  expect(logsOf(report)).toEqual(["0", "1", "2"]);
});

describe("whenEach", () => {
  test("is tested by each step before its own condition, so skipped ones register", async () => {
    const spec = `
      vars: {go: true}
      steps:
      - steps:
        - set: {go: false}
        - include: part.yml
        whenEach: go
      - log: "{{ made is skipped }}"`;
    const files = {
      "steps/part.yml": `
        - {command: "true", register: made}
        - {log: a, when: made.rc == 0}
        - {log: "{{ item }}", loop: "{{ made.stdout_lines }}"}
        - include: "{{ made.stdout }}.yml"`,
    };
    const whole = await apply(spec, { files });
    expect(statuses(whole)).toBe(`unchanged ${"skipped ".repeat(4)}unchanged`);
    expect(logsOf(whole)).toEqual(["True"]);
  });

  test("sees the item of a loop inside, and ends a file that includes itself", async () => {
    const files = {
      "steps/again.yml": `
        - whenEach: count < 2
          steps: [{set: {count: "{{ count + 1 }}"}}, {log: "{{ count }}"}, {include: again.yml}]`,
    };
    const spec = `
      vars: {count: 0}
      steps:
      - {steps: [{log: "{{ item }}", loop: [a, b]}], whenEach: item != "a"}
      - include: again.yml`;
    expect(logsOf(await apply(spec, { files }))).toEqual(["b", "1"]);
  });
});

test("ignoreEach lets the steps inside go on, but excuses no validation", async () => {
  const bench = workbench();
  const spec = `steps:
  - {include: part.yml, ignoreEach: true}
  - ignoreEach: true
    steps:
    - {steps: [{file: {path: "{{ root }}/a", content: a}}], validate: "false"}
    - log: not reached`;
  const files = { "steps/part.yml": "[{fail: a}, {log: next}]" };
  const report = await bench.apply(spec, { files });
  expect([report.status, statuses(report)]).toEqual(["failed", "failed unchanged changed failed"]);
  expect(existsSync(bench.path("a"))).toBe(false);
});

describe("derive", () => {
  test("comes before the verdicts, for each item, and not for a skipped step", async () => {
    const spec = `steps:
    - command: "echo {{ item }}"
      loop: [1, 2, 3]
      when: item < 3
      derive: {number: "{{ result.stdout | int }}", stdout: "<{{ result.stdout }}>"}
      changedWhen: result.number == 2
      retry: {until: result.number > 0}
      register: all
    - log: "{{ all.results | map(attribute='stdout', default='-') | join }}"`;
    const report = await apply(spec);
    expect(statuses(report)).toBe("unchanged changed skipped unchanged");
    expect(logsOf(report)).toEqual(["<1><2>-"]);
  });

  test("of a group sees what its steps have registered", async () => {
    const spec = `steps:
    - steps: [{command: echo a, register: inner}]
      derive: {stdout: "{{ inner.stdout }}"}
      retry: {until: result.stdout == "a", attempts: 1}
      register: outer
    - log: "{{ outer.stdout }} {{ outer.changed }}"`;
    expect(logsOf(await apply(spec))).toEqual(["a True"]);
    expect(statuses(await workbench().plan(spec))).toBe("changed unknown");
  });

  test("leaves a failure its own words, and a plan its doubt", async () => {
    const step = (run: string) =>
      `{command: "${run}", derive: {a: "{{ result.none }}"}, register: r}`;
    const { problem } = await apply(`steps: [${step("false")}]`);
    expect(problem?.code).toBe("StepFailed");
    expect((await apply(`steps: [${step("true")}]`)).problem?.code).toBe("Undefined");
    const plan = await workbench().plan(`steps: [${step("true")}, {log: "{{ r.a }}"}]`);
    expect(statuses(plan)).toBe("changed unknown");
  });
});

describe("loops", () => {
  test("name their position and progress, and show a label", async () => {
    const report = await apply(`steps:
    - name: greet
      log: "{{ i }} {{ loop.index }}/{{ loop.length }} {{ loop.last }} {{ loop.previtem.n | default('-') }}"
      loop: [{n: a, key: long}, {n: b, key: long}]
      indexAs: i
      loopAs: loop
      label: "{{ item.n }}"`);
    expect(report.steps).toMatchObject([
      { name: "greet (a)", log: "0 1/2 False -" },
      { name: "greet (b)", log: "1 2/2 True a" },
    ]);
  });

  test("keep going after a failed item, and then fail", async () => {
    const report = await apply(`steps:
    - {assert: {that: item != 1}, loop: [1, 2], keepGoing: true}
    - log: not reached`);
    expect([report.status, statuses(report)]).toEqual(["failed", "failed unchanged"]);
  });
});

test("loadVars reads a folder, under one name or as locals", async () => {
  const files = {
    "vars/all/1.yml": "{a: 1, b: 1}",
    "vars/all/deeper/2.yaml": 'b: "{{ 1 + 1 }}"',
    "vars/all/README": "no variables",
    "vars/weak.yml": "{c: file, d: file, e: file}",
  };
  const spec = `steps:
  - set: {c: set}
  - loadVars: {path: all, as: both}
  - loadVars: {path: weak.yml, locals: true}
  - log: "{{ both }} {{ a is defined }} {{ c }} {{ d }} {{ e }}"`;
  const inputs = {
    variables: [layerOf("v", "values: {e: v}")],
    overrides: new Map([["d", "flag"]]),
  };
  expect(logsOf(await apply(spec, { files, inputs }))).toEqual([
    "{'a': 1, 'b': 2} False set flag file",
  ]);
});

describe("stop", () => {
  const spec = (stops: string) => `
    prune: steps
    steps:
    - {log: first, changedWhen: ${stops}, notify: tell}
    - steps: [{stop: ${stops}, loop: [1, 2]}, {log: inner}]
      always: [{log: always}]
    - file: {path: "{{ root }}/a", content: a}
    handlers: [{name: tell, log: told}]`;

  test("ends the run well, prunes nothing, and leaves handlers owed", async () => {
    const bench = workbench();
    await bench.apply(spec("false"));
    const report = await bench.apply(spec("true"));
    expect([report.status, statuses(report)]).toEqual(["succeeded", "changed unchanged"]);
    expect(bench.read("a")).toBe("a");
    expect(logsOf(await bench.apply(spec("false")))).toEqual(["first", "inner", "always", "told"]);
  });

  test("that a plan cannot decide puts all later steps in doubt", async () => {
    const report = await workbench().plan(`steps:
    - {command: "true", register: made}
    - {stop: true, when: made.stdout == ""}
    - log: later`);
    expect(statuses(report)).toBe("changed unknown unknown");
  });
});

test("a dry run flushes no handlers, and only plans those of its roles", async () => {
  const bench = workbench();
  const files = {
    "roles/web/steps/main.yml":
      "[{log: a, changedWhen: true, notify: [own, tell]}, {flushHandlers: true}]",
    "roles/web/handlers/main.yml": '- {name: own, command: "touch {{ root }}/ran"}',
  };
  const spec =
    "{steps: [{role: web, dryRun: true}, {log: b}], handlers: [{name: tell, log: told}]}";
  expect(logsOf(await bench.apply(spec, { files }))).toEqual(["a", "b", "told"]);
  expect(existsSync(bench.path("ran"))).toBe(false);
});

test("dryRun shows changes, makes and owns none, and skips commands", async () => {
  const bench = workbench();
  const report = await bench.apply(`steps:
  - dryRun: true
    steps:
    - directory: {path: "{{ root }}/d"}
    - {file: {path: "{{ root }}/d/f", content: a}, register: file}
    - {command: "touch {{ root }}/ran", register: ran}
    - {file: {path: "{{ root }}/real", content: a}, dryRun: false}
  - {stat: {path: "{{ root }}/d"}, register: after}
  - log: "{{ file.changed }} {{ ran.skipped }} {{ after.exists }} {{ run.is_plan }}"`);
  expect(logsOf(report)).toEqual(["True True False False"]);
  expect(report.steps[1]).toMatchObject({ note: "dry run", diff: expect.stringContaining("+a") });
  expect(["d", "ran", "real"].filter((it) => existsSync(bench.path(it)))).toEqual(["real"]);
  expect(await bench.drift()).toEqual([]);

  await bench.plan('steps: [{file: {path: "{{ root }}/planned", content: a}, dryRun: false}]');
  expect(existsSync(bench.path("planned"))).toBe(false);
});

test.each([
  [["own"], [], ["tagged ['own']"]],
  [["inner"], [], []],
  [[], ["own"], []],
  [[], [], ["plain", "inner", "tagged []"]],
])(
  "ownTags select only the include, with --tags %j --skip-tags %j",
  async (tags, skipTags, logs) => {
    const files = {
      "steps/a.yml":
        '[{log: plain}, {log: inner, tags: inner}, {log: "tagged {{ run.tags }}", tags: own}]',
    };
    const spec = "steps: [{include: a.yml, ownTags: own}]";
    expect(logsOf(await apply(spec, { files, tags, skipTags }))).toEqual(logs);
  },
);

test.each([
  ["{log: a, whenEach: b}", '"whenEach" is for a group, an include or a role'],
  ["{steps: [], ownTags: b}", '"ownTags" is for an include or a role'],
  ["{log: a, keepGoing: true}", expect.stringContaining('this step has no "loop"')],
  ["{log: a, loop: [], indexAs: node}", expect.stringContaining("a name that tend gives")],
  ["{steps: [{stop: true}], validate: a}", expect.stringContaining("cannot stop before")],
  ["{loadVars: {path: a.yml, as: run}}", expect.stringContaining("a name that tend gives")],
  ["{loadVars: ''}", expect.stringContaining("there is no file")],
  ["{loadVars: {as: a}}", expect.stringContaining('"path"')],
])("check refuses %s", (step, message) => {
  const { problems } = checkTaskBook(taskBookOf(`steps: [${step}]`, { "vars/a.yml": "" }), MODULES);
  expect(problems.map((it) => it.message)).toEqual([message]);
});
