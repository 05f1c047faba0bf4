import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, symlinkSync, truncateSync, utimesSync, writeFileSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { checkVariable } from "../../engine/check.ts";
import { MODULES } from "../../modules/index.ts";
import { layerOf, yamlMap, type Files } from "../engine/support/job.ts";
import { logsOf, statuses, workbench } from "../engine/support/workbench.ts";

/** `ask` runs one step, in which `@` is the host's folder, and says a template of its result `r`. */
function hostWith(files: Files = {}) {
  const bench = workbench(files);
  const specOf = (...steps: string[]) =>
    ["steps:", ...steps].join("\n- ").replaceAll("@", bench.root);
  const ask = async (step: string, template: string) => {
    const report = await bench.apply(specOf(`{${step}, register: r}`, `log: "${template}"`));
    return (report.problem?.message ?? logsOf(report).join()).replaceAll(bench.root, "@");
  };
  return { ...bench, specOf, ask };
}

test("stat agrees with stat(1), and has Ansible's fields in both places", async () => {
  const { ask, path } = hostWith({ a: "hello\n" });
  chmodSync(path("a"), 0o2750);
  symlinkSync("a", path("link"));
  symlinkSync("circle", path("circle"));
  const fields = "mode uid gid pw_name gr_name size inode nlink mtime|int".split(" ");
  expect(await ask("stat: @/a", fields.map((it) => `{{ r.${it} }}`).join(" "))).toBe(
    execFileSync("stat", ["--printf", "%a %u %g %U %G %s %i %h %Y", path("a")]).toString(),
  );
  const bits = "{{ [r.exists, r.stat.isreg, r.isdir, r.isgid, r.isuid, r.xgrp, r.wgrp] }}";
  expect(await ask("stat: @/a", bits)).toBe("[True, True, False, True, False, True, False]");
  expect(await ask("stat: @/link", "{{ r.islnk }} {{ r.lnk_target }} {{ r.lnk_source }}")).toBe(
    "True a @/a",
  );
  expect(await ask("stat: {path: @/link, follow: yes, checksum: sha256}", "{{ r.checksum }}")).toBe(
    execFileSync("sha256sum", [path("a")])
      .toString()
      .split(" ")[0],
  );
  expect(await ask("stat: @/circle", "{{ r.islnk }}")).toBe("True");
  expect(await ask("stat: @/a/b", "{{ r.exists }} {{ r.stat }}")).toBe("False {'exists': False}");
});

test("read gives text as it is, and never as a template", async () => {
  const { ask, path } = hostWith({
    text: "\uFEFF{{ 1 + 1 }}\r\nb",
    latin: Buffer.from("café\n", "latin1"),
    big: "",
  });
  expect(await ask("read: @/text", "{{ r.lines }} {{ r.content | length }}")).toBe(
    "['{{ 1 + 1 }}', 'b'] 15",
  );
  expect(await ask("read: @/latin", "{{ r.encoding }} {{ r.content }}")).toBe("base64 Y2Fm6Qo=");
  expect(await ask("read: {path: @/latin, encoding: latin1}", "{{ r.lines[0] }}")).toBe("café");
  expect(await ask("read: /proc/sys/kernel/ostype", "{{ r.lines[0] }}")).toBe("Linux");

  truncateSync(path("big"), 2 ** 30);
  execFileSync("mkfifo", [path("pipe")]);
  expect(await ask("read: {path: @/latin, encoding: utf-8}", "")).toBe("@/latin is not UTF-8 text");
  expect(await ask("read: @/big", "")).toMatch("@/big holds more than 16 MiB");
  expect(await ask("read: @/pipe", "")).toBe("@/pipe is a special file, not a file");
  expect(await ask("read: @/none", "")).toBe("there is no file @/none");
});

test.each([
  ["", "a.log b.txt"],
  ["name: ['*.log', 'c*'], recursive: true", "a.log d/c.txt d/e/f.log"],
  ["depth: 2, hidden: true, exclude: '?.txt'", ".h a.log"],
  ["recursive: true, exclude: e, match: '^[c-f]'", "d/c.txt"],
  ["recursive: true, contains: '^two$'", "b.txt"],
  ["recursive: true, type: directory", "d d/e"],
  ["recursive: true, type: link", "up"],
  ["olderThan: 30d", "a.log"],
  ["newerThan: 30d", "b.txt"],
])("find with {%s} lists %s", async (parameters, expected) => {
  const names = ["a.log", ".h", "d/c.txt", "d/e/f.log"];
  const { ask, path } = hostWith({
    ...Object.fromEntries(names.map((name) => [name, ""])),
    "b.txt": "one\r\ntwo\r\n",
  });
  symlinkSync(".", path("up"));
  utimesSync(path("a.log"), 0, 0);
  const said = await ask(`find: {path: [@/, @/none], ${parameters}}`, "{{ r.paths | join(' ') }}");
  expect(said.replaceAll("@/", "")).toBe(expected);
});

