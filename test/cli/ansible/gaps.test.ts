import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { importAnsible } from "../../../cli/ansible/import.ts";
import { temporaryFolder } from "../../support/temporary.ts";
import { importProject, playOf } from "./project.ts";

describe("a task that cannot be converted", () => {
  test("fails only where it is reached, even with ignore_errors", async () => {
    const { findings, counts, run } = await importProject({
      "site.yml": playOf(`
- pkgng: name=nginx
  when: os == 'FreeBSD'
  register: installed
  ignore_errors: yes
- pkgng: name={{ item }}
  with_items: []
- debug: msg="skipped {{ installed is skipped }}"`),
    });
    expect(findings).toEqual([
      'gap site.yml:3 the module "pkgng" has no counterpart',
      'gap site.yml:7 the module "pkgng" has no counterpart',
    ]);
    expect(counts).toEqual({ tasks: 3, converted: 1 });
    expect(await run("--var", "os=Debian")).toEqual({ logs: ["skipped True"], failure: undefined });
    expect((await run("--var", "os=FreeBSD")).failure).toMatch(/site.yml:3\): the module "pkgng"/);
  });

  test.each([
    ["debug: {msg: a, colour: red}", '"colour" of debug has no counterpart'],
    ["debug: hello", 'debug is given "hello", which is no key=value'],
    ["{debug: , wen: x}", 'this task has both "debug" and "wen"'],
    ["name: alone", "this task names no module"],
    ["{debug: , loop: [a], with_items: [b]}", "this task has two loops"],
    ["{debug: , async: 9, poll: 0}", "cannot be left running in the background"],
    ["{set_fact: a=1, delegate_to: x, delegate_facts: yes}", "another node's variables"],
    ["include_tasks: nowhere.yml", 'there is no file "nowhere.yml"'],
    ["include_role: name=nowhere", 'the role "nowhere" was not found'],
    ["{block: [], with_items: [a]}", 'a block cannot have "with_items"'],
    ["{debug: , notify: nobody}", 'there is no handler "nobody"'],
    ["uri: {url: 'http://a', body_format: constructor}", '"body_format" of uri has no counterpart'],
    // These are found by the check of the output.
    ["{debug: , register: not a name}", "a variable name"],
    ["{debug: , timeout: soon}", "duration"],
  ])("%s is reported with its line", async (task, reason) => {
    const { findings, text } = await importProject({ "site.yml": playOf(`- debug:\n- ${task}`) });
    expect(findings).toEqual([expect.stringMatching(/^gap site.yml:4 /)]);
    expect(findings[0]).toContain(reason);
    expect(text("site.yaml")).toContain("Not converted from Ansible");
  });

  test("a module of the project's own is not taken for Ansible's of that name", async () => {
    const { findings } = await importProject({
      "site.yml": playOf("- debug:"),
      "library/debug.py": "",
    });
    expect(findings).toEqual([expect.stringContaining("a module of the project's own")]);
  });
});

describe("a broken file", () => {
  const role = (main: string) => ({
    "web/tasks/main.yml": main,
    "web/tasks/bsd.yml": "- a: b\n c: d\n",
  });

  test("is a gap if Ansible would read it only on reaching it", async () => {
    const { findings, run } = await importProject(
      role("- {include_tasks: bsd.yml, when: false}\n- debug: msg=on"),
      "web",
    );
    expect(findings).toEqual([
      expect.stringMatching(/^gap web\/tasks\/bsd.yml:2 this file cannot be read/),
    ]);
    expect(await run()).toEqual({ logs: ["on"], failure: undefined });
  });

  test("is an error if Ansible would not start", async () => {
    await expect(importProject(role("- import_tasks: bsd.yml"), "web")).rejects.toMatchObject({
      code: "Syntax",
      at: { line: 2 },
    });
  });

  test.each([
    ["", "holds no list of plays"],
    ["- debug: msg=hi", 'it has no "hosts"'],
    ["- import_playbook: site.yml", "imports itself"],
    ["- import_playbook: other.yml", 'there is no playbook "other.yml"'],
    ["- {hosts: all, tasks: [hello]}", "expected a task, found text"],
  ])("the playbook %j is refused", async (playbook, message) => {
    await expect(importProject({ "site.yml": playbook })).rejects.toThrow(message);
  });
});

test("a collection is not taken for a role", async () => {
  const files = {
    "all/galaxy.yml": "",
    "all/meta/runtime.yml": "",
    "all/roles/a/tasks/main.yml": "",
  };
  await expect(importProject(files, "all")).rejects.toThrow("is no role");
});

test("a role cannot bring this machine's files into the output", async () => {
  const outside = join(temporaryFolder({ "private.yml": "key: hidden" }), "private.yml");
  const role = join(
    temporaryFolder({ "web/tasks/main.yml": `- include_vars: ${outside}`, "web/files/motd": "" }),
    "web",
  );
  for (const folder of ["files", "tasks"]) symlinkSync(outside, join(role, folder, "link.yml"));
  symlinkSync(join(outside, ".."), join(role, "vars"));

  const { output, report } = await importAnsible({ path: role, inventories: [], rolePaths: [] });
  expect([...output.files.keys()].sort()).toEqual([
    "REPORT.md",
    "roles/web/files/motd",
    "roles/web/steps/main.yml",
    "web.yaml",
  ]);
  expect(report.all).toHaveLength(4);
});

test("a variable that no template can name is left out, and does not stop the import", async () => {
  const { findings, text } = await importProject({
    "site.yml": "- hosts: all\n  vars: {2nd: b}\n  tasks: [{debug: {var: port}}]",
    "group_vars/all.yml": "port: 80\nhttp-port: 8080",
  });
  expect(findings).toEqual([
    expect.stringMatching(/^difference group_vars\/all.yml:2 "http-port" was left out/),
    expect.stringMatching(/^difference site.yml:2 "2nd" was left out/),
  ]);
  expect(text("inventory.yaml")).toContain("port: 80\n");
});

test("a word that every JavaScript object has is no keyword of a play", async () => {
  const { findings } = await importProject({ "site.yml": "- hosts: all\n  constructor: 1" });
  expect(findings).toEqual(['gap site.yml:2 a play cannot have "constructor"']);
});
