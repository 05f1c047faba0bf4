// One playbook of templates, conditions and commands, run by Ansible and by tend after an import.
import { cpSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { treeOf } from "../engine/support/workbench.ts";
import { launch, ok, tend } from "../support/cli.ts";
import { temporaryFolder } from "../support/temporary.ts";

test("the import writes what the playbook does", async () => {
  const top = temporaryFolder();
  const [cwd, original, imported] = ["project", "original", "imported"].map((it) => join(top, it));
  cpSync(new URL("fixtures/import-templates", import.meta.url), cwd!, { recursive: true });
  for (const folder of [original!, imported!]) mkdirSync(folder);
  const given = ["site.yml", "-i", "inventory.ini"];
  const env = { HOME: top, ANSIBLE_REMOTE_TEMP: top, ANSIBLE_PIPELINING: "1", LC_ALL: "C.UTF-8" };

  const variables = `out=${original} ansible_python_interpreter=/usr/bin/python3`;
  const playing = launch("ansible-playbook", [...given, "-c", "local", "-e", variables], {
    cwd,
    env,
  });
  const importAndApply = async () => {
    await ok(tend(["import", "ansible", ...given, "--out", "../out"], { cwd }));
    const flags = ["--local", "--state-dir", "../state", "--var", `out=${imported}`];
    await ok(tend(["apply", "-f", "../out", ...flags], { cwd, env }));
  };
  await Promise.all([ok(playing.ended), importAndApply()]);

  const written = treeOf(original!);
  expect(Object.keys(written)).toEqual(["commands", "greeting", "made.1", "mode", "names", "raw"]);
  expect(treeOf(imported!)).toEqual(written);
});
