import { chmodSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { treeOf, workbench } from "../engine/support/workbench.ts";

type Tree = Record<string, string>;
interface Case {
  start?: Tree;
  files?: Tree;
  steps: string;
  end?: Tree;
  diff?: string;
  fails?: string;
}

const cases = ["cases.yaml", "edits.yaml", "entries.yaml", "trees.yaml"].flatMap((name) =>
  Object.entries<Case>(parse(readFileSync(new URL(name, import.meta.url), "utf8"))),
);

// The cases state the modes of files that commands make.
process.umask(0o022);

function plant(root: string, tree: Tree) {
  for (const [name, entry] of Object.entries(tree)) {
    const path = join(root, name);
    if (entry.startsWith("-> ")) {
      symlinkSync(entry.slice(3), path);
      continue;
    }
    if (/^\d+\/$/.test(entry)) mkdirSync(path);
    else writeFileSync(path, entry.slice(entry.indexOf(" ") + 1), "latin1");
    chmodSync(path, parseInt(entry, 8));
  }
}

test.each(cases)("%s", async (_, { start = {}, files, steps, end, diff, fails }) => {
  const { folder, root, plan, apply } = workbench();
  plant(root, start);
  const spec = `steps:\n${steps.replaceAll("@/", `${root}/`)}`;

  const untouched = treeOf(folder);
  const planned = await plan(spec, { files });
  expect(treeOf(folder)).toEqual(untouched);

  const applied = await apply(spec, { files });
  if (fails) expect(applied.problem?.message).toContain(fails);
  else expect(applied.problem).toBeUndefined();
  expect(treeOf(root)).toEqual(end ?? start);
  if (diff) expect(applied.steps[0]?.diff).toContain(diff.replaceAll("@/", `${root}/`));

  const withoutNotes = ({ steps }: typeof applied) => steps.map((it) => ({ ...it, note: "" }));
  expect(withoutNotes(planned)).toEqual(withoutNotes(applied));

  expect(await apply(spec, { files })).toMatchObject({ status: applied.status, changed: 0 });
  expect(treeOf(root)).toEqual(end ?? start);
});
