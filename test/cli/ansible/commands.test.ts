import { expect, test } from "vitest";
import { importProject, playOf } from "./project.ts";

const VARIABLES = "- set_fact: { home: /srv, flags: -v, blank: a b }";

async function converted(task: string, files = {}) {
  const { specs, findings } = await importProject({
    "site.yml": playOf(`${VARIABLES}\n- ${task}`),
    ...files,
  });
  return { step: specs()[0].steps[1], findings };
}

test.each([
  [
    "command: '{{ home }}/run {{ ansible_fqdn }} \"{{ blank }}\" {{ blank | quote }}'",
    { command: '{{ home }}/run {{ facts.fqdn }} "{{ blank }}" {{ blank }}' },
  ],
  [
    "command: run {{ flags }} -a{{ blank }} -b{{ unset }}",
    { command: "run {{ flags | raw }} -a{{ blank | raw }} -b{{ unset | raw }}" },
  ],
  ["command: ls ~/a", { command: { run: "ls ~/a", expand: true } }],
  [
    "command: make chdir=src creates=a.out",
    { command: { run: "make", cwd: "~/src", creates: "a.out" } },
  ],
  [
    "{ command: make, args: { chdir: '{{ unset | default(omit) }}' } }",
    { command: { run: "make", cwd: "{{ unset | default(omit) }}" } },
  ],
  ["shell: date > stamp", { shell: { run: "date > stamp", cwd: "~" } }],
  ["shell: cat {{ blank | quote }} | wc", { shell: "cat {{ blank }} | wc" }],
  ["shell: echo `cat {{ blank | quote }}`", { shell: "echo `cat {{ blank | quote | raw }}`" }],
  [
    "{ shell: { cmd: cat, stdin: a, stdin_add_newline: no } }",
    { shell: { run: "cat", stdin: "a" } },
  ],
  [
    "{ raw: uptime, check_mode: no, changed_when: no }",
    { shell: { run: "uptime", readOnly: true }, changedWhen: false },
  ],
  ["pause: minutes=2", { waitFor: { delay: "2m" } }],
  ["pause: seconds={{ unset }}", { waitFor: { delay: "{{ unset | int }}s" } }],
])("%s", async (task, step) => {
  expect(await converted(task)).toEqual({ step, findings: [] });
});

test("each value that reaches a shell unquoted is reported, in Ansible's words", async () => {
  expect(
    await converted('shell: echo "{{ blank }}" {{ ansible_fqdn }} {{ home | quote }}'),
  ).toEqual({
    step: { shell: 'echo "{{ blank | raw }}" {{ facts.fqdn | raw }} {{ home }}' },
    findings: [
      "unquoted site.yml:4 {{ blank }} reaches the shell as code",
      "unquoted site.yml:4 {{ ansible_fqdn }} reaches the shell as code",
    ],
  });
});

test.each([
  ["pause: prompt=Sure?", /^gap site.yml:4 a run cannot wait for a person/],
  ["script: binary", /^gap site.yml:4 the script binary is not text/],
  ["command: '{{ playbook_dir }}/run'", /^difference site.yml:4 .* is not on the node/],
  ["{ command: make, check_mode: no }", /^difference site.yml:4 a plan does not run it/],
])("%s is reported", async (task, finding) => {
  const { findings } = await converted(task, { "files/binary": Buffer.from([0xff]) });
  expect(findings).toEqual([expect.stringMatching(finding)]);
});

test("a snapshot of facts is kept for the later play that reads it", async () => {
  const plays = ["- package_facts:", "- debug: var=ansible_facts.packages"].map(playOf);
  const { specs } = await importProject({ "site.yml": plays.join("") });
  expect(specs()[0].steps).toMatchObject([{ register: "package_facts", keep: true }]);
});
