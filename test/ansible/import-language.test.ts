// Ansible and the import of its playbook must say the same things, and leave the same files.
import { join } from "node:path";
import { expect, test } from "vitest";
import { treeOf } from "../engine/support/workbench.ts";
import { launch, ok, tend } from "../support/cli.ts";
import { temporaryFolder } from "../support/temporary.ts";

const PROJECT = join(import.meta.dirname, "fixtures", "language");
/** Starts each message that is compared. */
const MARK = "> ";

async function withAnsible(playbook: string, flags: string[]) {
  const [home, out] = [temporaryFolder(), temporaryFolder()];
  const env = { HOME: home, ANSIBLE_REMOTE_TEMP: home, LC_ALL: "C.UTF-8" };
  const words = ["-i", "hosts", playbook, "-e", `out=${out}`, ...flags];
  const { stdout } = await ok(launch("ansible-playbook", words, { cwd: PROJECT, env }).ended);
  const messages = Array.from(stdout.matchAll(/^ +"msg": (".*")$/gm), ([, it]) => JSON.parse(it));
  return { said: messages.filter((it) => it.startsWith(MARK)), files: treeOf(out) };
}

async function withTend(playbook: string, flags: string[]) {
  const [cwd, out] = [temporaryFolder(), temporaryFolder()];
  const inventory = join(PROJECT, "hosts");
  await ok(
    tend(["import", "ansible", join(PROJECT, playbook), "-i", inventory, "--out", "site"], { cwd }),
  );
  const apply = ["apply", "--local", "-f", "site", "--state-dir", "state", "-o", "json"];
  const { stdout } = await ok(tend([...apply, "--var", `out=${out}`, ...flags], { cwd }));
  const said = JSON.parse(stdout)
    .runs.flatMap(({ nodes }) => Object.values(nodes))
    .flatMap(({ steps }) => steps.map(({ log = "" }) => log));
  return { said: said.filter((it) => it.startsWith(MARK)), files: treeOf(out) };
}

test.each([
  ["site.yml", [], ["handled", "page", "tries"]],
  ["tags.yml", ["--tags", "a"], []],
  ["tags.yml", ["--tags", "b", "--skip-tags", "a"], []],
])("%s %j does what it does in Ansible", async (playbook, flags, files) => {
  const [theirs, ours] = await Promise.all([
    withAnsible(playbook, flags),
    withTend(playbook, flags),
  ]);
  expect(theirs.said.length).toBeGreaterThan(1);
  expect(Object.keys(theirs.files).sort()).toEqual(files);
  expect(ours).toEqual(theirs);
});
