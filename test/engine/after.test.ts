import { statSync } from "node:fs";
import { expect, test } from "vitest";
import { book, file, line } from "./ownership/support.ts";
import { logsOf, workbench } from "./support/workbench.ts";

const FIRST = { name: "first" };
const AFTER = { job: { after: ["default/first"] } };

test.each([
  ["another content", file("f", "b\n"), "b\n", ["site"]],
  ["one more line", line("f", "b"), "a\nb\n", ["first", "site"]],
])("a later TaskBook may want %s, and drift goes by the last", async (_, step, text, watchers) => {
  const { apply, drift, read, write } = workbench();
  for (let round = 0; round < 2; round++) {
    expect((await apply(book([file("f", "a\n")]), FIRST)).status).toBe("succeeded");
    expect([read("f"), await drift()]).toEqual(["a\n", []]);
    expect((await apply(book([step]), AFTER)).status).toBe("succeeded");
    expect([read("f"), await drift()]).toEqual([text, []]);
  }
  write("f", "edited\n");
  const found = await drift();
  expect(found.map(({ taskBook }) => taskBook)).toEqual(watchers);
  expect(found[0]?.diff).toContain("+b");
});

const KEEPING = book([
  "{set: {kept: [1, 1.10], raw: !unsafe '{{ 6 * 7 }}'}, keep: true}",
  "{set: {dropped: 1}}",
  "{command: echo said, register: echo, keep: true}",
  "{loadVars: more.yaml, keep: true}",
]);
const files = { "vars/more.yaml": "greeting: 'hello {{ item }}'" };
const READING = book([
  "{log: '{{ kept }} {{ raw }} {{ dropped is defined }} {{ echo.stdout }}'}",
  "{log: '{{ greeting }}', loop: [you]}",
]);

test("what is kept reaches those that come after, until a run keeps it no more", async () => {
  const { apply } = workbench();
  await apply(KEEPING, { ...FIRST, files });
  expect(logsOf(await apply(READING, AFTER))).toEqual([
    "[1, 1.10] {{ 6 * 7 }} False said",
    "hello you",
  ]);
  expect((await apply(READING)).problem?.code).toBe("Undefined");
  await apply(book([]), FIRST);
  expect((await apply(READING, AFTER)).problem?.code).toBe("Undefined");
});

test("a plan passes on what it knows and what it cannot, and keeps nothing", async () => {
  const { plan, apply } = workbench();
  const reading = book(["{log: '{{ kept }}'}", "{log: '{{ echo.stdout }}'}"]);
  await plan(KEEPING, { ...FIRST, files, job: { series: "one" } });
  const { steps } = await plan(reading, { job: { ...AFTER.job, series: "one" } });
  expect(steps).toMatchObject([{ log: "[1, 1.10]" }, { status: "unknown" }]);
  expect((await apply(reading, AFTER)).problem?.code).toBe("Undefined");
});

test("a secret that is kept stays hidden", async () => {
  const { apply, read, path } = workbench();
  const values = [{ key: "password", value: "hunter2-hunter2", version: "1" }];
  const inputs = { secrets: [{ name: "db", values, target: { all: true } }] };
  const keeping = book([
    "{command: echo made-up-token, register: token, secret: true, keep: true}",
    "{set: {hash: \"{{ secrets.db.password | hash('md5') }}\"}, keep: true}",
  ]);
  await apply(keeping, { ...FIRST, inputs });
  const reading = book(["{log: '{{ token.stdout }} {{ hash }}'}", file("f", "{{ token.stdout }}")]);
  expect(logsOf(await apply(reading, AFTER))).toEqual(["[secret] [secret]"]);
  expect([read("f"), statSync(path("f")).mode & 0o777]).toEqual(["made-up-token", 0o600]);
});
