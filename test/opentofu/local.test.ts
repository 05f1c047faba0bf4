import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { launchTend } from "../support/cli.ts";
import { book, diary } from "../support/fleet.ts";
import { temporaryFolder, writeFiles } from "../support/temporary.ts";
import { CONFIGURATION, filesHolding, filesIn, PASSWORD, useTofu } from "./support.ts";

const tofu = useTofu();

function site(files: Record<string, string> = {}) {
  const folder = temporaryFolder({ "net/main.tf": CONFIGURATION, "tmp/.keep": "", ...files });
  const launch = (verb: string, parameters: object, ...after: object[]) => {
    const opentofu = { ...tofu, name: "net", source: "net", ...parameters };
    const steps = [{ opentofu, register: "net" }, ...after];
    writeFiles(folder, { "site.yaml": book("site", { steps }) });
    const words = [verb, "-f", "site.yaml", "--local", "--state-dir", "state", "-o", "json"];
    return launchTend(words, { cwd: folder, env: { TMPDIR: join(folder, "tmp") } });
  };
  const run = async (...given: Parameters<typeof launch>) =>
    JSON.parse((await launch(...given).ended).stdout).runs[0].nodes.local;
  return { folder, launch, run, state: join(folder, "state/opentofu/states/default/net.tfstate") };
}

test("it plans, applies, changes nothing a second time, and destroys", async () => {
  const { folder, run, state } = site({ "net/.terraform/providers/large": "stays at home" });
  const label = `$(touch x) "\${a}" 'b' \\`;
  const vars = { label, sizes: [1, { big: "{{ 2 ** 70 }}" }] };
  const [out, said] = [join(folder, "out"), { log: "{{ net.outputs.label }}" }];
  const written = { file: { path: out, content: "{{ net.sensitive_outputs.token }}" } };

  const planned = await run("plan", { vars }, said, written);
  expect(planned.steps).toMatchObject([
    { status: "changed" },
    { log: label },
    { status: "unknown" },
  ]);
  expect(planned.steps[0].diff).toMatch(/^\+ +resource "terraform_data" "first"/m);
  expect(planned.steps[0].diff).toContain("Plan: 2 to add");
  expect([existsSync(join(folder, "state")), readdirSync(join(folder, "tmp"))]).toEqual([
    false,
    [".keep"],
  ]);

  const telling = { log: "{{ net.sensitive_outputs.token }} {{ net.outputs.sizes[1].big }}" };
  const applied = await run("apply", { vars }, said, written, telling);
  expect(applied).toMatchObject({ status: "succeeded", changed: 2 });
  expect(applied.steps[3].log).toBe("[secret] 1180591620717411303424");
  expect(readFileSync(out, "utf8")).toMatch(/^token-[\da-f]{32}$/);
  expect(JSON.stringify(applied)).not.toMatch(/token-/);
  // OpenTofu does not take the output `copied` for sensitive.
  expect(JSON.stringify(applied)).not.toContain(PASSWORD);
  expect([out, state].map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o600]);
  expect(filesHolding(PASSWORD, folder).sort()).toEqual([join(folder, "net/main.tf"), state]);

  const saved = readFileSync(state, "utf8");
  expect(await run("apply", { vars }, written)).toMatchObject({ changed: 0, unchanged: 2 });
  // OpenTofu's own plan shows the old password, as `output`.
  const { diff } = (await run("plan", { vars: { ...vars, password: "another-one" } })).steps[0];
  expect(diff).toContain('output = "[secret]"');
  expect(diff).not.toMatch(new RegExp(`${PASSWORD}|another-one`));
  const guarded = await run("apply", { state: "absent", allowDestroy: false });
  expect(guarded.problem.message).toContain("would destroy terraform_data.first");
  expect(readFileSync(state, "utf8")).toBe(saved);

  expect((await run("apply", { state: "absent" })).steps[0].diff).toContain("2 to destroy");
  expect(filesIn(join(folder, "state/opentofu"))).toEqual([]);
  expect(await run("apply", { state: "absent" })).toMatchObject({ changed: 0, unchanged: 1 });
});

test("a folder on the node is left as it was, and may use modules beside its root", async () => {
  const { folder, run } = site({ "net/prod/main.tf": 'module "all" { source = "./.." }' });
  const before = filesIn(join(folder, "net"));
  const applied = await run("apply", { source: undefined, path: `${folder}/net`, root: "prod" });
  expect(applied.steps[0].diff).toContain("module.all.terraform_data.first will be created");
  expect([applied.status, filesIn(join(folder, "net"))]).toEqual(["succeeded", before]);
});

test("what would make things twice, or of the wrong kind, is refused", async () => {
  const { folder, launch, run, state } = site({
    "remote/main.tf": 'terraform {\n  backend "local" { path = "elsewhere" }\n}',
    "used/main.tf": CONFIGURATION,
    "used/terraform.tfstate": "{}",
  });
  const refusal = async (parameters: object) => (await run("apply", parameters)).problem.message;
  expect(await refusal({ vars: { lable: "x" } })).toContain('declares no variable "lable"');
  expect(await refusal({ source: "remote" })).toContain("names a backend of its own");
  expect(await refusal({ source: undefined, path: `${folder}/used` })).toContain(
    "has a terraform.tfstate",
  );
  expect((await launch("apply", { source: "used" }).ended).stderr).toContain("unencrypted");
  expect(existsSync(state)).toBe(false);
});

test("after tend is killed, the next run waits for OpenTofu and takes up its state", async () => {
  const { launch, run, state } = site();
  const { folder, has, latch, open } = diary();
  const vars = { script: `touch ${folder}/begun; ${latch("go")}; echo >> ${folder}/made` };
  const { child, ended } = launch("apply", { vars });
  await expect.poll(() => has("begun")).toBe(true);
  child.kill("SIGKILL");
  await ended;

  expect((await run("apply", { vars })).problem.message).toContain("is still changing the state");
  open("go");
  await expect
    .poll(() => run("apply", { vars }))
    .toMatchObject({ status: "succeeded", changed: 0 });
  expect(readFileSync(join(folder, "made"), "utf8")).toBe("\n");
  expect(JSON.parse(readFileSync(state, "utf8")).resources).toHaveLength(2);
});
