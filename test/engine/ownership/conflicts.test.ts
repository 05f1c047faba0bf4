import { expect, test } from "vitest";
import { treeOf, workbench } from "../support/workbench.ts";
import { book, file, line } from "./support.ts";

const KEYED = 'match: "^port="';

test.each([
  ["two contents", file("f", "a\n"), file("f", "b\n")],
  ["a content and a line that it lacks", file("f", "a\n"), line("f", "b")],
  ["a line and a content that lacks it", line("f", "b"), file("f", "a\n")],
  ["two values of one line", line("f", "port=1", "", KEYED), line("f", "port=2", "", KEYED)],
  ["a line and no file", line("f", "b"), '{file: {path: "@/f", state: absent}}'],
])("%s are a conflict, which changes nothing", async (_, first, second) => {
  const { apply, plan, root } = workbench({ f: "" });
  await apply(book([first]), { name: "first" });
  const before = treeOf(root);

  for (const attempt of [plan, apply]) {
    expect((await attempt(book([second]))).problem).toMatchObject({
      code: "Conflict",
      message: expect.stringContaining("default/first"),
    });
  }
  expect(treeOf(root)).toEqual(before);
  expect(await apply(book([first]), { name: "first" })).toMatchObject({ changed: 0, failed: 0 });
});

test("TaskBooks may share a file where they agree, or want different parts", async () => {
  const { apply, read } = workbench({ f: "" });
  await apply(book([line("f", "a"), file("g", "same")]), { name: "first" });
  const second = await apply(book([line("f", "b"), file("g", "same")]));
  expect([second.status, read("f")]).toEqual(["succeeded", "a\nb\n"]);
});

test("a step can move to another TaskBook, and takes along what was there before", async () => {
  const { apply, read } = workbench({ f: "original" });
  await apply(book([file("f", "old")], "prune: steps"), { name: "first" });
  await apply(book([file("f", "new")], "prune: steps"), { job: { isRival: () => false } });
  expect(await apply(book([], "prune: steps"), { name: "first" })).toMatchObject({ changed: 0 });
  expect(read("f")).toBe("new");

  await apply(book([], "prune: steps"));
  expect(read("f")).toBe("original");
});

test("the plans of one submission see each other's changes and claims", async () => {
  const { plan } = workbench();
  const job = { series: "one" };
  await plan(book(['{directory: {path: "@/d"}}', file("d/f", "a")]), { name: "first", job });
  const second = await plan(book([file("d/g", "b"), file("d/f", "b")]), { job });
  expect(second).toMatchObject({ changed: 1, problem: { code: "Conflict" } });
});

test("a manual TaskBook owns nothing, and is in conflict with nothing", async () => {
  const { apply, drift, write } = workbench();
  await apply(book([file("f", "a")]), { name: "first" });
  expect((await apply(book([file("f", "b"), file("g", "b")], "mode: manual"))).changed).toBe(2);
  write("g", "edited");
  expect((await drift()).map(({ taskBook, status }) => [taskBook, status])).toEqual([
    ["first", "drifted"],
  ]);
});
