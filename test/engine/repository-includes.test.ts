import { statSync } from "node:fs";
import { expect, test } from "vitest";
import { checkTaskBook } from "../../engine/check.ts";
import { MODULES } from "../../modules/index.ts";
import { tend } from "../support/cli.ts";
import { readIfAny } from "../support/cluster.ts";
import { manifest } from "../support/manifests.ts";
import { temporaryFolder } from "../support/temporary.ts";
import { taskBookOf } from "./support/job.ts";
import { logsOf, workbench } from "./support/workbench.ts";

const INCLUDE = "- include: {repository: lib, path: web/steps/main.yaml}";

const fromGit = (files: Record<string, string>) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`<git:lib:web>/${path}`, text]));
const query = (word: string) =>
  `import { defineQuery } from "tend/module";
  export default defineQuery({ parameters: {}, ask: () => ({ word: "${word}" }) });`;

test("included steps see their own files first, and the TaskBook's steps do not see them", async () => {
  const { apply, path } = workbench();
  const theirs = fromGit({
    "steps/main.yaml": `
      - loadVars: defaults.yaml
      - include: "{{ 'part' }}-one.yaml"
      - {ask: {}, register: asked}
      - log: "{{ asked.word }} {{ owner }} {{ lookup('file', 'note') }} {{ query('fileglob', '*.conf') }}"
      - directory: {path: "{{ root }}/bin", source: bin}`,
    "steps/part-one.yaml": "- log: their part",
    "vars/defaults.yaml": "owner: them",
    "modules/ask.js": query("answer"),
    "files/note": "theirs",
    "files/a.conf": "",
    "files/bin/start": "",
    ".executables": '["files/bin/start"]',
  });
  const own = {
    "files/note": "mine",
    "vars/defaults.yaml": "owner: me",
    "steps/part-one.yaml": "- log: my part",
  };
  const spec = `steps:\n${INCLUDE}\n- log: "{{ lookup('file', 'note') }} {{ query('fileglob', '*.conf') }}"`;

  const report = await apply(spec, { files: { ...own, ...theirs } });
  expect(logsOf(report)).toEqual(["their part", "answer them theirs ['files/a.conf']", "mine []"]);
  expect(statSync(path("bin/start")).mode & 0o100).toBe(0o100);
});

test("two modules of one name are refused, unless they are the same", () => {
  const theirs = fromGit({ "steps/main.yaml": "- ask: {}", "modules/ask.js": query("a") });
  const problemsWith = (word: string) =>
    checkTaskBook(
      taskBookOf(`steps:\n- ask: {}\n${INCLUDE}`, { ...theirs, "modules/ask.js": query(word) }),
      MODULES,
    ).problems;
  expect(problemsWith("a")).toEqual([]);
  expect(problemsWith("b")).toMatchObject([{ at: { file: "lib:web/modules/ask.js" } }]);
});

test("check passes over what only a cluster can fetch, and --local refuses it before any step", async () => {
  const folder = temporaryFolder();
  const steps = [
    { file: { path: `${folder}/written`, content: "" }, notify: "one of theirs" },
    { include: { repository: "lib", path: "base.yaml" } },
  ];
  const input = manifest("TaskBook", "web", { steps });
  const [checked, applied] = await Promise.all([
    tend(["check", "-"], { input }),
    tend(["apply", "--local", "--state-dir", folder, "-f", "-"], { input }),
  ]);
  expect(checked).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("1 include from a Repository not checked"),
  });
  expect(applied).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("only a cluster can include"),
  });
  expect(readIfAny(`${folder}/written`)).toBeUndefined();
});
