// What the comparison with Ansible on real hosts cannot show: gaps, differences and refusals.
import { existsSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { temporaryFolder } from "../../support/temporary.ts";
import { importProject, playOf } from "./project.ts";

test.each([
  ["file: {path: /f, mode: 0600, setype: etc_t}", /^difference .*"setype"/],
  ['lineinfile: {path: /f, line: "a\\nb"}', /^gap .*several lines/],
  [
    "unarchive: {src: /a, dest: /d, remote_src: true, extra_opts: [--xform, s/a/b/]}",
    /^gap .*--xform/,
  ],
  ["get_url: {url: 'ftp://example.com/a', dest: /a}", /^gap .*"url"/],
  ["wait_for: {port: 80, state: drained}", /^gap .*drained/],
  ["fetch: {src: /f, dest: here}", /^gap .*no controller/],
  ["htpasswd: {path: /f, name: a, password: b}", /^difference .*hashed anew/],
])("%s is reported", async (task, finding) => {
  const { findings } = await importProject({ "site.yml": playOf(`- ${task}`) });
  expect(findings).toEqual([expect.stringMatching(finding)]);
});

test("a file with a secret is as readable as Ansible makes it, and an empty name removes nothing", async () => {
  const root = temporaryFolder({ "d/kept": "", "old/f": "" });
  const { run } = await importProject({
    "site.yml": playOf(`
- {copy: {content: unseen, dest: ${root}/f}, no_log: true}
- file: {path: "${root}/{{ item }}", state: absent}
  loop: [old/, ""]`),
  });
  expect((await run()).failure).toMatch("could remove more than was meant");
  expect(statSync(`${root}/f`).mode & 0o777).toBe(0o644);
  expect([existsSync(`${root}/old`), existsSync(`${root}/d/kept`)]).toEqual([false, true]);
});
