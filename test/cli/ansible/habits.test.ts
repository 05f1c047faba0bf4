// What private playbooks do, and public roles seldom.
import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { temporaryFolder } from "../../support/temporary.ts";
import { importProject, playOf } from "./project.ts";

test("a dependency runs once, a condition reads a number in braces, and a command has Ansible's msg", async () => {
  const { run } = await importProject({
    "site.yml": `- hosts: all
  roles: [{role: vhost, site: a}, {role: vhost, site: b}]
  tasks:
    - set_fact: {count: "{{ 1 + 1 }}"}
    - {debug: msg=two, when: "{{ count }} == 2"}
    - {command: "false", register: tried, ignore_errors: yes}
    - debug: var=tried.msg
`,
    "roles/vhost/meta/main.yml": "dependencies: [{role: logs, of: '{{ site }}'}]",
    "roles/vhost/tasks/main.yml": "- debug: var=site",
    "roles/logs/tasks/main.yml": '- debug: msg="logs of {{ of }}"',
  });
  expect((await run()).logs).toEqual(["logs of a", "a", "b", "two", "non-zero return code"]);
});

test.each(["with_fileglob: ['*.conf']", "with_items: [a.conf]"])(
  "a copy into a folder %s is one step",
  async (loop) => {
    const { specs, findings } = await importProject({
      "site.yml": playOf(`- copy: src={{ item }} dest=/etc/app/\n  ${loop}`),
      "files/a.conf": "",
    });
    expect(Object.keys(specs()[0].steps[0])).toEqual(["file", "loop"]);
    expect(findings).toEqual([]);
  },
);

test.each([
  ["debug:", undefined],
  ["import_tasks: more.yml", true],
])("a rescue around %s gives other loops keepGoing: %s", async (task, elsewhere) => {
  const looping = "{debug: , loop: [a]}";
  const { specs, yaml } = await importProject({
    "site.yml": playOf(`
- import_tasks: more.yml
- {block: [${looping}, {${task} }], rescue: [debug: ]}`),
    "more.yml": `- ${looping}`,
  });
  expect(specs()[0].steps[1].steps[0].keepGoing).toBe(true);
  expect(yaml("steps/more.yml")[0].keepGoing).toBe(elsewhere);
});

test.each([
  [`copy: {dest: /f, content: '{"a": "{{ inventory_hostname }}"}'}`, /one line of JSON/],
  ["set_fact: {ports: {80: http, 443: https}}", /keys that are numbers are now text/],
])("%s is reported", async (task, finding) => {
  const { findings } = await importProject({ "site.yml": playOf(`- ${task}`) });
  expect(findings).toEqual([expect.stringMatching(finding)]);
});

test("names with accents, in other scripts or in brackets are kept", async () => {
  const { text } = await importProject({
    "site.yml": `- {name: Déployer, hosts: all}
- {name: Сайт, hosts: all, tasks: [{name: [db], debug: }]}`,
  });
  expect(text("site.yaml")).toMatch(/name: deployer\n.*name: site\n.*Сайт.*name: "\[db\]"/s);
});

test("a loop copies files, whole folders and the contents of folders", async () => {
  const into = temporaryFolder();
  const { run } = await importProject({
    "site.yml": playOf(`- copy: src={{ item }} dest=${into}/\n  with_items: [motd, whole, open/]`),
    "files/motd": "",
    "files/whole/one": "",
    "files/open/two": "",
  });
  expect((await run()).failure).toBeUndefined();
  expect(readdirSync(into, { recursive: true }).sort()).toEqual([
    "motd",
    "two",
    "whole",
    "whole/one",
  ]);
});
