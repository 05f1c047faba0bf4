import { describe, expect, test } from "vitest";
import { logsOf, statuses, workbench } from "./support/workbench.ts";

describe("set", () => {
  test("keeps values and their types, worked out once and all at once", async () => {
    const report = await workbench().apply(`
vars: {a: 1, b: 2, all: []}
steps:
  - set: {a: "{{ b }}", b: "{{ a }}", version: 1.10}
  - {set: {all: "{{ all + [item * a] }}"}, loop: [1, 2, 3]}
  - set: {a: 0}
  - log: "{{ [a, b, all, version] }}"`);
    expect(logsOf(report)).toEqual(["[0, 1, [2, 4, 6], 1.10]"]);
    expect(report.changed).toBe(0);
  });

  test("beats --var and the vars of its group, but not a later step's own", async () => {
    const report = await workbench().apply(
      `
steps:
  - vars: {a: group}
    steps: [{log: "{{ a }}"}, {set: {a: set}}, {log: "{{ a }}"}, {log: "{{ a }}", vars: {a: own}}]
  - log: "{{ a }}"`,
      { inputs: { overrides: new Map([["a", "flag"]]) } },
    );
    expect(logsOf(report)).toEqual(["group", "set", "own", "set"]);
  });

  test("in a plan spoils only the names that it cannot know", async () => {
    const report = await workbench().plan(`
steps:
  - {command: echo a, register: out}
  - set: {unknown: "{{ out.stdout }}", known: 1}
  - log: "{{ known }}"
  - log: "{{ unknown | default('hidden') }}"`);
    expect(statuses(report)).toBe("changed unknown unchanged unknown");
  });
});

test("a step's variable may be built on the one that it hides", async () => {
  const report = await workbench().apply(`
vars: {port: 80}
steps:
  - {log: "{{ port }} {{ user }}", vars: {port: "{{ port + 1 }}", user: "{{ user | default('web') }}"}}
  - {log: "{{ user }}", vars: {user: "{{ user }}"}}`);
  expect(logsOf(report)).toEqual(["81 web"]);
  expect(report.problem?.message).toBe('"user" is defined by itself: user -> user');
});

test("loadVars reads lazy variables from a file, as it was saved", async () => {
  const files = {
    "vars/Debian.yaml": Buffer.from(
      '\ufeffname: apache2\r\nconf: "/etc/{{ name }}/{{ item }}"\r\nc: NO',
      "utf16le",
    ),
    "vars/empty.json": "",
  };
  const { report, reads } = await workbench().run(
    `
vars: {family: Debian, name: httpd}
steps:
  - loadVars: "{{ family }}.yaml"
  - loadVars: empty.json
  - {log: "{{ conf }} {{ c }}", loop: [a]}`,
    { files },
  );
  expect(logsOf(report)).toEqual(["/etc/apache2/a NO"]);
  expect(reads).toContain("file:vars/Debian.yaml");
});

test.each([
  ["assert: {that: [a == 1, a > 0]}", undefined],
  ["assert: {that: [a == 1, a > 1]}", "`a > 1` does not hold"],
  ['assert: {that: a > 1, message: "a is {{ a }}"}', "a is 1 (`a > 1` does not hold)"],
  ['assert: {that: a == 1, message: "{{ nothing }}"}', undefined],
  ["assert: {that: a | string}", "the condition `a | string` yields text, not true or false"],
  ['fail: "a is {{ a }}"', "a is 1"],
  ["{fail: never, when: a > 1}", undefined],
])("%s", async (step, message) => {
  const { problem } = await workbench().apply(`vars: {a: 1}\nsteps:\n  - ${step}`);
  expect(problem?.message).toBe(message);
  expect(problem?.at?.line).toBe(message && 3);
});

test("log keeps lines and structures, within a bound", async () => {
  const report = await workbench().apply(`
steps: [{log: "a\\nb"}, {log: {a: [1, "{{ 1 + 1 }}"]}}, {log: "{{ 'x' * 70000 }}"}]`);
  const [text, map, long] = logsOf(report);
  expect([text, map]).toEqual(["a\nb", "{'a': [1, 2]}"]);
  expect(long).toBe(`${"x".repeat(65536)}(cut: 4464 more characters)`);
});

test("a loop past the limit is refused before its first item", async () => {
  const report = await workbench().apply('steps: [{log: a, loop: "{{ range(1000001) }}"}]');
  expect([report.problem?.code, statuses(report)]).toEqual(["LimitExceeded", "failed"]);
});

