// What fuzzing has found.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { importAnsible } from "../../../cli/ansible/import.ts";
import { addressOf } from "../../../cli/ansible/inventory/host-names.ts";
import { termsOf } from "../../../cli/ansible/inventory/patterns.ts";
import { temporaryFolder } from "../../support/temporary.ts";
import { importProject as importFleet } from "./fleet-support.ts";
import { importProject, playOf } from "./project.ts";

test.each([
  ["- hosts: all\n  tasks: []\n- hosts: all\n  environment: 0", 3, "expected a map"],
  ["- hosts: all\n  handlers:\n    - {name: a, debug: , listen: [null]}", 3, "expected text"],
  ["- hosts: all\n  tasks:\n    - debug:\n    - {debug: , listen: a}", 4, "only a handler"],
])("what cannot be made sound is refused at its line: %j", async (playbook, line, reason) => {
  await expect(importProject({ "site.yml": playbook })).rejects.toMatchObject({
    message: expect.stringContaining(reason),
    at: { file: expect.stringMatching(/site\.yml$/), line },
  });
});

test("a play's long name is cut to what a display name may hold", async () => {
  const { text } = await importProject({
    "site.yml": `- {hosts: all, name: ${"😀x".repeat(200)}}`,
  });
  expect(text("site.yaml")).toMatch(/displayName: "?(?:😀x){84}"?\n/);
});

test.each(["(", "a+", "x".repeat(40_000)])("a register's name is no pattern: %#", async (name) => {
  const task = `- {command: "true", register: "${name}", changed_when: a, failed_when: aa.changed}`;
  const { counts } = await importProject({ "site.yml": playOf(task) });
  expect(counts).toEqual({ tasks: 1, converted: name.startsWith("x") ? 1 : 0 });
});

test.each(["more", '""'])("a folder in place of a file of tasks is a gap: %s", async (name) => {
  const tasks = `- include_tasks: tasks/a.yml\n- include_tasks: {file: ${name}}`;
  const files = { "site.yml": playOf(tasks), "tasks/a.yml": "", "more/main.yml": "" };
  const { findings } = await importProject(files);
  expect(findings).toEqual([expect.stringMatching(/^gap site.yml:4 .* is a folder/)]);
});

test.each(["\0", "\f", "\u0085", "\u2028"])("%j stays in its comment", async (character) => {
  const hosts = `a\n[all:vars]\n; one${character}two\nport=1`;
  const files = { "site.yml": "- hosts: all", hosts };
  const { text } = await importFleet(files, { inventories: ["hosts"] });
  expect(text("inventory.yaml")).toContain("# one two\n");
});

test("brackets that are never closed take linear time", () => {
  expect(termsOf(`web[0:1]:db${"[".repeat(1_000_000)}`)).toEqual(["web[0:1]", "db"]);
});

test("a pipe in place of a file of tasks is not waited for", async () => {
  const folder = temporaryFolder({ "site.yml": playOf("- import_tasks: pipe.yml") });
  execFileSync("mkfifo", [join(folder, "pipe.yml")]);
  const request = { path: join(folder, "site.yml"), inventories: [], rolePaths: [] };
  await expect(importAnsible(request)).rejects.toThrow("pipe.yml is not a file");
});

test("colons in a host's brackets take linear time", () => {
  const host = `[${":".repeat(1_000_000)}`;
  expect(addressOf(host).port).toBeUndefined();
  expect(addressOf("[2001:db8::1]:22")).toEqual({ host: "2001:db8::1", port: 22n });
});

test.each([".a", " + a", " | trim", "[0]"])("a long chain of %j is a gap", async (link) => {
  const findingsOf = async (links: number) => {
    const task = `- debug: {msg: "{{ a${link.repeat(links)} }}"}`;
    return (await importProject({ "site.yml": playOf(task) })).findings;
  };
  expect(await findingsOf(290)).toEqual([]);
  expect(await findingsOf(5000)).toEqual([expect.stringMatching(/^gap site.yml:3 .*300 deep/)]);
});
