import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { encrypted } from "../support/ansible-vault.ts";
import { ok, tend } from "../support/cli.ts";
import { useCluster } from "../support/cluster.ts";
import { temporaryFolder } from "../support/temporary.ts";

const cluster = useCluster("--store", "embedded", "--nodes", "4");

const note = (text: string) => `shell: "echo {{ inventory_hostname }} ${text} >> {{ diary }}"`;

const SITE = `
- name: prepare
  hosts: db
  tasks:
    - ${note("{{ password }}")}
- name: roll
  hosts: web
  serial: 1
  max_fail_percentage: 50
  tasks:
    - command: echo {{ inventory_hostname }}-token
      run_once: true
      register: token
    - ${note("asks for {{ port }}")}
      delegate_to: "{{ groups.db[0] }}"
    - fail: {msg: sick}
      when: is_sick | default(false)
    - ${note("{{ ansible_play_batch | join }} of {{ ansible_play_hosts_all | join }}")}
- name: finish
  hosts: all
  serial: 1
  tasks:
    - ${note("{{ token.stdout | default('has none') }}")}
`;

test("what was imported with no cluster at hand can be applied to one", async () => {
  const folder = temporaryFolder({
    "site.yml": `- {hosts: n4, tasks: [${JSON.stringify({ shell: "echo {{ word }} > {{ to }}" })}]}`,
    "host_vars/n4": encrypted("word: hunter-three", "right"),
    password: "right",
  });
  const env = { TEND_KEY_FILE: join(folder, "key"), ANSIBLE_VAULT_PASSWORD_FILE: "password" };
  await ok(tend(["import", "ansible", "site.yml", "--out", "out"], { cwd: folder, env }));
  const applying = ["apply", "-f", join(folder, "out"), "--var", `to=${folder}/written`];
  await ok(cluster.tend(applying, { env }));
  expect(readFileSync(join(folder, "written"), "utf8")).toBe("hunter-three\n");
});

test("an imported playbook keeps the order of its plays, and each node gets its own", async () => {
  const folder = temporaryFolder({
    "site.yml": SITE,
    password: "right",
    hosts: "[db]\nn3\n[web]\nn1 is_sick=True\nn2 port=81\n[web:vars]\nport=80",
    "group_vars/db.yml": encrypted("password: hunter-two", "right"),
  });
  const [inside, env] = [(name: string) => join(folder, name), { TEND_KEY_FILE: `${folder}/key` }];
  const flags = ["-i", inside("hosts"), "--vault-password-file", inside("password")];
  const words = ["import", "ansible", inside("site.yml"), ...flags, "--out", inside("out")];
  await ok(cluster.tend(words, { env }));

  const applying = ["apply", "-f", inside("out"), "--var", `diary=${inside("diary")}`];
  const { status, stdout } = await cluster.tend([...applying, "-o", "json"]);
  expect(readFileSync(inside("diary"), "utf8").trim().split("\n")).toEqual([
    "n3 hunter-two",
    "n1 asks for 80",
    "n2 asks for 81",
    "n2 n2 of n1n2",
    "n3 has none",
    "n2 n1-token",
  ]);
  expect([status, stdout.includes("hunter")]).toEqual([1, false]);
  expect(Object.keys(JSON.parse(stdout).runs[2].nodes)).toEqual(["n1", "n2", "n3"]);
  expect((await cluster.json(["get", "secret", "password"])).spec.target).toEqual({
    groups: ["db"],
  });
});
