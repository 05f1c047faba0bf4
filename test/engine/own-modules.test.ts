import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { checkTaskBook } from "../../engine/check.ts";
import { compileTaskBook } from "../../engine/compile/taskbook.ts";
import { loadOwnModule } from "../../engine/module/own.ts";
import { MODULES } from "../../modules/index.ts";
import { taskBookOf } from "./support/job.ts";
import { logsOf, statuses, workbench } from "./support/workbench.ts";

const SETTINGS = `import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { defineResource } from "tend/module";
export default defineResource({
  parameters: {
    path: { type: "path", required: true },
    values: { type: "map" },
    state: { choices: ["present", "absent"], default: "present" },
  },
  id: ({ path }) => path,
  watched: (id) => [id],
  read: (id) => (existsSync(id) ? JSON.parse(readFileSync(id, "utf8")) : null),
  want: ({ values, state }, current) =>
    state === "absent" ? null : Object.assign(current ?? {}, values),
  write: ({ id, after }) => (after ? writeFileSync(id, JSON.stringify(after)) : rmSync(id)),
});`;
const files = { "modules/settings.js": SETTINGS };

/** The module `mine`, whose definition starts on line 3. */
function mine(definer: string, body: string, top = "") {
  const text = `import * as fs from "node:fs"; import { ${definer} } from "tend/module"; ${top}
export default ${definer}({
${body}
});`;
  return { "modules/mine.js": text };
}

function problemsOf(spec: string, files: Record<string, string>) {
  return checkTaskBook(taskBookOf(spec, files), MODULES).problems.map(
    ({ at, message, remedy }) => `${at?.file}:${at?.line}:${at?.column}: ${message}. ${remedy}`,
  );
}

test("a resource is planned, written once, and removed", async () => {
  const { plan, apply, run, read, path } = workbench({ a: '{"kept":"1","port":"80"}' });
  const spec = `steps:
    - settings: {path: "{{ root }}/a", values: {port: 8080}}
    - settings: {path: "{{ root }}/a", values: {version: 1.10}}
      notify: restart
handlers: [{name: restart, log: restarted}]`;
  const planned = await plan(spec, { files });
  expect(read("a")).toBe('{"kept":"1","port":"80"}');
  const applied = await apply(spec, { files });
  expect(read("a")).toBe('{"kept":"1","port":"8080","version":"1.10"}');
  expect(logsOf(applied)).toEqual(["restarted"]);
  expect(applied.steps[0]).toMatchObject({
    name: `settings ${path("a")}`,
    diff: expect.stringContaining(`port of settings ${path("a")}: "80" -> "8080"`),
  });
  expect(planned.steps.map(({ diff }) => diff)).toEqual(applied.steps.map(({ diff }) => diff));

  const again = await run(spec, { files });
  expect(statuses(again.report)).toBe("unchanged unchanged");
  expect(again.reads).toContain("file:modules/settings.js");
  await apply('steps: [{settings: {path: "{{ root }}/a", state: absent}}]', { files });
  expect(existsSync(path("a"))).toBe(false);
});

test("a plan does not guess what a module would read after earlier changes", async () => {
  const { plan } = workbench();
  const reader = mine("defineQuery", "parameters: {path: {}}, ask: ({path}) => fs.statSync(path)");
  const before = 'steps:\n- file: {path: "{{ root }}/a", content: "{}"}\n';
  for (const step of ["settings", "mine"]) {
    const spec = `${before}- ${step}: {path: "{{ root }}/a"}`;
    expect(statuses(await plan(spec, { files: { ...files, ...reader } }))).toBe("changed unknown");
  }
});

test("an action is guarded and never planned, and a query's result is data", async () => {
  const { plan, apply, path } = workbench();
  const files = {
    ...mine(
      "defineAction",
      `parameters: {path: {}},
      describe: ({path}) => "touch " + path,
      isDone: ({path}) => fs.existsSync(path),
      perform: ({path}, host) => host.run(["touch", path]),`,
    ),
    "modules/echo.mjs": `import { defineQuery as query } from "tend/module";
      export const open = "{{";
      export default query({
        parameters: {n: {type: "integer", default: -1}, wait: {type: "duration", default: "2s"},
          on: {type: "boolean"}, list: {type: "list"}, any: {type: "any"}},
        ask: async (given) => ({text: open + JSON.stringify(given)}),
      })`,
  };
  const spec = `steps:
    - {echo: {on: yes, list: 1.10, any: {a: [1]}}, register: echoed}
    - log: "{{ echoed.text }}"
    - mine: {path: "{{ root }}/a"}`;
  expect((await plan(spec, { files })).steps[2]?.note).toBe(`would touch ${path("a")}`);
  expect(existsSync(path("a"))).toBe(false);
  const report = await apply(spec, { files });
  expect(logsOf(report)).toEqual([
    '{{{"n":-1,"wait":2000,"on":true,"list":["1.10"],"any":{"a":[1]}}',
  ]);
  expect([report, await apply(spec, { files })].map((it) => it.steps[2]?.status)).toEqual([
    "changed",
    "unchanged",
  ]);
});

