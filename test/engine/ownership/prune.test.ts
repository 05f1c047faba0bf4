import { appendFileSync, existsSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { yamlMap } from "../support/job.ts";
import { statuses, treeOf, workbench } from "../support/workbench.ts";
import { book, file, line, logging } from "./support.ts";

const PRUNE = "prune: steps";

test("a dropped step is listed until it is pruned or cleared away by hand", async () => {
  const { apply, drift, path, root } = workbench({ adopted: "same" });
  await apply(book([file("a", "1"), file("b", "2"), file("adopted", "same")]));
  const { orphans } = await apply(book([]));
  expect(orphans?.map(({ id }) => id)).toEqual([path("a"), path("b")]);

  rmSync(path("a"));
  expect(await drift()).toMatchObject([{ status: "orphan", id: path("b") }]);
  expect(statuses(await apply(book([], PRUNE)))).toBe("changed");
  expect([treeOf(root), await drift()]).toEqual([{ adopted: "644 same" }, []]);
});

test("pruning puts back what was there before the first change, and its plan says so", async () => {
  const { apply, plan, root } = workbench({ f: "original", gone: "removed" });
  const start = treeOf(root);
  const others = [
    '{directory: {path: "@/x/y/z"}}',
    file("x/y/z/g", ""),
    '{file: {path: "@/gone", state: absent}}',
  ];
  await apply(book([file("f", "one"), ...others]));
  await apply(book(['{file: {path: "@/f", content: two, mode: "0600"}}', ...others]));

  const planned = await plan(book([], PRUNE));
  expect(await apply(book([], PRUNE))).toEqual(planned);
  expect(treeOf(root)).toEqual(start);
});

test("one claim goes, and the other claims and people's edits stay", async () => {
  const { apply, path, read } = workbench({ f: "port=0\nend" });
  const port = line("f", "port=1", "", 'match: "^port="');
  const items = (list: string) => line("f", "{{ item }}", `loop: ${list}`);
  await apply(book([port, items("[a, b, c]")], PRUNE));
  appendFileSync(path("f"), "by hand\n");

  await apply(book([port, items("[a, c]")], PRUNE));
  expect(read("f")).toBe("port=1\nend\na\nc\nby hand\n");
  await apply(book([items("[]")], PRUNE));
  expect(read("f")).toBe("port=0\nend\nby hand\n");
});

test.each([
  ["has been changed since", (at: (name: string) => string) => appendFileSync(at("d/f"), "!")],
  ["is not empty", (at: (name: string) => string) => appendFileSync(at("d/stranger"), "")],
])("what %s stays, and is listed with that reason", async (reason, meddle) => {
  const { apply, path } = workbench();
  await apply(book(['{directory: {path: "@/d"}}', file("d/f", "a\n")]));
  meddle(path);
  const report = await apply(book([], PRUNE));
  expect(report.status).toBe("succeeded");
  expect(report.orphans?.at(-1)?.reason).toContain(reason);
  expect(existsSync(path("d"))).toBe(true);
});

test("a failed or tag-limited run prunes nothing, and the next whole one does", async () => {
  const { apply, path } = workbench();
  await apply(book([file("f", "a")], PRUNE));
  await apply(book(["{fail: no}"], PRUNE));
  await apply(book([file("g", "b", "tags: some")], PRUNE), { tags: ["some"] });
  expect(existsSync(path("f"))).toBe(true);
  await apply(book([file("g", "b")], PRUNE));
  expect(existsSync(path("f"))).toBe(false);
});

test.each([
  ["its condition", [file("f", "a", "when: first")]],
  ["its group's condition", [`{steps: [${file("f", "a")}], when: first}`]],
  ["its include's condition", ["{include: more.yaml, when: first}"]],
  ["its item's condition", [file("{{ item }}", "a", "loop: [f], when: first")]],
  [
    "a rescued failure",
    [`{steps: [{assert: {that: first}}, ${file("f", "a")}], rescue: [{log: x}]}`],
  ],
  ["an ignored failure", [file("f", "{{ 'a' if first else missing }}", "ignoreErrors: true")]],
  [
    "an earlier result",
    [
      '{shell: {run: "test -e @/f || echo f", readOnly: true}, register: todo}',
      file("{{ item }}", "a", 'loop: "{{ todo.stdout_lines }}"'),
    ],
  ],
])("a step that %s passes over is neither pruned nor repaired", async (_, steps) => {
  const { apply, drift, read, write } = workbench();
  const files = { "steps/more.yaml": `[${file("f", "a").replace("@/", "{{ root }}/")}]` };
  await apply(book(steps, `${PRUNE}\nvars: {first: true}`), { files });
  const second = await apply(book(steps, `${PRUNE}\nvars: {first: false}`), { files });
  expect([second.status, second.orphans, read("f")]).toEqual(["succeeded", undefined, "a"]);
  write("f", "edited");
  expect(await drift()).toEqual([]);
});

test("pruning fires a handler as it is now, or as it was if it is gone too", async () => {
  const { apply, read } = workbench();
  const steps = [file("a", "", "notify: kept"), file("b", "", "notify: gone")];
  const handlers = `handlers: [${logging("kept", "old")}, ${logging("gone", "{{ word }}")}]`;
  await apply(book(steps, `vars: {word: then}\n${handlers}`));
  await apply(book([], `${PRUNE}\nhandlers: [${logging("kept", "new")}]`));
  expect(read("log")).toBe("old\nthen\nthen\nnew\n");
  expect((await apply(book([], PRUNE))).steps).toEqual([]);
});

test("what a run did before it was killed is known to the next", async () => {
  const { applyInChild, apply, drift, plan, read } = workbench({ f: "original" });
  applyInChild(book([file("f", "new"), '{shell: "kill -KILL $PPID"}']));
  expect(statuses(await plan(book([], PRUNE)))).toBe("unknown");
  await apply(book([], PRUNE));
  expect([read("f"), await drift()]).toEqual(["original", []]);
});

test.each([
  ["none", { f: "644 a" }],
  ["steps", { f: "644 a" }],
  ["all", {}],
])("a TaskBook with prune: %s that leaves the host", async (policy, left) => {
  const { apply, depart, drift, root } = workbench();
  await apply(book([file("f", "a")], `prune: ${policy}`));
  expect((await depart()).status).toBe("succeeded");
  expect(treeOf(root)).toEqual(left);
  expect((await drift()).map(({ status }) => status)).toEqual(
    Object.keys(left).map(() => "orphan"),
  );
});

test.each([
  ["renamed", file("f", "a", "name: new, when: false")],
  ["respelled", file("{{ 'f' }}", "a", "name: old, when: false")],
])("a step that is %s while it is skipped is not dropped", async (_, edited) => {
  const { apply, read } = workbench();
  await apply(book([file("f", "a", "name: old")], PRUNE));
  await apply(book([edited], PRUNE));
  expect(read("f")).toBe("a");
});

test("what a loop has removed does not come back when it is no item any more", async () => {
  const { apply, root } = workbench({ old: "" });
  const removing = (items: string) =>
    `{file: {path: "@/{{ item }}", state: absent}, loop: ${items}}`;
  await apply(book([removing("[old]")], PRUNE));
  await apply(book([removing("[]")], PRUNE));
  expect(treeOf(root)).toEqual({});
});

test("a step that moves to a TaskBook which runs later is spared, but only once", async () => {
  const { apply, root } = workbench();
  const job = { successors: [yamlMap(book([file("moved", "a")])).value] };
  await apply(book([file("moved", "a"), file("dropped", "a")], PRUNE));
  expect((await apply(book([], PRUNE), { job })).orphans?.[0]?.reason).toContain("moved");
  expect(treeOf(root)).toEqual({ moved: "644 a" });
  await apply(book([], PRUNE), { job });
  expect(treeOf(root)).toEqual({});
});

test("a file that its group cannot do without is put back, and no handler runs without it", async () => {
  const { apply, read } = workbench();
  const spec = (...steps: string[]) =>
    book(
      [
        `{steps: [${[file("main", ""), ...steps].join()}], validate: "test -e @/needed", notify: h}`,
      ],
      `${PRUNE}\nhandlers: [${logging("h")}]`,
    );
  await apply(spec(file("needed", "a")));
  for (let round = 0; round < 2; round++) {
    expect(await apply(spec())).toMatchObject({ status: "failed", orphans: [{ kind: "path" }] });
    expect([read("needed"), read("log")]).toEqual(["a", "h\n"]);
  }
});

test("a dropped handler that fails keeps neither the others nor later runs from running", async () => {
  const { apply, read } = workbench();
  const handlers = `handlers: [{name: one, command: "test -e @/f"}, ${logging("two")}]`;
  await apply(book([file("f", "", "notify: [one, two]")], handlers));
  expect(statuses(await apply(book([], PRUNE)))).toBe("changed failed changed");
  expect([read("log"), (await apply(book([], PRUNE))).status]).toEqual(["two\ntwo\n", "succeeded"]);
});

test("a section that tend made stays for the keys that others put in it", async () => {
  const { apply, path, read } = workbench({ f: "[s]\na = 1\n" });
  await apply(book(['{ini: {path: "@/f", section: t, key: own, value: 1}}']));
  appendFileSync(path("f"), "theirs = 2\n");
  await apply(book([], PRUNE));
  expect(read("f")).toBe("[s]\na = 1\n\n[t]\ntheirs = 2\n");
});
