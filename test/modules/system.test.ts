// What the system modules refuse or only read. test/hosts has them change a host.
import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { messageOf } from "../../apis/problem.ts";
import { logsOf, workbench } from "../engine/support/workbench.ts";
import { ED25519 } from "./support/keys.ts";

const key = (text: string) => `authorizedKey: {user: root, key: ${JSON.stringify(text)}}`;
const job = (rest: string) => `cron: {name: job, command: "true", ${rest}}`;
const rules = (text: string) => `nftables: {table: wall, rules: ${JSON.stringify(text)}}`;
const repository = (rest: string) => `packageRepository: {name: a, suite: b, key: c, ${rest}}`;

async function refusalOf(step: string) {
  const plan = workbench().plan(`steps:\n- ${step}`);
  return plan.then((report) => report.problem?.message, messageOf);
}

test.each([
  ["user: {name: -r}", "not an account's name"],
  ['user: {name: "1000"}', "not an account's name"],
  ['user: {name: a, comment: "x:0:0"}', "not a comment"],
  ['user: {name: a, shell: "/bin/sh\\nb"}', "not an absolute path"],
  ['user: {name: a, password: "$6$a$b\\nroot:c"}', "not a password hash"],
  ["user: {name: a, expires: 2031-02-29}", "not a date"],
  ['user: {name: a, groups: ["adm,sudo"]}', "not a name or an id"],
  [key(ED25519.slice(0, -4)), "not a whole public key"],
  [key(ED25519.replace("ssh-ed25519", "ssh-rsa")), "not a whole public key"],
  [key(`${ED25519.slice(0, 40)}\n${ED25519.slice(40)}`), "not a whole public key"],
  [key(`command="open ${ED25519}`), "not a whole public key"],
  [key(""), "not a whole public key"],
  [`authorizedKey: {user: root, key: ${ED25519}, options: "a b"}`, "not an sshd option"],
  ['cron: {name: backup.sh, command: "true", minute: 1}', "not a name that cron reads"],
  [job('schedule: "* * * *"'), "not a cron schedule"],
  [job('schedule: "60 * * * *"'), "not a cron schedule"],
  [job('schedule: "*/0 * * * *"'), "not a cron schedule"],
  [job('schedule: "* * * * * root id"'), "not a cron schedule"],
  [job("minute: 0, weekday: fri-mon"), "not a day of the week"],
  [job("minute: 0, month: smarch"), "not a month"],
  [job("hour: 2"), '"schedule" or "minute"'],
  ["sysctl: {name: net/../../etc/passwd, value: 1}", "not a kernel parameter's name"],
  [rules("} flush ruleset; table inet wall {"), "line 1 of the rules closes the table"],
  [rules('chain a { comment "{" } # {\n}'), "line 2 of the rules closes the table"],
  [rules('chain a {\n include "/etc/other" }'), "line 2 of the rules includes a file"],
  [rules("chain a {"), "never closed"],
  [rules('comment "a'), "never closed"],
  [rules("table inet wall {}"), "names a table"],
  ['mount: {path: /a, source: //b/c, type: cifs, options: "password=d"}', "this password"],
  ["mount: {path: /a, source: /dev/tend-none, type: ext4}", "there is no /dev/tend-none to mount"],
  ["package: [nginx, curl-]", "not a package's name"],
  [repository('url: "https://a.example/\\nTrusted: yes"'), "not one URL"],
  [repository("url: https://a.example, options: {signed-BY: /b}"), "not an option that may be set"],
  [repository('url: https://a.example, options: {b: "c\\ngpgcheck=0"}'), "must be one line"],
  [repository("url: https://a.example, fingerprint: 0123456789ABCDEF"), "not a key's fingerprint"],
  ["hostname: under_score", "not a host name"],
  ["timezone: ../../../etc/passwd", "not a time zone"],
  ['kernelModule: {name: a, options: {b: "c\\ninstall a id"}}', "not an option's value"],
])("%s is refused", async (step, message) => {
  expect(await refusalOf(step)).toContain(message);
});

test.each(["user: {name: a, password: hunter2}", key("-----BEGIN hunter2")])(
  "the refusal of %s does not repeat the value",
  async (step) => {
    expect(await refusalOf(step)).toMatch(/^(?![^]*hunter2).*this is not/);
  },
);

test("getent gives an entry's fields, and says when there is none", async () => {
  const report = await workbench().plan(`steps:
- {getent: {database: passwd, key: 0}, register: root}
- {getent: {database: group}, register: all}
- {getent: {database: passwd, key: --help}, register: nobody}
- log: "{{ root.name }} {{ root.uid + 1 }} {{ root.home }} {{ all.entries.root[1] }} {{ nobody.exists }}"
`);
  const home = execFileSync("sh", ["-c", "echo ~root"], { encoding: "utf8" }).trim();
  expect(logsOf(report)).toEqual([`root 1 ${home} 0 False`]);
});
