import { appendFileSync, chmodSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { RETENTION } from "../../../engine/journal/journal.ts";
import { layerOf } from "../support/job.ts";
import { statuses, treeOf, workbench } from "../support/workbench.ts";
import { book, file, line, logging } from "./support.ts";

test("a revert restores files, runs the handlers as they were, and lists what stays", async () => {
  const { apply, drift, read, revert } = workbench();
  const spec = (version: string, more: string[] = []) =>
    book([file("f", version, "notify: h"), ...more], `handlers: [${logging("h", version)}]`);
  await apply(spec("one"), { run: "r1" });
  await apply(spec("two", ['{name: migrate, command: "true"}']), { run: "r2" });

  const report = await revert("r2");
  expect(report.steps).toMatchObject([
    { name: "revert migrate", status: "skipped", note: "cannot be undone: run: true" },
    { status: "changed", diff: expect.stringContaining("+one") },
    { name: "h", status: "changed" },
  ]);
  expect([read("f"), read("log"), await drift()]).toEqual(["one", "one\ntwo\none\n", []]);
});

test("a reverted revision is held off until it changes, or is asked for", async () => {
  const { apply, plan, read, revert } = workbench({ f: "start" });
  const spec = book([file("f", "{{ word }}")]);
  const saying = (word: string, other = "") => ({
    inputs: { variables: [layerOf("v", `values: {word: ${word}, unread: "${other}"}`)] },
  });
  await apply(spec, { run: "r1", ...saying("bad") });
  await revert("r1");

  for (const attempt of [plan, apply]) {
    expect(await attempt(spec, saying("bad", "x"))).toMatchObject({ heldOff: "r1", steps: [] });
  }
  expect(read("f")).toBe("start");
  await apply(spec, { run: "r2", ...saying("good") });
  expect(read("f")).toBe("good");

  await revert("r2");
  await apply(spec, { ...saying("good"), job: { isAsked: true } });
  expect(read("f")).toBe("good");
});

test("a claim that was changed since is refused, and the others are taken back", async () => {
  const { apply, drift, path, read, revert, write } = workbench({ f: "old", shared: "a\n" });
  await apply(book([file("f", "new"), line("shared", "b"), file("g", "new")]));
  write("f", "by hand");
  appendFileSync(path("shared"), "c\n");
  chmodSync(path("shared"), 0o600);

  const report = await revert("site-1");
  expect(statuses(report)).toBe("changed changed failed");
  expect(report.problem?.message).toContain("has been changed since");
  expect([read("f"), read("shared")]).toEqual(["by hand", "a\nc\n"]);
  expect(await drift()).toMatchObject([{ id: path("f"), status: "drifted" }]);
  expect(statSync(path("shared")).mode & 0o777).toBe(0o600);
});

test("reverting an earlier run leaves what later ones did, and keeps managing it", async () => {
  const { apply, drift, path, revert, root, write } = workbench();
  await apply(book([file("a", "1")]), { run: "r1" });
  await apply(book([file("a", "1"), file("b", "2")]), { run: "r2" });
  await revert("r1");
  expect(treeOf(root)).toEqual({ b: "644 2" });
  write("b", "edited");
  expect(await drift()).toMatchObject([{ id: path("b"), status: "drifted" }]);
});

test("a prune, a failed run and a revert can be reverted, and twice does no more", async () => {
  const { apply, revert, root } = workbench();
  await apply(book([file("a", "1")]));
  await apply(book([file("b", "2")], "prune: steps"), { run: "pruning" });
  await apply(book([file("b", "3"), "{fail: no}"]), { run: "failing" });

  await revert("failing");
  await revert("pruning");
  expect(treeOf(root)).toEqual({ a: "644 1" });
  expect(await revert("failing")).toMatchObject({ changed: 0 });
  await revert("revert-pruning");
  expect(treeOf(root)).toEqual({ b: "644 2" });
});

test("what a group's validation took back is not written again", async () => {
  const { apply, read, revert } = workbench({ f: "old" });
  await apply(book([`{steps: [${file("f", "bad")}, ${line("f", "worse")}], validate: "false"}`]));
  expect([(await revert("site-1")).steps, read("f")]).toEqual([[], "old"]);
});

test("large contents are kept once and privately, and those over the limit not at all", async () => {
  const [large, huge] = ["x".repeat(100_000), "y".repeat(RETENTION.bytesOfContent + 1)];
  const { apply, read, revert, stateFolder } = workbench({ a: large, b: large, huge });
  await apply(book([file("a", "1"), file("b", "2"), file("huge", "3")]));
  const folder = join(stateFolder, "journal", "contents");
  expect(readdirSync(folder).map((name) => statSync(join(folder, name)).mode & 0o777)).toEqual([
    0o600,
  ]);

  const report = await revert("site-1");
  expect(report.steps[0]?.note).toContain("over the size limit");
  expect([read("a") === large, read("b") === large, read("huge")]).toEqual([true, true, "3"]);
});

test("each of several reverted revisions is held off, until its revert is reverted", async () => {
  const { apply, revert } = workbench();
  const specs = ["one", "two"].map((content) => book([file("f", content)]));
  for (const [index, spec] of specs.entries()) await apply(spec, { run: `r${index}` });
  for (const run of ["r1", "r0"]) await revert(run);
  expect([(await apply(specs[0]!)).heldOff, (await apply(specs[1]!)).heldOff]).toEqual([
    "r0",
    "r1",
  ]);

  await revert("revert-r0");
  expect((await apply(specs[0]!)).heldOff).toBeUndefined();
});

test("a revert keeps the policies and the claims of later runs that changed nothing", async () => {
  const { apply, depart, drift, path, read, revert, write } = workbench({ adopted: "same" });
  await apply(book([file("f", "one")], "prune: all"));
  await apply(book([file("f", "two")], "prune: all"), { run: "r2" });
  await apply(book([file("f", "two"), file("adopted", "same")]), { run: "r3" });
  await revert("r2");
  write("adopted", "edited");
  expect(await drift()).toMatchObject([{ id: path("adopted") }]);
  await depart();
  expect(read("f")).toBe("one");
});