describe("retry", () => {
  const COUNT = 'shell: "echo >> {{ root }}/count; wc -l < {{ root }}/count';

  test("repeats until the step succeeds", async () => {
    const report = await workbench().apply(`
steps:
  - {${COUNT} | grep 3", retry: {attempts: 5, every: 1ms}, register: out}
  - log: "{{ out.attempts }} {{ out.stdout }}"`);
    expect(report.steps).toMatchObject([{ status: "changed", note: "attempt 3" }, { log: "3 3" }]);
  });

  test.each(["result", "out"])("repeats until an expression over %s holds", async (name) => {
    const { apply, read } = workbench();
    const retry = `{until: ${name}.stdout | int == 4, attempts: "{{ 2 * 5 }}", every: 1ms}`;
    const report = await apply(`steps: [{${COUNT}", register: out, retry: ${retry}}]`);
    expect([report.status, read("count").length]).toEqual(["succeeded", 4]);
  });

  test("fails at the last attempt, and still owes the handlers of what it changed", async () => {
    const { apply, read } = workbench();
    const handlers = "handlers: [{name: a, log: a}]";
    const { problem } = await apply(
      `steps: [{${COUNT}", notify: a, retry: {until: "false", every: 1ms}}]\n${handlers}`,
    );
    expect(problem?.message).toBe('no success in 3 attempts: "until" does not hold: false');
    expect(read("count").length).toBe(3);
    expect(logsOf(await apply(`steps: []\n${handlers}`))).toEqual(["a"]);
  });

  test("keeps to the step's time limit, and to a cancellation", async () => {
    const { apply } = workbench();
    const step = (more: string) =>
      `steps: [{command: "false", retry: {attempts: 99, every: 1h}${more}}]`;
    expect((await apply(step(", timeout: 1m"))).problem?.message).toContain(
      "in 1 attempt within its time limit",
    );

    const stop = new AbortController();
    const onProcess = (_: number, isRunning: boolean) =>
      isRunning || setImmediate(() => stop.abort());
    expect((await apply(step(", timeout: 2h"), { signal: stop.signal, onProcess })).status).toBe(
      "failed",
    );
  });

  test("does not repeat a mistake in the TaskBook", async () => {
    const { problem } = await workbench().apply(
      'steps: [{command: "{{ nothing }}", retry: {every: 1h}, timeout: 9h}]',
    );
    expect(problem?.code).toBe("Undefined");
  });

  test("repeats a whole group, before its rescue", async () => {
    const spec = (attempts: number) => `
steps:
  - steps: [{log: start}, {${COUNT} | grep 2"}]
    retry: {attempts: ${attempts}, every: 1ms}
    rescue: [{log: rescued}]`;
    const report = await workbench().apply(spec(3));
    expect(report).toMatchObject({ status: "succeeded", steps: [{}, { note: "retried" }, {}, {}] });
    expect(logsOf(report)).toEqual(["start", "start"]);
    expect(logsOf(await workbench().apply(spec(1)))).toEqual(["start", "rescued"]);
  });

  test("sees what a group has set, and asks for facts afresh", async () => {
    let asked = 0n;
    const fetchFacts = () => Promise.resolve(new Map([["n2", new Map([["count", ++asked]])]]));
    const report = await workbench().apply(
      `
steps:
  - vars: {done: false}
    steps: [{set: {done: "{{ nodes.n2.facts.count == 3 }}"}}]
    retry: {until: done, attempts: 5, every: 1ms}`,
      { fetchFacts },
    );
    expect([report.status, asked]).toEqual(["succeeded", 3n]);
  });

  test("judges each attempt at a group by itself, and repeats no mistake", async () => {
    const { apply } = workbench();
    const file = '{file: {path: "{{ root }}/a", content: a}}';
    const settled = await apply(
      `steps: [{steps: [${file}], retry: {until: not result.changed, every: 1ms}}]`,
    );
    expect([settled.status, statuses(settled)]).toEqual(["succeeded", "changed unchanged"]);
    const mistaken = await apply(
      'steps: [{steps: [{log: a}, {log: "{{ nothing }}"}], retry: {every: 1ms}}]',
    );
    expect(statuses(mistaken)).toBe("unchanged failed");
  });

  test("in a plan goes on through a group that does not succeed yet", async () => {
    const report = await workbench().plan(`
steps:
  - {steps: [{command: {run: "false", readOnly: true}}, {set: {a: 1}}], retry: {every: 10m}}
  - log: "{{ a }}"`);
    expect([report.status, statuses(report)]).toEqual(["succeeded", "unknown unchanged unchanged"]);
  });

  test("in a plan tries once, and never waits", async () => {
    const report = await workbench().plan(`
steps:
  - {command: {run: "false", readOnly: true}, retry: {every: 10m}}
  - {command: "true", retry: {until: result.rc == 0, every: 10m}}`);
    expect(statuses(report)).toBe("unknown changed");
  });
});

describe("tags", () => {
  const files = { "steps/a.yaml": "[{log: inner, tags: deep}, {log: other}]" };
  const spec = `
steps:
  - log: plain
  - {log: always, tags: always}
  - {log: never, tags: "never, debug"}
  - {log: config, tags: [config], changedWhen: true, notify: tell}
  - tags: web
    steps: [{log: web}, {log: slow, tags: slow}]
  - steps: [{log: part, tags: part}, {log: rest}]
    always: [{log: clean-up}]
  - {include: "{{ 'a' }}.yaml", tags: all-of-a}
handlers: [{name: tell, log: told, tags: slow}]`;

  test.each([
    [[], [], "plain always config web slow part rest clean-up inner other told"],
    [["config"], ["slow"], "always config told"],
    [["web"], [], "always web slow"],
    [["web", "debug"], ["slow", "always"], "never web"],
    [["all", "debug"], ["web"], "plain always never config part rest clean-up inner other told"],
    [["part"], [], "always part clean-up"],
    [["deep"], [], "always inner"],
    [["all-of-a"], ["deep"], "always other"],
    [[], ["web", "all-of-a", "config"], "plain always part rest clean-up"],
  ])("--tags %j --skip-tags %j", async (tags, skipTags, logs) => {
    const report = await workbench().apply(spec, { files, tags, skipTags });
    expect(logsOf(report).join(" ")).toBe(logs);
  });

  test("leave a step out before its condition or loop can fail", async () => {
    const report = await workbench().apply(
      'steps: [{steps: [{log: a}], when: nothing}, {log: a, loop: "{{ nothing }}"}, {log: b, tags: b}]',
      { tags: ["b"] },
    );
    expect(statuses(report)).toBe("skipped skipped unchanged");
  });
});
