import { readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { SecretView } from "../../../apis/secrets/view.ts";
import { logsOf, treeOf, workbench } from "../support/workbench.ts";

function given(values: Record<string, string>, ...others: SecretView[]) {
  const viewed = Object.entries(values).map(([key, value]) => ({ key, value, version: value }));
  return {
    inputs: { secrets: [{ name: "db", values: viewed, target: { all: true } }, ...others] },
  };
}

const book = (...steps: object[]) => JSON.stringify({ steps });
const conf = (content: string) => ({ file: { path: "{{ root }}/conf", content } });
const PASSWORD = "{{ secrets.db.password }}";
const DOWN: SecretView = {
  name: "down",
  values: [],
  problem: { code: "Environment", message: "Vault is away", remedy: "Wait." },
};

test.each([
  ["{{ secrets.db.pasword | default('x') }}", 'Secret "db" has no key "pasword"'],
  ["{{ secrets.db.get('pasword', 'x') }}", 'Secret "db" has no key "pasword"'],
  ["{{ 'x' if secrets.db.pasword is undefined }}", 'Secret "db" has no key "pasword"'],
  ["{{ (secrets.bd | default({})).password | default('x') }}", 'there is no Secret "bd"'],
  ["{{ secrets.get('bd', 'x') }}", 'there is no Secret "bd"'],
  ["{{ secrets.down.password | default('x', true) }}", "Vault is away"],
  ["{{ indirect | default('x') }}", "Vault is away"],
  ["{{ lookup('vars', 'indirect', default='x') }}", "Vault is away"],
  ["{{ lookup('vars', 'indirect', errors='ignore') | default('x', true) }}", "Vault is away"],
  [
    "{{ ['down'] | map('extract', secrets, 'password') | map('default', 'x') | join }}",
    "Vault is away",
  ],
])("%s fails, and writes nothing", async (content, message) => {
  const { apply, root } = workbench();
  const step = { ...conf(content), vars: { indirect: "{{ secrets.down.password }}" } };
  const report = await apply(book(step), given({ password: "s3cret" }, DOWN));
  expect(report.problem?.message).toContain(message);
  expect(treeOf(root)).toEqual({});
});

test("a value is never a template, however far it is passed, and its file is private", async () => {
  const { apply, root } = workbench();
  const steps = [
    { set: { copy: `<${PASSWORD}>` } },
    { ...conf("{{ item }}"), loop: ["{{ copy }}"] },
  ];
  await apply(book(...steps), given({ password: "{{ 6*7 }}" }));
  expect(treeOf(root)).toEqual({ conf: "600 <{{ 6*7 }}>" });
});

test("a run reads just the keys that it looks up", async () => {
  const { run } = workbench();
  const { reads } = await run(book({ log: PASSWORD }), given({ password: "s3cret", other: "x" }));
  expect(reads).toEqual(["secret:db", "secret:db/password"]);
});

test.each(["q7", "7", "true", "!!**##", "a.b"])("the value %s is hidden too", async (password) => {
  const { apply } = workbench();
  const log = `<${PASSWORD}> <{{ secrets.db.password | b64encode }}> aq7z`;
  expect(logsOf(await apply(book({ log }), given({ password })))).toEqual([
    "<[secret]> <[secret]> aq7z",
  ]);
});

test.each([
  "secrets.db.password | hash('md5')",
  "secrets.db.password | password_hash('sha512', rounds=1000)",
  "('salt' ~ secrets.db.password) | upper | hash('sha1')",
  "secrets.db.password.swapcase()",
  "secrets.db.password.split(':')[1]",
  "[secrets.db.password] | map('reverse') | first",
])("%s is as secret as the value", async (expression) => {
  const { apply } = workbench();
  const report = await apply(
    book({ log: `{{ ${expression} }}` }),
    given({ password: "user:hunter2" }),
  );
  expect(logsOf(report)).toEqual(["[secret]"]);
});

test("what only passes a secret by is not hidden", async () => {
  const { apply } = workbench();
  const log =
    "{{ 'plain' | default(secrets.db.password) }} {{ ('key: ' ~ secrets.db.password) | trim }}";
  expect(logsOf(await apply(book({ log }), given({ password: "s3cret" })))).toEqual([
    "plain key: [secret]",
  ]);
});

test("a value that the node has is hidden in a run that does not read it", async () => {
  const { apply } = workbench({ conf: "admin s3cret" });
  const steps = [{ command: "cat {{ root }}/conf", register: "it" }, { log: "{{ it.stdout }}" }];
  const report = await apply(book(...steps), given({ user: "admin", password: "s3cret" }));
  expect(logsOf(report)).toEqual(["admin [secret]"]);
});

test("the old value stays hidden when it is rotated, and when its Secret is gone", async () => {
  const { apply, plan } = workbench({ conf: "set-by-hand\n" });
  const reports = [
    await apply(book(conf(`${PASSWORD}\n`)), given({ password: "first-one" })),
    await apply(book(conf(`${PASSWORD}\n`)), given({ password: "q7" })),
    await plan(book(conf("public\n")), { name: "site" }),
    await apply(book(conf("public\n"))),
  ];
  expect(reports.map(({ steps }) => steps[0]?.diff?.split("@@\n")[1])).toEqual([
    "-[secret]\n+[secret]\n",
    "-[secret]\n+[secret]\n",
    "-[secret]\n+public\n",
    "-[secret]\n+public\n",
  ]);
});

test("a retry that looks nothing up again still knows a secret for one", async () => {
  const { apply, write, root } = workbench();
  const spec = book(
    { set: { copy: PASSWORD } },
    { command: "test -e {{ root }}/open" },
    conf("{{ copy }}"),
  );
  const extras = given({ password: "q7" });
  await apply(spec, { ...extras, job: { isResumable: true } });
  write("open", "");
  await apply(spec, { ...extras, run: "site-2", job: { isResumable: true, retries: ["site-1"] } });
  expect(treeOf(root)["conf"]).toBe("600 q7");
});

test("a node forgets old secrets, but not those of a TaskBook that it still keeps", async () => {
  const { apply, stateFolder } = workbench();
  const folder = join(stateFolder, "journal", "secrets");
  await apply(book(conf(PASSWORD)), { ...given({ password: "still-here" }), name: "kept" });
  await apply(book({ log: PASSWORD }), { ...given({ password: "long-gone" }), name: "gone" });
  for (const name of readdirSync(folder)) utimesSync(join(folder, name), 0, 0);

  await apply(book({ log: "another run" }));
  expect(Object.values(treeOf(folder))).toEqual([expect.stringContaining("still-here")]);
});
