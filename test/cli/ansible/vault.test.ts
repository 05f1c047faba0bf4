import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { encrypted, inline } from "../../support/ansible-vault.ts";
import { ok, tend } from "../../support/cli.ts";
import { temporaryFolder } from "../../support/temporary.ts";
import { importProject } from "./fleet-support.ts";

const OPENED = { inventories: ["hosts"], vault: { vaultPasswordFile: ["password"] } };

const PROJECT = {
  password: "right\n",
  hosts: "[web]\nw1\nw2 ansible_become_pass=hunter-sudo\n[db]\nd1\n[mail]\nm1",
  "group_vars/all/vars.yml": 'db_password: "{{ vault_db }}"',
  "group_vars/all/vault.yml": encrypted(
    "# hunter-remark\nvault_db: hunter-db\nvault_mail: hunter-mail\nvault_spare: hunter-spare",
    "right",
  ),
  "host_vars/w1.yml": `token: ${inline("hunter-token", "right")}`,
  "roles/db/defaults/main.yml": `salt: ${inline("hunter-salt", "right")}`,
  "roles/db/tasks/main.yml": '- shell: "echo {{ db_password }} {{ salt }} > {{ to }}"',
  "site.yml": `
    - {hosts: db, roles: [db]}
    - hosts: web
      tasks:
        - debug: {msg: "{{ token | default('none') }} {{ ansible_become_pass | default('') }}"}
        - {command: "true {{ vault_mail }}", delegate_to: m1}`,
};

test("each secret is sealed for the nodes that read it, and --local opens it with its key", async () => {
  const { allText, findings, nodesOf, apply, folder } = await importProject(PROJECT, OPENED);
  expect(allText + findings).not.toContain("hunter");
  const names = ["vault_db", "salt", "token", "ansible_become_pass", "vault_mail", "vault_spare"];
  expect(names.map((name) => nodesOf("Secret", name).join())).toEqual([
    "d1",
    "d1",
    "w1",
    "w2",
    "m1,w1,w2",
    "",
  ]);

  const flags = ["--node", "d1", "--var", `to=${folder}/written`, "-v"];
  expect((await ok(apply(...flags))).stdout).not.toContain("hunter");
  expect(readFileSync(join(folder, "written"), "utf8")).toBe("hunter-db hunter-salt\n");
  rmSync(join(folder, "local.key"));
  expect((await apply(...flags)).stderr).toContain("TEND_KEY_FILE");
});

test("a wrong password writes nothing", async () => {
  const cwd = temporaryFolder({ ...PROJECT, password: "wrong" });
  const before = readdirSync(cwd);
  const env = { ANSIBLE_VAULT_PASSWORD_FILE: "password", TEND_KEY_FILE: "key" };
  expect(await tend(["import", "ansible", "site.yml", "--out", "out"], { cwd, env })).toMatchObject(
    {
      status: 2,
      stderr: expect.stringMatching(/vault.yml:1:1: this is encrypted with another vault password/),
    },
  );
  expect(readdirSync(cwd)).toEqual(before);
});

test("without a password each value is reported, and fails the step that reads it", async () => {
  const { findings, apply } = await importProject(PROJECT, { inventories: ["hosts"] });
  const reason = "is encrypted, and the import was given no vault password";
  for (const place of ["w1.yml:1: token", "main.yml:1: salt", "vault.yml:1: this file"]) {
    expect(findings).toContain(`${place} ${reason}`);
  }
  expect((await apply("--node", "w1")).stderr).toContain(`token ${reason}`);
  expect((await apply("--node", "d1")).stderr).toMatch(/vault_db .*vault.yml, which is encrypted/);
});

test("a fault in an encrypted file is placed, and not quoted", async () => {
  const files = { ...PROJECT, "group_vars/db": encrypted("a: 1\nb: *hunter", "right") };
  const error = await importProject(files, OPENED).catch((it) => it);
  expect(error).toMatchObject({ at: { line: 2 } });
  expect(JSON.stringify(error.all)).not.toContain("hunter");
});
