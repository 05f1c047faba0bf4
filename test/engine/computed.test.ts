import { existsSync, readdirSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkVariable } from "../../engine/check.ts";
import { MODULES } from "../../modules/index.ts";
import { layerOf, yamlMap } from "./support/job.ts";
import { logsOf, workbench } from "./support/workbench.ts";

const COUNT = 'shell: "echo >> {{ root }}/count; wc -l < {{ root }}/count"';

function withComputed(computed: string, values = "{}") {
  const bench = workbench();
  const inputs = { variables: [layerOf("site", `values: ${values}\ncomputed: ${computed}`)] };
  const run = (steps: string, isPlan = false) => bench.run(`steps: ${steps}`, { inputs, isPlan });
  const say = async (template: string, isPlan = false) => {
    const { report } = await run(`[{log: "${template}"}]`, isPlan);
    return report.problem?.message ?? logsOf(report).join();
  };
  return { ...bench, run, say };
}

test("a computed value is its output, trimmed, or its value", async () => {
  const { say } = withComputed(
    `
  plain: {command: "printf '  %s\\\\n\\\\n' {{ word }}"}
  typed: {command: "echo [1, 2]", value: "{{ result.stdout | from_json }}"}
  built: {shell: "echo {{ plain }}-{{ own }}", vars: {own: "{{ typed | sum }}"}}
  status: {command: "false", failedWhen: false, value: "{{ result.rc }}"}`,
    '{word: a, url: "/{{ built }}"}',
  );
  expect(await say("{{ [plain, typed, url, status] }}")).toBe("['a', [1, 2], '/a-3', 1]");
});

test("is worked out only when it is read, and not for the label of a skipped step", async () => {
  const { run, path } = withComputed(`{n: {${COUNT}}}`);
  const { report, observations } = await run(
    '[{name: "{{ n }}", command: "echo {{ n }}", when: false}]',
  );
  expect([report.status, observations, existsSync(path("count"))]).toEqual([
    "succeeded",
    [],
    false,
  ]);
});

test("is kept for its refresh period, privately, and then worked out again", async () => {
  const { say, stateFolder } = withComputed(`{n: {${COUNT}, refresh: 1h}, twin: {${COUNT}}}`);
  expect(await say("{{ n }} {{ n }} {{ twin }}")).toBe("1 1 2");
  expect(await say("{{ n }}")).toBe("1");
  expect(await say("{{ n }}", true)).toBe("1");

  const folder = join(stateFolder, "computed");
  const files = readdirSync(folder).map((name) => join(folder, name));
  expect(files.map((file) => statSync(file).mode & 0o777)).toEqual([0o600, 0o600]);
  for (const file of files) utimesSync(file, new Date(), new Date());
  expect(await say("{{ n }}")).toBe("3");

  for (const file of files) writeFileSync(file, "damaged");
  expect(await say("{{ n }}")).toBe("4");
});

test("a kept result must still pass its conditions", async () => {
  const { run } = workbench();
  const withLeast = (least: number) => {
    const spec = `values: {least: ${least}}\ncomputed: {a: {command: echo 5, failedWhen: result.stdout | int < least}}`;
    return run('steps: [{log: "{{ a }}"}]', { inputs: { variables: [layerOf("site", spec)] } });
  };
  await withLeast(1);
  expect((await withLeast(2)).reads).toContain("var:least");
  expect((await withLeast(9)).report.status).toBe("failed");
});

test("in a plan, one that may need the changes above is unknown", async () => {
  const { run } = withComputed('{a: {command: "cat {{ root }}/a"}}');
  const { report } = await run(
    '[{file: {path: "{{ root }}/a", content: a}}, {log: "{{ a }}"}]',
    true,
  );
  expect(report).toMatchObject({ status: "succeeded", changed: 1, unknown: 1 });
});

test("a plan computes, and keeps nothing", async () => {
  const { say, stateFolder } = withComputed("{a: {command: echo a}}");
  expect(await say("{{ a }}", true)).toBe("a");
  expect(existsSync(stateFolder)).toBe(false);
});

test.each([
  ['{shell: "echo broken >&2; exit 3"}', "the command exited with status 3\nbroken"],
  ['{command: "echo {{ nothing }}"}', '"nothing" is undefined'],
  ['{command: echo, value: "{{ result.nothing }}"}', "nothing"],
  ["{command: sleep 60, timeout: 50ms}", "time limit"],
  ['{command: "echo {{ b }}"}', '"a" is defined by itself: a -> b -> a'],
  ['{command: echo, failedWhen: "a == 1"}', '"a" is defined by itself'],
])("the failure of %s fails its readers, whatever their default", async (step, cause) => {
  const { say } = withComputed(`{a: ${step}, b: {command: "echo {{ a }}"}}`);
  for (const template of ["{{ a | default(1) }}", "{{ a is defined }}"]) {
    const message = await say(template);
    expect(message).toMatch(/^cannot compute "a": /);
    expect(message).toContain(cause);
  }
});

