import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { launchTend, ok, tend } from "../support/cli.ts";
import { readIfAny } from "../support/cluster.ts";
import { documents, manifest } from "../support/manifests.ts";
import { temporaryFolder } from "../support/temporary.ts";

function site(content: string, spec: object = {}, ...others: string[]) {
  const folder = temporaryFolder();
  const file = join(folder, "out");
  const steps = [{ name: "out", file: { path: file, content } }];
  const input = documents(manifest("TaskBook", "site", { steps, ...spec }), ...others);
  const local = (command: string, ...flags: string[]) =>
    tend([command, "--local", "-f", "-", "--state-dir", join(folder, "state"), ...flags], {
      input,
    });
  return { folder, file, local };
}

test("plan shows a diff and writes nothing, apply does it, and then there is nothing to do", async () => {
  const { folder, file, local } = site("hello {{ node.name }}\n");
  const plan = await local("plan", "--exit-code");
  expect(plan).toMatchObject({ status: 3, stdout: expect.stringContaining("+hello local") });
  expect(readdirSync(folder)).toEqual([]);

  const { runs } = JSON.parse((await ok(local("apply", "-o", "json"))).stdout);
  expect(runs).toMatchObject([
    {
      taskBook: "site",
      status: "succeeded",
      nodes: { local: { changed: 1, steps: [{ name: "out" }] } },
    },
  ]);
  expect(readIfAny(file)).toBe("hello local\n");
  expect((await local("plan", "--exit-code")).status).toBe(0);
  expect((await ok(local("apply", "-o", "yaml"))).stdout).toContain("unchanged: 1");
});

test.each([
  ["8080", "{{ v + 1 }}", "8081"],
  ["1.10", "{{ v }}", "1.10"],
  ["false", "{{ 'y' if v else 'n' }}", "n"],
  ["[a, b]", "{{ v[1] }}", "b"],
  ["a: b # c=d", "{{ v }}", "a: b # c=d"],
  ["'007'", "{{ v is string }}!", "True!"],
  ["", "<{{ v }}>", "<>"],
])("--var v=%s", async (value, template, written) => {
  const { file, local } = site(template, { vars: { v: "default" } });
  await ok(local("apply", "--var", `v=${value}`));
  expect(readIfAny(file)).toBe(written);
});

test("the host gets the Variables of the nodes that the TaskBook targets, and no others", async () => {
  const variable = (name: string, target: object) =>
    manifest("Variable", name, { target, values: { [name]: "set" } });
  const { file, local } = site(
    "{{ by_group }} {{ by_label }} {{ elsewhere | default('unset') }}",
    { target: { groups: ["web"] } },
    manifest("NodeGroup", "web", { selector: "role=web" }),
    variable("by_group", { groups: ["web"] }),
    variable("by_label", { selector: "role=web" }),
    variable("elsewhere", { groups: ["db"] }),
  );
  await ok(local("apply"));
  expect(readIfAny(file)).toBe("set set unset");
});

test("a manual TaskBook is not run by an apply", async () => {
  const { file, local } = site("x", { mode: "manual" });
  expect((await ok(local("apply"))).stderr).toContain("no continuous TaskBook");
  expect(existsSync(file)).toBe(false);
});

test("one bad object stops the good ones, and a failed step exits 1 with its line", async () => {
  const invalid = site("x", {}, manifest("Varaible", "v"));
  expect(await invalid.local("apply")).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/^<stdin>:3:\d+: .*Did you mean "Variable"\?/s),
  });
  expect(existsSync(invalid.file)).toBe(false);

  expect(await site("{{ prot }}", { vars: { port: 1 } }).local("apply")).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^<stdin>:1:\d+: .*prot.*Did you mean "port"\?/s),
  });
});

test("a second apply waits for no one, and Ctrl-C ends the first one's command", async () => {
  const folder = temporaryFolder();
  const steps = [{ shell: `echo $$ > ${folder}/pid; exec sleep 60` }];
  const args = ["apply", "--local", "-f", "-", "--state-dir", join(folder, "state")];
  const input = manifest("TaskBook", "slow", { steps });
  const first = launchTend(args, { input });
  await expect.poll(() => readIfAny(join(folder, "pid"))).toMatch(/^\d+\n$/);
  expect((await tend(args, { input })).stderr).toContain("another tend process");

  first.child.kill("SIGINT");
  expect((await first.ended).status).toBe(1);
  expect(existsSync(`/proc/${readIfAny(join(folder, "pid"))?.trim()}`)).toBe(false);
});

test("a failure that is ignored still says why", async () => {
  const steps = [{ shell: "echo no room >&2; exit 3", ignoreErrors: true }];
  const { stdout } = await ok(site("", { steps }).local("apply"));
  expect(stdout).toMatch(/failed .*\(ignored: .*no room\)/);
});

test("the YAML library's debugging switches do not reach the output", async () => {
  const invocation = {
    input: manifest("TaskBook", "t", { steps: [] }),
    env: { LOG_STREAM: "app", LOG_TOKENS: "1" },
  };
  const { stdout } = await ok(tend(["plan", "--local", "-f", "-", "-o", "json"], invocation));
  expect(JSON.parse(stdout).runs).toHaveLength(1);
});
