import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { RunReport } from "../../../apis/report.ts";
import { importAnsible } from "../../../cli/ansible/import.ts";
import { ok } from "../../support/cli.ts";
import { temporaryFolder } from "../../support/temporary.ts";
import { importProject } from "./fleet-support.ts";

const HOSTS = { inventories: ["hosts"] };

const PLAYS = `
  - {name: front, hosts: web, tasks: [{set_fact: {seen: "{{ port }}"}}]}
  - {name: back, hosts: db, tasks: [{debug: {msg: "db"}}]}
  - {name: every, hosts: all, tasks: [{debug: {msg: "{{ inventory_hostname }} {{ group_names }} {{ seen | default(0) }}"}}]}
  - {name: here, hosts: localhost, tasks: [{debug: {msg: "{{ inventory_hostname }} {{ port }}"}}]}`;

async function logsOf(command: Parameters<typeof ok>[0]) {
  const runs: RunReport[] = JSON.parse((await ok(command)).stdout).runs;
  return runs.flatMap(({ nodes }) => nodes["local"]!.steps.flatMap(({ log }) => log ?? []));
}

test("--local stands in for the host that --node names, or for the only one", async () => {
  const files = { "site.yml": PLAYS, "group_vars/all": "port: 1", "host_vars/w2": "port: 2" };
  const many = await importProject({ ...files, hosts: "[web]\nw[1:2]\n[db]\nd1" }, HOSTS);
  expect(await logsOf(many.apply("--node", "w2", "-o", "json"))).toEqual(["w2 ['web'] 2"]);
  expect(await many.apply("--node", "w3")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('no node "w3"'),
  });

  const one = await importProject({ ...files, hosts: "[web]\nw2\n[db]" }, HOSTS);
  expect(await logsOf(one.apply("-o", "json"))).toEqual(["w2 ['web'] 2", "localhost 1"]);
  expect(one.findings).toContain('site.yml:3: no host of the inventory matches "db"');
});

test("the order of a group's hosts holds in templates, and in a play's batches", async () => {
  const msg = "{{ groups.db | join }} {{ groups[which] | join }}";
  const site = [
    { hosts: "db", serial: [1, 2], vars: { which: "_x" }, tasks: [{ debug: { msg } }] },
  ];
  const files = { "site.yml": JSON.stringify(site), hosts: "[db]\nc\ne\nd\na\nb\n[_x]\na" };
  const { apply, text } = await importProject(files, HOSTS);
  expect(await logsOf(apply("-o", "json"))).toEqual(["cedab a"]);
  expect(text("site.yaml")).toMatch(/order:\s+- nodes: \[c\]\s+- nodes: \[e, d\]\s+batches/);
});

test("names and comments are kept, and what cannot be is reported", async () => {
  const { text, findings } = await importProject(
    {
      hosts: `# The shop.\n[_web]\nw1 ansible_user=me ansible_password=hunter2 # the old one
        #w0 ansible_password=hunter1\nfe80::1\n[_web:vars]\n; Not 80.\nport=8080`,
      "group_vars/_web.yml": "# Shown to visitors.\nmotd: hello # briefly",
    },
    HOSTS,
  );
  const written = text("inventory.yaml");
  for (const kept of ["# The shop.", "w1 # the old one", "# Not 80.", "hello # briefly"]) {
    expect(written).toContain(kept);
  }
  expect(written + findings).not.toContain("hunter");
  expect(findings).toContain("hosts:3: left out ansible_user, ansible_password");
  expect(findings).toContain('hosts:2: no NodeGroup can be called "_web", so this one is web');
  expect(findings).toContain('hosts:5: no node can be called "fe80::1", so this one is fe80-1');
});

test("group_vars count without an inventory too", async () => {
  const { targetOf, findings } = await importProject({
    "site.yml": "- hosts: web",
    "group_vars/web/main.yml": "a: 1",
    "host_vars/w1.yml": "a: 2",
  });
  expect(targetOf("Variable", "web-main")).toEqual({ groups: ["web"] });
  expect(targetOf("Variable", "w1")).toEqual({ nodes: ["w1"] });
  expect(findings).toContain("a cluster needs a NodeGroup for web");
});

test.each([
  ["[web]\nw1 port", 2, "expected NAME=VALUE"],
  ["[web]\nw1 a='b", 2, "quote"],
  ["[web servers]", 1, "heading"],
  ["[web]\nport=80", 2, "not a host's name"],
  ["\n[wbe:vars]\na=1", 2, 'no group "wbe"'],
  ["[a:children]\nb\n[b:children]\na", 4, "inside itself"],
  ["w[01:5]", 1, "ends differ"],
  ["w[1:9999][1:9999]", 1, "at most 100000 hosts"],
  ["web:\n  hosts:\n    - w1", 3, "expected a map, found a list"],
  ["---\nplugin: aws_ec2", 2, "settings of a plugin"],
])("the inventory %j is refused", async (hosts, line, message) => {
  await expect(importProject({ hosts }, HOSTS)).rejects.toMatchObject({
    at: { line },
    message: expect.stringContaining(message),
  });
});

test("a script is never run", async () => {
  const folder = temporaryFolder({
    "site.yml": "- hosts: all",
    script: '#!/bin/sh\ntouch "$0.ran"',
  });
  const [path, script] = [join(folder, "site.yml"), join(folder, "script")];
  chmodSync(script, 0o755);
  await expect(importAnsible({ path, inventories: [script], rolePaths: [] })).rejects.toMatchObject(
    {
      remedy: expect.stringContaining("--list -y"),
    },
  );
  expect(existsSync(`${script}.ran`)).toBe(false);
});