test("checking finds mistakes in steps, and runs none of the module", () => {
  const { path } = workbench();
  const marks = `fs.writeFileSync(${JSON.stringify(path("ran"))}, "");`;
  const body = 'parameters: {port: {type: "integer", required: true}}, ask() {}';
  const spec = "steps:\n- mine: {prot: 1}\n- mine: {port: a}";
  expect(problemsOf(spec, mine("defineQuery", body, marks))).toEqual([
    expect.stringMatching(/^site.yaml:2:10: mine has no field "prot". Did you mean "port"/),
    expect.stringMatching(/^site.yaml:3:16: mine port: expected a/),
  ]);
  expect(existsSync(path("ran"))).toBe(false);
});

test.each([
  ["ask( {}", /4:1: this is not valid JavaScript/],
  ["aks() {}", /3:1: defineQuery has no field "aks". Did you mean "ask"/],
  ['ask() {}, parameters: {a: {type: "lsit"}}', /3:34: .*Did you mean "list"/],
  ['ask() {}, parameters: {a: {type: "integer", default: "x"}}', /3:54: the default of a/],
  ["ask() {}, parameters: {a: {default: process.pid}}", /3:37: .* must be written out/],
  ["ask() {}, ...more", /3:11: .* must be written out/],
  ["ask: await later", /3:1: a module cannot hold this/],
])("the module %s is refused at its line", (body, expected) => {
  const problems = problemsOf("steps: [{mine: {}}, {mine: {}}]", mine("defineQuery", body));
  expect(problems).toEqual([expect.stringMatching(expected)]);
  expect(problems[0]).toMatch(/^book\/modules\/mine.js:/);
});

test.each([
  [{ "modules/mine.js": "module.exports = {}" }, "mine: {}", "must have `export default"],
  [{ "modules/mine.js": 'import a from "left-pad"' }, "mine: {}", 'not "left-pad"'],
  [{ "modules/mine.js": "", "modules/mine.mjs": "" }, "mine: {}", "this module's name too"],
  [{ "modules/file.js": SETTINGS }, "file: {path: /a, content: a}", '"file" is built into tend'],
  [{ "modules/retry.js": SETTINGS }, "retry: {}", '"retry" is built into tend'],
])("%j is refused", (files, step, expected) => {
  expect(problemsOf(`steps: [{${step}}]`, files)).toContainEqual(expect.stringContaining(expected));
});

test("one that is named like a ready-made check takes its place", async () => {
  const { apply, read } = workbench();
  const spec = 'steps: [{port: {path: "{{ root }}/a", values: {web: open}}}]';
  await apply(spec, { files: { "modules/port.js": SETTINGS } });
  expect(read("a")).toBe('{"web":"open"}');
});

const RESOURCE = 'id: () => "a", read: () => 1, want: () => 2, write() {},';

test.each([
  ['read() { throw new Error("no luck") }', 'failed in "read": no luck'],
  ["async write() { await 1; null.a }", 'failed in "write": Cannot read'],
  ['async write(_, host) { await host.run(["sh", "-c", "echo no >&2; exit 3"]) }', "3\nno"],
  ['write: (_, host) => host.run("true")', '"run" takes a list'],
  ["want() {}", '"want" of the module mine must return JSON'],
  ["want: async () => 1", '"want" of the module mine must return JSON'],
  ["read: () => ({at: new Date()})", '"read" of the module mine must return JSON'],
  ["id() {}", "must return some text"],
  ["write: () => new Promise(() => {})", "was ended at the step's time limit"],
])("%s fails its step at the module's line", async (body, message) => {
  const files = mine("defineResource", `${RESOURCE}\r\n${body}`);
  const timeout = body.includes("Promise") ? "100ms" : "1m";
  const { problem } = await workbench().apply(`steps: [{mine: {}, timeout: ${timeout}}]`, {
    files,
  });
  expect(problem).toMatchObject({
    message: expect.stringContaining(message),
    at: { file: "book/modules/mine.js", line: 4 },
  });
});

test("a module is made again from its source, and its kind is its own", () => {
  const book = taskBookOf("steps: [{settings: {path: /a}}]", files);
  const kind = compileTaskBook(book, MODULES).library.kindNamed("own:settings");
  const module = loadOwnModule({ path: "book/modules/settings.js", text: SETTINGS });
  expect(module).toMatchObject({ name: "settings", kind, source: { text: SETTINGS } });
  expect(kind?.watched?.("/a")).toEqual(["/a"]);
});
