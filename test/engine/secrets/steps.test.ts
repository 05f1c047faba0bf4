import { readFileSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { logsOf, statuses, treeOf, workbench } from "../support/workbench.ts";

const FETCH =
  '{command: {run: "cat {{ root }}/vault", readOnly: true}, register: pw, secret: true}';
const CONFIG = '{file: {path: "{{ root }}/conf", content: "user=app\\npass={{ pw.stdout }}\\n"}}';
const book = (...steps: string[]) => `steps: [${steps.join(", ")}]`;

test("a secret shows nowhere in a report or in progress, however it is encoded", async () => {
  const { apply } = workbench({ vault: "hunter two/ü\n" });
  const progress: string[] = [];
  const report = await apply(
    book(
      FETCH,
      '{log: "{{ pw.stdout | b64encode }} {{ pw.stdout | urlencode }} {{ pw.stdout | to_json }}"}',
      '{name: each, log: "{{ item }}", loop: "{{ pw.stdout_lines }}"}',
      '{shell: "echo {{ pw.stdout }} >&2; false"}',
    ),
    { onProgress: ({ step }) => progress.push(step) },
  );

  expect(logsOf(report)).toEqual(['[secret] [secret] "[secret]"', "[secret]"]);
  expect(progress).toContain("each ([secret])");
  expect(report.problem?.message).toBe("the command exited with status 1\n[secret]");
  expect(JSON.stringify([report, progress])).not.toContain("hunter");
});

test("a secret step shows neither its output, its items nor its values, however short", async () => {
  const { apply, plan } = workbench();
  const steps = [
    '{log: "{{ item }}", loop: [q7], secret: true}',
    '{shell: "echo {{ pin }}; false", vars: {pin: q7}, secret: true}',
  ];
  const [planned, report] = [await plan(book(...steps)), await apply(book(...steps))];

  expect(report.problem?.message).toBe("the command exited with status 1 (its output is secret)");
  expect(planned.steps[1]?.note).toBe("would run: [secret]");
  expect(JSON.stringify([planned, report])).not.toContain("q7");
});

test("a rotation shows neither the new value nor the old, even one set by hand", async () => {
  const { apply, plan, write, read } = workbench({
    vault: "second",
    conf: "user=app\npass=first\n",
  });
  const hunk = " user=app\n-[secret]\n+pass=[secret]\n";

  expect((await plan(book(FETCH, CONFIG))).steps[1]?.diff).toContain(hunk);
  expect((await apply(book(FETCH, CONFIG))).steps[1]?.diff).toContain(hunk);
  write("vault", "third");
  expect((await apply(book(FETCH, CONFIG))).steps[1]?.diff).toContain(hunk);
  expect(read("conf")).toBe("user=app\npass=third\n");
});

test("what has no secret step at hand hides it too: drift, revert, removal and a neighbour", async () => {
  const { apply, plan, drift, revert, write } = workbench({ vault: "swordfish" });
  await apply(book(FETCH, CONFIG));
  const edit = `mode: manual\n${book('{line: {path: "{{ root }}/conf", line: more}}')}`;
  const removal = book('{file: {path: "{{ root }}/conf", state: absent}}');
  const diffs = [
    (await plan(edit, { name: "other" })).steps[0]?.diff,
    (await plan(removal)).steps[0]?.diff,
  ];
  write("conf", "");
  diffs.push((await drift())[0]?.diff);
  write("conf", "user=app\npass=swordfish\n");
  diffs.push((await revert("site-1")).steps[0]?.diff);

  for (const diff of diffs) expect(diff).toContain("[secret]");
  expect(diffs.join()).not.toContain("swordfish");
});

test("a new file is private if it holds a secret, and only then", async () => {
  const { apply, root, path } = workbench({ vault: "swordfish", old: "" });
  const report = await apply(
    book(
      '{read: "{{ root }}/vault", register: pw, secret: true}',
      '{set: {derived: "{{ pw.content | upper }}"}, secret: true}',
      '{file: {path: "{{ root }}/encoded", content: "{{ pw.content | b64encode }}"}}',
      '{file: {path: "{{ root }}/derived", content: "{{ derived }}"}}',
      '{file: {path: "{{ root }}/marked", content: abc}, secret: true}',
      '{file: {path: "{{ root }}/copy", from: "{{ root }}/vault"}}',
      '{ini: {path: "{{ root }}/ini", key: a, value: "{{ pw.content }}", create: true}}',
      '{file: {path: "{{ root }}/told", content: "{{ pw.content }}", mode: "0640"}}',
      '{file: {path: "{{ root }}/old", content: "{{ pw.content }}"}}',
      '{file: {path: "{{ root }}/plain", content: "charset {{ pw.encoding }}"}}',
    ),
  );
  rmSync(path("vault"));

  const modes = Object.entries(treeOf(root)).map(([name, file]) => `${name} ${file.slice(0, 3)}`);
  expect(modes.join()).toBe(
    "copy 600,derived 600,encoded 600,ini 600,marked 600,old 644,plain 644,told 640",
  );
  expect(report.steps[4]?.diff).toContain("marked: [secret]");
});

test("a binary secret is written byte for byte, privately", async () => {
  const key = Buffer.from([0, 255, 10, 13, 200, 1, 2, 3, 4]);
  const { apply, root, path } = workbench({ key });
  const report = await apply(
    book(
      '{read: "{{ root }}/key", register: key, once: run, secret: true}',
      '{file: {path: "{{ root }}/copy", content: "{{ key.content }}", encoding: "{{ key.encoding }}"}}',
    ),
  );

  expect(statuses(report)).toBe("unchanged changed");
  expect(readFileSync(path("copy"))).toEqual(key);
  expect(treeOf(root)["copy"]).toMatch(/^600 /);
});

test("a secret step's problem quotes none of its values, and what `stat` finds is no secret", async () => {
  const { apply, root } = workbench({ key: "" });
  const failed = await apply(book(`{fail: "{{ 'hun' ~ 'ter' }}", secret: true}`));
  expect(JSON.stringify(failed)).not.toContain("hunter");

  const stat = '{stat: "{{ root }}/key", register: key, secret: true}';
  await apply(book(stat, '{file: {path: "{{ root }}/site", content: "{{ key.pw_name }}"}}'));
  expect(treeOf(root)["site"]).toMatch(/^644 /);
});
