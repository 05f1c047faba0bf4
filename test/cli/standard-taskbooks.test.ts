import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { STANDARD_TASKBOOKS } from "../../apis/standard-taskbooks.ts";
import { ROOT, tend } from "../support/cli.ts";
import { manifest } from "../support/manifests.ts";
import { temporaryFolder } from "../support/temporary.ts";

/** Only ever checks or plans: applied, these would change the machine. */
function run(command: string[], steps: object[], files = {}) {
  const site = manifest("TaskBook", "site", { target: { all: true }, steps });
  return tend([...command, "site.yaml"], { cwd: temporaryFolder({ "site.yaml": site, ...files }) });
}

test("every file in taskbooks/ can be included", () => {
  const files = readdirSync(join(ROOT, "taskbooks"));
  expect(files.map((name) => `tend/${name.replace(".yaml", "")}`)).toEqual(STANDARD_TASKBOOKS);
});

test.each(STANDARD_TASKBOOKS)("the manual has exactly the params of %s", (name) => {
  const text = readFileSync(join(ROOT, "taskbooks", `${name.slice("tend/".length)}.yaml`), "utf8");
  const manual = readFileSync(join(ROOT, "docs", "standard-taskbooks.md"), "utf8");
  const section = manual.split("\n## ").find((part) => part.startsWith(`${name}\n`)) ?? "";
  expect(section.match(/(?<=^\| `)\w+/gm)).toEqual(Object.keys(parse(text).params));
});

test("all of them check without a warning, also through a templated name", async () => {
  const steps = [{ include: "tend/{{ item }}", loop: ["base"] }];
  expect(await run(["check", "--strict"], steps)).toMatchObject({ status: 0, stderr: "" });
});

test.each([
  [{ include: "tend/ngnix-site" }, 'Did you mean "tend/nginx-site"?'],
  [{ include: "tend/ssh.yaml" }, 'Did you mean "tend/ssh"?'],
  [{ include: "tend/ssh" }, 'needs a value for its param "admin"'],
  [{ include: "tend/firewall", vars: { tcp_port: [80] } }, 'Did you mean "tcp_ports"?'],
])("check finds the mistake in %j", async (step, message) => {
  const { status, stderr } = await run(["check", "--strict"], [step]);
  expect(stderr).toMatch(/^site.yaml:\d+/);
  expect(stderr).toContain(message);
  expect(status).toBe(2);
});

test("a folder of the user's own may be called tend", async () => {
  const files = { "steps/tend/ssh.yaml": "- log: my own" };
  const plan = ["plan", "--local", "--state-dir", "state", "-f"];
  const { stdout } = await run(plan, [{ include: "tend/ssh.yaml" }], files);
  expect(stdout).toContain("my own");
});

test.each([
  ["users", { users: [{ name: "ops", sshkeys: [] }] }, "no fields but name, ssh_keys"],
  ["users", { users: ["ops"] }, "a list of maps"],
  ["users", { users: [{ name: "ops", ssh_keys: "" }] }, "an SSH key is blank"],
  ["ssh", { admin: "ops", allow_users: ["dev\nPort 23"] }, "a list of names"],
  ["consul", { token: "short", gossip_key: "k".repeat(32) }, "token has 16 or more"],
  ["rabbitmq", { username: "a", password: "b", address: "::1\nlog = x" }, "address is an IP"],
  ["firewall", { tcp_ports: ["80 drop"] }, "a port is a number"],
  ["firewall", { trusted: ["office"] }, "addresses or networks"],
  ["nginx-site", { site: "../shop" }, "site is a name"],
  ["nginx-site", { site: "shop", proxy_to: "http://app; root /" }, "only extra_config"],
  ["nginx-site", { site: "shop", certificate: "/etc/shop.crt" }, "give both"],
  ["patch", { reboot: true }, "if_required, always or never"],
  ["role-ingress", { ports: ["http"] }, "ports is a list of numbers"],
  ["role-work", { runtime: "docker" }, "crun or runc"],
  ["service", { service: "app", command: "app --serve" }, "command is a list"],
  ["service", { service: "app", command: ["app"], description: "a\nUser=root" }, "one line"],
])("tend/%s refuses %j in its first steps", async (name, vars, message) => {
  const plan = ["plan", "--local", "--state-dir", "state", "-f"];
  const { status, stdout, stderr } = await run(plan, [{ include: `tend/${name}`, vars }]);
  expect(stdout + stderr).toContain(message);
  expect(status).toBe(1);
});
