// What fuzzing has found.
import { expect, test } from "vitest";
import { termsOf } from "../../../cli/ansible/inventory/patterns.ts";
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

test("a folder in place of a file of tasks is a gap", async () => {
  const files = { "site.yml": playOf("- include_tasks: more"), "more/main.yml": "" };
  const { findings } = await importProject(files);
  expect(findings).toEqual([expect.stringContaining("more is not a file")]);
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