test("a plan's queries see its earlier changes, and say what the run then says", async () => {
  const { plan, apply, specOf } = hostWith({ "d/old": "x", "d/kept": "y" });
  const spec = specOf(
    "file: {path: @/d/old, state: absent}",
    "directory: {path: @/d/new}",
    "file: {path: @/d/new/a, content: abc, mode: 600}",
    "link: {path: @/d/link, target: new/a}",
    "{stat: {path: @/d/link, follow: true, checksum: md5}, register: s}",
    '{stat: "@/d/{{ item }}", loop: [old, new], register: each}',
    "{read: @/d/link, register: r}",
    "{find: {path: @/d, recursive: true}, register: f}",
    "waitFor: {path: @/d/new/a, match: b}",
    'log: "{{ [s.size, s.stat.mode, s.checksum, r.content, f.paths] }}"',
    "log: \"{{ each.results | map(attribute='exists') }} {{ f.files | map(attribute='size') }}\"",
    ...["s.mtime", "s.stat.inode", "f.files[1].mtime"].map((it) => `log: "{{ ${it} > 0 }}"`),
  );
  const [planned, applied] = [await plan(spec), await apply(spec)];
  expect(logsOf(planned)).toEqual(logsOf(applied).slice(0, 2));
  expect(logsOf(planned)[1]).toBe("[False, True] [1, 3]");
  expect(statuses(planned)).toBe(statuses(applied).replace(/( \w+){3}$/, " unknown".repeat(3)));
});

test.each(["stat: @", "read: @/a", "find: @", "waitFor: {path: @/b}"])(
  "%s is unknown after a command that a plan did not run",
  async (step) => {
    const { plan, specOf } = hostWith({ a: "" });
    expect(statuses(await plan(specOf("command: touch @/b", step)))).toBe("changed unknown");
  },
);

test("queries are computed values, which a plan reads through its changes", async () => {
  const { plan, apply, specOf, root } = hostWith();
  const computed = `computed:
    text: {read: "${root}/a"}
    size: {stat: "${root}/a", value: "{{ result.size }}"}
    names: {find: "${root}"}`;
  const inputs = { variables: [layerOf("site", computed)] };
  const says = ["text", "size", "names | map('basename')"].map((it) => `log: "{{ ${it} }}"`);
  const spec = specOf('file: {path: @/a, content: " {{ 1 }}\\n"}', ...says);
  expect(statuses(await plan(spec, { inputs }))).toBe("changed unchanged unknown unknown");
  expect(logsOf(await apply(spec, { inputs }))).toEqual(["1", "3", "['a']"]);

  const posting = yamlMap("computed: {a: {http: {url: 'http://localhost/', method: POST}}}");
  expect(checkVariable(posting, MODULES).problems).toMatchObject([
    { message: "a computed value needs a step that only reads" },
  ]);
});

test("waitFor waits for text in a file, and for a path to go", async () => {
  const { apply, specOf, path } = hostWith({ log: "starting\n", lock: "" });
  const report = await apply(
    specOf(
      "shell: (sleep 0.1; echo port 81 >> @/log; sleep 0.1; rm @/lock) &",
      "{waitFor: {path: @/log, match: '^port (\\d+)$'}, register: r}",
      "waitFor: {path: @/lock, state: absent}",
      "{stat: @/lock, register: lock}",
      'log: "{{ r.match_groups }} {{ lock.exists }}"',
    ),
  );
  expect(logsOf(report)).toEqual(["['81'] False"]);
  writeFileSync(path("lock"), "");
  const { problem } = await apply(specOf("waitFor: {path: @/lock, state: absent, timeout: 50ms}"));
  expect(problem?.message).toBe(`waited 50ms in vain until ${path("lock")} is gone`);
});

test("waitFor tells an open port from a closed one, and reads its greeting", async () => {
  const server = createServer((socket) => socket.on("error", () => undefined).end("SSH-2.0\r\n"));
  onTestFinished(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  const { ask, plan, specOf } = hostWith();
  const wait = (more: string) =>
    ask(`waitFor: {port: ${port}, timeout: 50ms, ${more}}`, "{{ r.match_groups }}");

  expect(await wait("match: '^SSH-(.*)$'")).toBe("['2.0']");
  expect(await wait("match: HTTP")).toMatch("has text that matches HTTP");
  expect(await wait("state: absent")).toMatch("of 127.0.0.1 is closed");
  await once(server.close(), "close");
  expect(await wait("state: absent")).toBe("[]");
  expect(await wait("")).toMatch("is open (ECONNREFUSED)");
  expect((await plan(specOf(`waitFor: {port: ${port}}`))).steps).toMatchObject([
    { name: `waitFor ${port}`, status: "unknown", note: expect.stringMatching(/^would wait/) },
  ]);
});

test("a wait ends at the step's time limit, and when the run is cancelled", async () => {
  const { apply, specOf } = hostWith();
  const late = await apply(specOf("{waitFor: {path: @/a}, timeout: 50ms}"));
  expect(late.problem?.code).toBe("Timeout");
  const cancelled = await apply(specOf("waitFor: {path: @/a}"), {
    signal: AbortSignal.timeout(100),
  });
  expect(cancelled.problem?.message).toMatch("was cancelled");
});
