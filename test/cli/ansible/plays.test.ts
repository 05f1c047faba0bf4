import { describe, expect, test } from "vitest";
import { importProject, playOf } from "./project.ts";

describe("plays", () => {
  test("become TaskBooks in order, and keep what later ones read", async () => {
    const { specs, text, run } = await importProject({
      "site.yml": `- name: Make the token
  hosts: all
  tasks:
    - set_fact: token=abc
    - set_fact: unused=1
- import_playbook: plays/web.yml
  vars: {port: 80}
`,
      "plays/web.yml": playOf('- debug: msg="{{ token }} {{ port }}"'),
    });
    expect(specs()[0].steps).toEqual([
      { set: { token: "abc" }, keep: true },
      { set: { unused: "1" } },
    ]);
    expect(text("site.yaml")).toContain("name: make-the-token\n  displayName: Make the token");
    expect(text("web.yaml")).toContain("after: [make-the-token]");
    expect((await run()).logs).toEqual(["abc 80"]);
  });

  test.each([
    ["serial: 1", { batches: [1] }, 0],
    ["serial: [1, 25%, -1]", { batches: [1, "25%", "100%"] }, 1],
    ["serial: 2\n  max_fail_percentage: 30", { batches: [2], maxFailures: "30%" }, 1],
    [
      "serial: '{{ size | default(3) }}'\n  max_fail_percentage: 0",
      { batches: [3], maxFailures: "0%" },
      1,
    ],
    ["serial: 0", undefined, 0],
  ])("%s is a rollout", async (keywords, rollout, differences) => {
    const { specs, findings } = await importProject({
      "site.yml": `- hosts: all\n  ${keywords}\n`,
    });
    expect(specs()[0].rollout).toEqual(rollout);
    expect(findings).toHaveLength(differences);
  });
});

describe("keywords", () => {
  test.each([
    ["run_once: yes, throttle: 2", { once: "first", serial: 2 }],
    ["delegate_to: '{{ lb }}'", { node: "{{ lb }}" }],
    ["become: yes, become_user: app", { runAs: "app" }],
    ["become_user: app", {}],
    ["ignore_unreachable: yes", {}],
    [
      "until: r.rc == 0, register: r, retries: 5, delay: 1",
      { register: "r", retry: { until: "r.rc == 0", attempts: 6, every: "1s" } },
    ],
    [
      "no_log: yes, ignore_errors: yes, timeout: 9",
      { secret: true, ignoreErrors: true, timeout: "9s" },
    ],
    ["environment: {A: b}, tags: 'x, y'", { env: { A: "b" }, tags: ["x", "y"] }],
    ["any_errors_fatal: yes, check_mode: yes", { barrier: true, dryRun: true }],
  ])("%s", async (keywords, fields) => {
    const { specs } = await importProject({
      "site.yml": playOf(`- {command: {argv: [id]}, ${keywords}}`),
    });
    expect(specs()[0].steps).toEqual([{ command: expect.anything(), ...fields }]);
  });

  test("what ran on the controller runs here with --local, and is reported", async () => {
    const { findings, run } = await importProject({
      "site.yml": playOf("- {local_action: command echo hi, register: r}\n- debug: var=r.stdout"),
    });
    expect(findings).toEqual([expect.stringMatching(/^gap site.yml:3 .*controller_node/)]);
    expect(await run()).toEqual({ logs: ["hi"], failure: undefined });
  });
});

