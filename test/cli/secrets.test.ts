import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { generateIdentity, identityToRecipient } from "age-encryption";
import { expect, test } from "vitest";
import { readYaml } from "../../apis/manifests/yaml.ts";
import { unseal } from "../../apis/secrets/sealing.ts";
import { ok, tend } from "../support/cli.ts";
import { temporaryFolder } from "../support/temporary.ts";

const HEAD =
  "apiVersion: v1alpha\nkind: Secret\nmetadata: {name: db}\nspec:\n  target: {all: true}\n";

const SLIPS = [
  `${HEAD}  values: {password: "MARK}`,
  `${HEAD}  values: {password: *MARK}`,
  `${HEAD}  values: {password: !MARK x}`,
  `${HEAD}  values: {password:MARK}`,
  `${HEAD}  values: {password: abc,MARK}`,
  `${HEAD}  values: {password: abc,MARK,MARK}`,
  `${HEAD}  values: {password: [MARK]}`,
  `${HEAD}  values: {password: "\\qMARK"}`,
  `${HEAD}  values:\n    password: |MARK`,
  `${HEAD}  values:\n    password: @MARK`,
  `${HEAD}  values:\n    password: a: MARK`,
  `${HEAD}  values:\n    password: x\n    password: MARK`,
  `${HEAD}  values:\n\tpassword: MARK`,
  `${HEAD}  values: MARK`,
  `${HEAD}  values:\n  password: MARK`,
  `${HEAD}  values:\n  password:MARK: x`,
  `${HEAD}  vaules: {password: MARK}`,
  `${HEAD}  sealed: {password: MARK}`,
  `${HEAD}  generate: {password: MARK}`,
  `${HEAD}  generate: {}\n---\n  values: {password: MARK}`,
  `${HEAD.replaceAll("\n", "\r\n")}  values: {password: "MARK}\r\n`,
  "{apiVersion: v1alpha, kind: Secert, metadata: {name: db}, spec: {values: {a: MARK}}}",
  '{"apiVersion": "v1alpha", "kind": "secrets", "metadata": {}, "spec": {"values": {"a": "MARK"}}}',
  "{apiVersion: v1alpha, metadata: {name: db}, spec: {values: {a: MARK}}}",
];

test("no slip in a Secret's manifest has its value printed", async () => {
  const files = Object.fromEntries(SLIPS.map((text, index) => [`${index}.yaml`, text]));
  const cwd = temporaryFolder({
    ...files,
    "other.yaml": `${HEAD}  generate: {}\n---\nkind: Variable\nspec: [SHOWN`,
  });
  const { stdout, stderr, status } = await tend(["check", ".", "-o", "json"], { cwd });

  expect(status).toBe(2);
  const faulted = new Set(
    JSON.parse(stdout).problems.map(({ at }: { at: { file: string } }) => at.file),
  );
  expect(Object.keys(files).filter((name) => !faulted.has(name))).toEqual([]);
  expect((stdout + stderr).split("\n").filter((line) => line.includes("MARK"))).toEqual([]);
  expect(stderr).toContain("SHOWN");
});

test("--local reads given values, and keeps generated ones until they are rotated", async () => {
  const site = `${HEAD}  values: {pin: 0123}\n  generate: {key: {length: 16, characters: hex}}\n---
apiVersion: v1alpha
kind: TaskBook
metadata: {name: app}
spec: {steps: [{file: {path: "{{ out }}", content: "{{ secrets.db.pin }} {{ secrets.db.key }}"}}]}`;
  const cwd = temporaryFolder({ "site.yaml": site });
  const [out, state] = [join(cwd, "out"), ["--local", "--state-dir", "state"]];
  const run = (verb: string, ...flags: string[]) =>
    ok(tend([verb, "-f", "site.yaml", "--var", `out=${out}`, ...state, ...flags], { cwd }));

  expect((await run("plan")).stdout).toContain("+[secret] [secret]");
  expect(existsSync(join(cwd, "state"))).toBe(false);
  await run("apply");
  const first = readFileSync(out, "utf8");
  expect(first).toMatch(/^0123 [\da-f]{16}$/);
  await run("plan", "--exit-code");

  await ok(tend(["secret", "rotate", "db", ...state], { cwd }));
  const { stdout } = await run("apply", "--diff");
  expect(readFileSync(out, "utf8")).not.toBe(first);
  expect(stdout).not.toMatch(/0123|[\da-f]{16}/);
});

test("seal -f turns a manifest's values into sealed ones, with no cluster", async () => {
  const identity = await generateIdentity();
  const cwd = temporaryFolder();
  writeFileSync(join(cwd, "plain.yaml"), `${HEAD}  values: {key: "line\\nline\\n"}`);
  const env = { TEND_RECIPIENT: await identityToRecipient(identity) };
  const { stdout } = await ok(
    tend(["secret", "seal", "-f", "plain.yaml", "-n", "shop"], { cwd, env }),
  );

  const [document] = readYaml(stdout, "sealed.yaml");
  expect(
    document
      ?.get("spec")
      ?.entries()
      .map(([key]) => key),
  ).toEqual(["target", "sealed"]);
  const sealed = document?.closest(["spec", "sealed", "key"]).value as string;
  const slot = { namespace: "shop", name: "db", key: "key" };
  expect(await unseal(sealed, slot, [identity])).toBe("line\nline\n");

  const mistaken = await tend(["secret", "seal", "db", "key", "--recipient", identity], {
    input: "x",
  });
  expect([mistaken.status, mistaken.stderr.includes(identity)]).toEqual([2, false]);
});
