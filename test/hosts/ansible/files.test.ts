import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { effort } from "../../support/effort.ts";
import { consultOracle, expectSameAsAnsible } from "../support/oracle.ts";

const folder = fileURLToPath(new URL("files", import.meta.url));
const prepare = readFileSync(`${folder}/prepare.sh`, "utf8");
/** tend fetches into an empty repository, where Ansible clones. */
const ignore = [/\/checkout\/\.git$/];

const REPEATED = [
  "make a file",
  "edit it",
  "remove it",
  "never settles",
  "a temporary directory",
  "remove that",
];
/** With the tasks that Ansible, too, reports as changed at every run. */
const PLAYBOOKS = [
  { playbook: "site.yml", again: ["touch"] },
  ...effort([], [{ playbook: "rarer.yml", again: REPEATED }]),
];

test.each(PLAYBOOKS)(
  "$playbook leaves the files that Ansible does",
  async ({ playbook, again }) => {
    await expectSameAsAnsible({ folder, playbook, prepare, ignore }, again);
  },
);

test("the oracle tells when an import does something else", async () => {
  const task = "{copy: {src: /etc/machine-id, dest: /srv/id, remote_src: true}}";
  const files = { "site.yml": `- {hosts: all, gather_facts: false, tasks: [${task}]}` };
  const { differences } = await consultOracle({ files });
  expect(differences).toEqual([expect.stringMatching(/^\/srv\/id: from Ansible to tend\n/)]);
});