test("a failure is not kept, and a retry may mend it", async () => {
  const step = 'shell: "echo >> {{ root }}/count; wc -l < {{ root }}/count | grep 3"';
  const { say } = withComputed(`{n: {${step}, retry: {attempts: 2, every: 1ms}}}`);
  expect(await say("{{ n }}")).toContain("no success in 2 attempts");
  expect(await say("{{ n }}")).toBe("3");
});

test("sees nothing that a step defined, so it is the same for every reader", async () => {
  const { run } = withComputed('{a: {command: "echo {{ word }}"}}', "{word: variable}");
  const { report } = await run('[{set: {word: set}}, {log: "{{ a }}", vars: {word: own}}]');
  expect(logsOf(report)).toEqual(["variable"]);
});

test("what it was made from counts as read, also when it comes from the cache", async () => {
  const { run } = withComputed('{a: {command: "echo {{ word }}"}}', "{word: x}");
  await run('[{log: "{{ a }}"}]');
  const { reads, observations } = await run('[{log: "{{ a }}"}]');
  expect(reads).toEqual(["var:a", "var:word"]);
  expect(observations).toMatchObject([{ name: "a" }]);
});

test.each([
  ["{file: {path: /a, content: a}}", "needs a step that only reads"],
  ["{shell: {run: a, creates: /a}}", "needs a step that only reads"],
  ["{command: {run: a, readOnly: false}}", "needs a step that only reads"],
  ["{log: a}", "needs a step that only reads"],
  ["{command: a, when: b}", 'a computed value has no field "when"'],
  ["{command: a, refresh: often}", '"often" is not a duration'],
  ['{command: a, value: "{{ 1 + }}"}', ""],
  ["{comand: a}", 'there is no module "comand"'],
])("the checker refuses %s", (step, message) => {
  const { problems } = checkVariable(yamlMap(`computed:\n  a: ${step}`), MODULES);
  expect(problems).toMatchObject([{ message: expect.stringContaining(message), at: { line: 2 } }]);
});

test("one that is made once for good outlasts runs, but a plan does not make it", async () => {
  const { run, say, apply } = withComputed(
    `{n: {${COUNT}, once: cluster}, fresh: {${COUNT}, once: run}}`,
  );
  const planned = await run('[{log: "{{ n }}"}]', true);
  expect(planned.report.steps[0]).toMatchObject({
    status: "unknown",
    note: 'depends on "n", which the first run makes',
  });

  expect(await say("{{ n }} {{ fresh }}")).toBe("1 2");
  expect(await say("{{ n }} {{ fresh }}")).toBe("1 3");
  expect(await say("{{ n }}", true)).toBe("1");
  expect((await run('[{log: "{{ n }}"}]')).observations).toEqual([]);

  const edited = (computed: string) => ({
    name: "other",
    inputs: { variables: [layerOf("site", `computed: {n: {${computed}, once: cluster}}`)] },
  });
  const spec = 'steps: [{log: "{{ n }}"}]';
  expect(logsOf(await apply(spec, edited(`${COUNT}, timeout: 5s`)))).toEqual(["1"]);
  expect(logsOf(await apply(spec, edited("command: echo new")))).toEqual(["new"]);
});

test("a failure is not kept for good", async () => {
  const { say, write } = withComputed('{n: {command: "cat {{ root }}/n", once: cluster}}');
  expect(await say("{{ n }}")).toContain('cannot compute "n"');
  write("n", "7");
  expect(await say("{{ n }}")).toBe("7");
});

test("a secret one is hidden, and so is the output of its failure", async () => {
  const { say } = withComputed(
    '{a: {command: echo swordfish, secret: true}, b: {shell: "echo q7; false", secret: true}}',
  );
  expect(await say("<{{ a }}>")).toBe("<[secret]>");
  expect(await say("{{ b }}")).toBe(
    'cannot compute "b": the command exited with status 1 (its output is secret)',
  );
});

test("one that is made once takes no refresh", async () => {
  const { say } = withComputed("{n: {command: date, once: cluster, refresh: 1h}}");
  expect(await say("{{ n }}")).toBe('a value that is made "once" is never refreshed');
});
