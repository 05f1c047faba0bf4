// What file modules do that leaves no lasting state, or more than one file's.
import { readdirSync, statSync, utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { logsOf, statuses } from "../engine/support/workbench.ts";
import { hostWith } from "./support.ts";

process.umask(0o022);

test("touch makes a file or moves its time on, is no drift, and a revert removes only a new one", async () => {
  const { apply, plan, specOf, path, tree, drift, revert } = hostWith({ old: "a" });
  utimesSync(path("old"), 1, 1);
  const spec = specOf("file: {path: @/old, touch: true}", "file: {path: @/new, touch: true}");
  expect(statuses(await plan(spec))).toBe("changed changed");
  expect(statSync(path("old")).mtimeMs).toBe(1000);

  const start = Date.now();
  await apply(spec, { run: "first" });
  expect(statSync(path("old")).mtimeMs).toBeGreaterThanOrEqual(start - 1);
  expect([tree(), await drift()]).toEqual([{ old: "644 a", new: "644 " }, []]);
  expect((await revert("first")).problem).toBeUndefined();
  expect(tree()).toEqual({ old: "644 a" });
});

test("each change of content leaves a backup, and one that is refused leaves none", async () => {
  const { converge, refusal, root, read } = hostWith({ f: "a\n" });
  await refusal("file: {path: @/f, content: x, backup: true, validate: false %s}");
  await converge(...["b", "c"].map((it) => `line: {path: @/f, line: ${it}, backup: true}`));
  const backups = readdirSync(root).filter((it) => /^f\.\d+\.[\d-]{10}@[\d:]{8}~$/.test(it));
  expect(backups.map(read).sort()).toEqual(["a\n", "a\nb\n"]);
});

test("an edit that never settles is made by force at each run, and is no drift", async () => {
  const { apply, specOf, read, drift, revert } = hostWith({ f: "a\n" });
  const spec = specOf("replace: {path: @/f, match: a, with: aa, force: true}");
  await apply(spec, { run: "first" });
  expect([read("f"), await drift()]).toEqual(["aa\n", []]);
  await apply(spec, { run: "second" });
  expect(read("f")).toBe("aaaa\n");
  await revert("second");
  expect(read("f")).toBe("aa\n");
});

test("a hard link is the same file, and a revert removes only that name", async () => {
  const { apply, specOf, path, tree, revert } = hostWith({ f: "a" });
  await apply(specOf("link: {path: @/g, target: f, hard: true}"), { run: "first" });
  expect(statSync(path("g")).ino).toBe(statSync(path("f")).ino);
  await revert("first");
  expect(tree()).toEqual({ f: "644 a" });
});

test("find goes by size, and looks under what it leaves out if told so", async () => {
  const { apply, specOf } = hostWith({ ".d/big": "12345", ".d/small": "1", "x/big": "12345" });
  const report = await apply(
    specOf(
      "{find: {path: @/, recursive: true, exclude: x, prune: false, atLeast: 2}, register: found}",
      "waitFor: {delay: 1ms}",
      "log: '{{ found.matched }}'",
    ),
  );
  expect(logsOf(report)).toEqual(["2"]);
  expect(report.steps[1].name).toBe("waitFor 1ms");
});
