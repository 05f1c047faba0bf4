import { chmodSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { treeOf, workbench } from "../support/workbench.ts";
import { book } from "./support.ts";

const RUNS = { seed: Number(process.env["SEED"] ?? 1), numRuns: Number(process.env["RUNS"] ?? 25) };

const word = fc.constantFrom("a", "b", "c");
const content = fc.constantFrom("", "a=0\n", "b=0\nc=0", "# x\r\na=0\r\n", "[s]\nb = 0\n\nend\n");
const fileName = fc.constantFrom("f", "g", "d/f", "d/e/f", "to-f");

/** Each path is only ever wanted as one type of thing, present or absent, with one target. */
const step = fc.tuple(fileName, word, fc.nat(2), content, fc.nat(10)).map((parts) => {
  const [name, key, value, text, choice] = parts;
  const path = `path: "@/${name}"`;
  const calls = [
    `directory: {path: "@/d/e"}`,
    `directory: {path: "@/d", mode: "075${value}"}`,
    `file: {${path}, content: ${JSON.stringify(text)}}`,
    `file: {${path}, mode: "06${value}0"}`,
    `line: {${path}, line: "${key}=${value}", match: "^${key}=", create: true}`,
    `line: {${path}, line: "only ${key}"}`,
    `line: {${path}, match: "^# x", state: absent}`,
    `block: {${path}, content: "in ${key} ${value}", create: true}`,
    `replace: {${path}, match: "^end$", with: fin}`,
    `link: {path: "@/to-${key}", target: "${key}"}`,
    `file: {path: "@/old", state: absent}`,
  ];
  return `{${calls[choice]}}`;
});
const steps = fc.array(step, { minLength: 3, maxLength: 9 });
const tree = fc.tuple(content, content, content, fc.boolean());

function plant(
  path: (name: string) => string,
  [f, g, inner, isDeep]: [string, string, string, boolean],
) {
  mkdirSync(path(isDeep ? "d/e" : "d"), { recursive: true });
  for (const [name, text] of Object.entries({ f, g, "d/f": inner, old: f }))
    writeFileSync(path(name), text);
  chmodSync(path("g"), 0o640);
  symlinkSync("f", path("to-f"));
}

test("the plan is what apply does, a second apply does nothing, and revert restores the start", async () => {
  let succeeded = 0;
  await fc.assert(
    fc.asyncProperty(tree, steps, steps, fc.boolean(), async (start, earlier, later, prunes) => {
      const { apply, plan, revert, drift, folder, path, root } = workbench();
      plant(path, start);
      const trees = [];
      for (const [index, list] of [earlier, later].entries()) {
        const spec = book(list, prunes ? "prune: steps" : "");
        trees.push(treeOf(root));
        const untouched = treeOf(folder);
        const planned = await plan(spec);
        expect(treeOf(folder)).toEqual(untouched);

        const applied = await apply(spec, { run: `r${index}` });
        expect(applied).toEqual(planned);
        if (applied.problem) continue;
        succeeded += 1;
        expect((await drift()).filter(({ status }) => status !== "orphan")).toEqual([]);
        const again = await apply(spec);
        expect(again.steps.filter(({ status }) => status !== "unchanged")).toEqual([]);
      }
      for (const index of [1, 0]) {
        expect((await revert(`r${index}`)).problem).toBeUndefined();
        expect(treeOf(root)).toEqual(trees[index]);
      }
    }),
    RUNS,
  );
  expect(succeeded).toBeGreaterThan(RUNS.numRuns);
});

test("pruning every step restores the start", async () => {
  await fc.assert(
    fc.asyncProperty(tree, steps, async (start, list) => {
      const { apply, path, root } = workbench();
      plant(path, start);
      const before = treeOf(root);
      await apply(book(list));
      await apply(book(list));
      expect((await apply(book([], "prune: steps"))).orphans).toBeUndefined();
      expect(treeOf(root)).toEqual(before);
    }),
    RUNS,
  );
});