test("each with_ loop goes through what Ansible's does", async () => {
  const loops = {
    "with_items: [a, [b, [c]], '{{ pair }}']": ["a", "b", "['c']", "1", "2"],
    "with_items: '{{ word }}'": ["word"],
    "with_items: '{{ ports }}'": ["http"],
    "with_subelements: [[{keys: [a, b]}], keys]": ["[{}, 'a']", "[{}, 'b']"],
    "with_list: [[a]]": ["['a']"],
    "with_dict: '{{ ports }}'": ["{'key': 'http', 'value': 80}"],
    "with_nested: [[a, b], '{{ pair }}']": ["['a', 1]", "['a', 2]", "['b', 1]", "['b', 2]"],
    "with_together: [[a], '{{ pair }}']": ["['a', 1]", "[None, 2]"],
    "with_sequence: start=1 end={{ pair[1] }} format=w%02d": ["w01", "w02"],
    "with_community.general.flattened: [a, [[b]]]": ["a", "b"],
    "with_first_found: [{files: [none.txt, '{{ word }}.txt', a-long-name-for-one-line.txt], skip: yes}]":
      ["files/word.txt"],
    "with_fileglob: ['*.txt']": ["files/word.txt"],
    "with_file: [word.txt]": ["text"],
  };
  const tasks = Object.keys(loops).map((loop) => `- debug: msg="{{ item | string }}"\n  ${loop}`);
  const { run, findings } = await importProject({
    "site.yml": `${playOf(tasks.join("\n"))}  vars: {pair: [1, 2], word: word, ports: {http: 80}}\n`,
    "files/word.txt": "text\n",
  });
  expect(findings).toEqual([]);
  expect(await run()).toEqual({ logs: Object.values(loops).flat(), failure: undefined });
});

test("the special variables of a play, a role and an inventory have their values", async () => {
  const tasks = `
- debug: msg="{{ ansible_play_hosts_all | join }} {{ ansible_limit | default('no limit') }}"
- debug: msg="{{ inventory_dir }}"
- { debug: { msg: "{{ item }}" }, with_inventory_hostnames: all }
- import_role: name=web`;
  const { run } = await importProject({
    "site.yml": playOf(tasks),
    "roles/web/tasks/main.yml": '- debug: msg="{{ ansible_role_name }}"\n',
  });
  expect(await run()).toEqual({
    logs: ["local no limit", ".", "local", "web"],
    failure: undefined,
  });
});

test("files are found where Ansible finds them, and a role's stay its own", async () => {
  const { names, run, findings } = await importProject({
    "site.yml": `- hosts: all
  vars: {os: Debian}
  vars_files: [[secret/none.yml, "settings/{{ os }}.yml"]]
  roles: [web]
  tasks:
    - include_tasks: tasks/{{ os }}.yml
    - debug: msg="{{ lookup('file', 'keys/deploy.pub') }} {{ lookup('template', 'motd.j2') }}"
`,
    "settings/Debian.yml": "size: 3",
    "keys/deploy.pub": "key",
    "keys/deploy": "not named",
    "templates/motd.j2": "of the play",
    "tasks/Debian.yml": "- import_tasks: more/last.yml",
    "tasks/more/last.yml": "- debug: var=size",
    "roles/web/meta/main.yml": "dependencies: [{role: base, greeting: hi}]",
    "roles/web/vars/main/one.yml": "one: 1",
    "roles/web/templates/motd.j2": "of the role {{ one }}",
    "roles/web/tasks/main.yml": "- debug: msg=\"{{ lookup('template', 'motd.j2') }}\"",
    "roles/base/tasks/main.yaml": "- debug: var=greeting",
    "roles/unused/tasks/main.yml": "- debug:",
  });
  expect(findings).toEqual([]);
  expect(names.filter((it) => /unused|keys/.test(it))).toEqual(["files/keys/deploy.pub"]);
  expect(await run()).toEqual({
    logs: ["hi", "of the role 1", "3", "key of the play"],
    failure: undefined,
  });
});

test("each task of a block or an import among handlers is a handler, and notifiers come first", async () => {
  const { names, run } = await importProject(
    {
      "web/tasks/main.yml":
        "- {debug: msg=task, changed_when: true, notify: ['web : second', never]}",
      "web/handlers/main.yml": `- import_tasks: more.yml
  vars: {word: first}
- name: around
  block:
    - {name: second, debug: msg=second, changed_when: true, notify: first}
  rescue: [debug: msg=rescued]
- block: [{name: never, debug: msg=never}]
  when: false
`,
      "web/handlers/more.yml": "- {name: first, debug: var=word}",
    },
    "web",
  );
  expect(names.filter((it) => it.includes("more"))).toEqual([]);
  expect(await run()).toEqual({ logs: ["task", "second", "first"], failure: undefined });
});
