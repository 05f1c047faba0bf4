import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ok, tend } from "../../support/cli.ts";
import { temporaryFolder } from "../../support/temporary.ts";
import { playOf } from "./project.ts";

const IMPORT = ["import", "ansible", "site.yml", "--out", "out"];

test("it writes manifests that pass the check, and a report of each gap", async () => {
  const cwd = temporaryFolder({ "site.yml": playOf("- debug: msg=hi\n- pkgng: name=nginx") });
  const { stdout } = await ok(tend(IMPORT, { cwd }));
  expect(stdout).toContain('site.yml:4: not converted: the module "pkgng" has no counterpart');
  expect(stdout).toContain("1 of 2 tasks converted (50%)");
  expect(readFileSync(join(cwd, "out/REPORT.md"), "utf8")).toContain(
    '- site.yml:4: the module "pkgng"',
  );
  await ok(tend(["check", "out"], { cwd }));

  const again = await tend(IMPORT, { cwd });
  expect(again).toMatchObject({ status: 2, stderr: expect.stringContaining("out is not empty") });
  const forced = await ok(tend([...IMPORT, "--force", "-o", "json"], { cwd }));
  expect(JSON.parse(forced.stdout)).toMatchObject({
    taskBooks: ["site"],
    files: readdirSync(join(cwd, "out")).sort(),
    tasks: 2,
    converted: 1,
    findings: [{ kind: "gap", at: { file: "site.yml", line: 4 } }],
  });
});

test("bad input is shown with its line, and nothing is written", async () => {
  const cwd = temporaryFolder({ "site.yml": playOf("- debug:\n    msg: {{ name }}") });
  const { status, stderr } = await tend(IMPORT, { cwd });
  expect(status).toBe(2);
  expect(stderr).toMatch(/^site.yml:4:\d+: .*\n +4 \| +msg: \{\{ name \}\}/);
  expect(existsSync(join(cwd, "out"))).toBe(false);
});
