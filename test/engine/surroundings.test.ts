import { rmSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { Keeper } from "../../engine/drift/keeper.ts";
import { MODULES } from "../../modules/index.ts";
import { logsOf, workbench } from "./support/workbench.ts";

test("steps inherit env, the inner wins, and a group's may read what its steps have set", async () => {
  const files = { "inner.yaml": "- {shell: 'echo $A $B $C $D', env: {C: 1.10}, register: said}" };
  const report = await workbench().apply(
    `
vars: {more: {B: inner, C: inner}}
steps:
  - env: {A: "{{ late }}", B: outer, D: "{{ omit }}"}
    steps:
      - set: {late: set}
      - {include: inner.yaml, env: "{{ more }}"}
  - {shell: "echo $A.", register: outside}
  - log: "{{ said.stdout }} {{ outside.stdout }}"`,
    { files },
  );
  expect(logsOf(report)).toEqual(["set inner 1.10 ."]);
});

test("a user who does not exist fails the step", async () => {
  const report = await workbench().apply("steps: [{command: id, runAs: nobody-at-all}]");
  expect(report.problem?.message).toBe('there is no user "nobody-at-all"');
});

test("a repair validates, and runs its handler, with the same env", async () => {
  const { apply, path, read, stateFolder } = workbench();
  await apply(`
steps:
  - file: {path: "{{ root }}/f", content: a, validate: "sh -c 'test $A = 1' %s"}
    env: {A: 1}
    notify: tell
handlers:
  - {name: tell, shell: "echo $B >> {{ root }}/told", env: {B: 2}}`);
  rmSync(path("f"));

  const quiet = () => undefined;
  const keeper = new Keeper(
    { modules: MODULES, stateFolder },
    { signal: new AbortController().signal, onNews: quiet, onPause: quiet, onTrouble: quiet },
  );
  onTestFinished(() => keeper.close());
  await keeper.obey({ busy: [], assigned: undefined, everyMs: 3_600_000 });
  await expect.poll(() => [read("f"), read("told")]).toEqual(["a", "2\n2\n"]);
});
