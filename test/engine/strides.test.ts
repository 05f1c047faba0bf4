import { cpSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { Suspended } from "../../engine/module/host.ts";
import { effort } from "../support/effort.ts";
import { temporaryFolder } from "../support/temporary.ts";
import { statuses, treeOf, workbench } from "./support/workbench.ts";

type Bench = ReturnType<typeof workbench>;

const RESUMABLE = { job: { isResumable: true } };
/** A run that has a witness writes each change by itself. */
const ONE_BY_ONE = { witness: (_: unknown, __: unknown, write: () => Promise<void>) => write() };

const file = (name: string, content = name) =>
  `- file: {path: "{{ root }}/${name}", content: "${content}\\n"}`;
const bookOf = (steps: string[]) => `steps:\n${steps.join("\n")}\n`;
const isCandidate = (name: string) => name.includes(".tend-");

test.for([
  ["steps", bookOf(Array.from({ length: 60 }, (_, index) => file(`f${index}`)))],
  ["items of a loop", `${bookOf([file("f{{ item }}")])}  loop: "{{ range(60) | list }}"`],
])("60 %s share one commit, and each has its entry", async ([, book]) => {
  const { apply, engine, root } = workbench();
  const commit = vi.spyOn(engine.estate.journal, "commit");

  expect((await apply(book!)).changed).toBe(60);

  expect(commit.mock.calls.length, "one before them, and one that ends the run").toBe(2);
  expect(engine.estate.journal.find(() => true)?.intents).toHaveLength(60);
  expect(readdirSync(root)).toHaveLength(60);
});

test("after a failure nothing of the later steps is there, or is taken back", async () => {
  const { apply, revert, root, write } = workbench();
  const failing = `${file("b")}\n  failedWhen: true`;

  const report = await apply(bookOf([file("a"), failing, file("c"), file("d")]));

  expect(statuses(report)).toBe("changed failed");
  expect(readdirSync(root)).toEqual(["a", "b"]);
  write("c", "c\n");
  await revert("site-1");
  expect(readdirSync(root)).toEqual(["c"]);
});

test("an edit that is made while a file waits for its turn is not lost", async () => {
  const { apply, read, write, root } = workbench({ hosts: "one\n" });
  const book = bookOf([file("a"), `- line: {path: "{{ root }}/hosts", line: two}`, file("b")]);
  let wasPrepared = false;

  await apply(book, {
    onProgress({ step }) {
      if (!step.startsWith("line")) return;
      wasPrepared = readdirSync(root).some(isCandidate);
      write("hosts", "one\nby hand\n");
    },
  });

  expect(wasPrepared).toBe(true);
  expect(read("hosts")).toBe("one\nby hand\ntwo\n");
  expect(readdirSync(root)).toEqual(["a", "b", "hosts"]);
});

test("no content is put into a directory before the step that makes it private", async () => {
  const { apply, path } = workbench({ "keys/old": "" });
  const closing = `- directory: {path: "{{ root }}/keys", mode: "0700"}`;
  const seen: string[] = [];

  await apply(bookOf([file("a"), file("b"), closing, file("keys/new")]), {
    onProgress: ({ step }) =>
      step.startsWith("directory") && seen.push(...readdirSync(path("keys"))),
  });

  expect(seen).toEqual(["old"]);
});

const ROW = `${bookOf([
  file("a"),
  `${file("old", "new")}\n  notify: reload`,
  file("same"),
  `- directory: {path: "{{ root }}/d"}`,
  `- link: {path: "{{ root }}/l", target: a}`,
  file("b"),
  file("d/c"),
  file("d/e"),
])}handlers:
- {name: reload, shell: "echo reload >> {{ root }}/../reloads"}
`;
const START = { old: "old\n", same: "same\n" };

/** Leaves the host and the journal as a kill would, as the nth step begins. */
async function cutOff({ apply, engine, folder }: Bench, nth: number) {
  const snapshot = join(temporaryFolder(), "snapshot");
  let count = 0;
  const onProgress = () => {
    if (++count < nth) return;
    cpSync(folder, snapshot, { recursive: true, verbatimSymlinks: true });
    throw new Suspended();
  };
  await expect(apply(ROW, { ...RESUMABLE, onProgress })).rejects.toThrow(Suspended);
  await engine.close();
  rmSync(folder, { recursive: true });
  renameSync(snapshot, folder);
}

test.for([2, 3, 5, 6, 7, 8, 9])(
  "cut off before step %i, a run resumes and reverts",
  async (nth) => {
    const whole = workbench(START);
    const expected = statuses(await whole.apply(ROW, RESUMABLE));
    const bench = workbench(START);
    const start = treeOf(bench.root);
    await cutOff(bench, nth);

    expect(statuses(await bench.apply(ROW, RESUMABLE))).toBe(expected);

    expect(treeOf(bench.root)).toEqual(treeOf(whole.root));
    expect(bench.read("../reloads")).toBe("reload\n");
    expect((await bench.revert("site-1")).status).toBe("succeeded");
    expect(treeOf(bench.root)).toEqual(start);
  },
);

test("a run that is not resumed names each step that it may have made, and can be reverted", async () => {
  const bench = workbench(START);
  const start = treeOf(bench.root);
  await cutOff(bench, 4);
  expect(readdirSync(bench.root).some(isCandidate)).toBe(true);

  const { report } = bench.engine.interrupted("site-1")!;
  expect(statuses(report)).toBe("unknown unknown unknown unknown unknown");
  expect((await bench.revert("site-1")).status).toBe("succeeded");
  expect(treeOf(bench.root)).toEqual(start);
});

const name = fc.constantFrom("a", "b", "c", "d", "d/a", "d/b", "l", "l/a", "e/f");
const word = fc.constantFrom("one", "two");
const at = (path: string) => `path: "{{ root }}/${path}"`;
const module = fc.oneof(
  { weight: 5, arbitrary: fc.tuple(name, word).map(([path, text]) => file(path, text)) },
  fc.tuple(name, word).map(([path, it]) => `- line: {${at(path)}, line: ${it}, create: true}`),
  name.map((path) => `- directory: {${at(path)}, mode: "0750"}`),
  name.map((path) => `- directory: {${at(path)}, purge: true, keep: [a]}`),
  name.map((path) => `- file: {${at(path)}, mode: "0600"}`),
  name.map((path) => `- file: {${at(path)}, state: absent, recursive: true}`),
  fc.constantFrom("d", "a").map((target) => `- link: {${at("l")}, target: ${target}}`),
);
const field = fc.constantFrom("", "", "\n  register: last", "\n  when: not last.changed");
const step = fc.tuple(module, field).map(([it, more]) => `${it}${more}\n  ignoreErrors: true`);
const book = fc
  .array(step, { minLength: 4, maxLength: 12 })
  .map((steps) => `vars: {last: {changed: false}}\n${bookOf(steps)}`);

test("steps that share their syncs do just what they do one by one", async () => {
  const historyOf = async (books: string[], options: object) => {
    const bench = workbench({ "d/b": "mine\n", c: "mine\n" });
    const history: unknown[] = [];
    for (const [index, text] of books.entries()) {
      history.push(await bench.apply(text, { ...options, run: `site-${index}` }));
      history.push(treeOf(bench.root), await bench.drift());
    }
    history.push(await bench.revert("site-1"), treeOf(bench.root));
    await bench.engine.close();
    return JSON.stringify(history).replaceAll(bench.root, "");
  };

  await fc.assert(
    fc.asyncProperty(fc.tuple(book, book), async (books) => {
      expect(await historyOf(books, {})).toBe(await historyOf(books, ONE_BY_ONE));
    }),
    { seed: 7, numRuns: effort(25, 500) },
  );
});
