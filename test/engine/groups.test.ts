import { chmodSync, existsSync, symlinkSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { logsOf, statuses, treeOf, workbench } from "./support/workbench.ts";

describe("a group", () => {
  test("shares its vars, condition and loop, and tests the condition once", async () => {
    const report = await workbench().apply(`
vars: {go: true}
steps:
  - loop: [a, b]
    as: outer
    when: go or outer == "b"
    vars: {label: "<{{ outer }}>"}
    steps:
      - set: {go: false}
      - {log: "{{ label }}{{ item }}", loop: [1, 2]}`);
    expect(logsOf(report)).toEqual(["<a>1", "<a>2", "<b>1", "<b>2"]);
  });

  test("works out its vars with its own item, not that of a loop inside", async () => {
    const report = await workbench().apply(`
steps:
  - loop: [{name: web, ports: [80, 443]}]
    vars: {site: "{{ item.name }}"}
    steps: [{log: "{{ site }}:{{ item }}", loop: "{{ item.ports }}"}]`);
    expect(logsOf(report)).toEqual(["web:80", "web:443"]);
  });

  test("that is skipped reports and registers each of its steps", async () => {
    const report = await workbench().apply(`
steps:
  - when: false
    steps: [{command: "false", register: inner}, {log: "{{ nothing }}", loop: "{{ nowhere }}"}]
    rescue: [{log: rescued}]
    always: [{log: always}]
  - log: "{{ inner is skipped }}"`);
    expect(statuses(report)).toBe("skipped skipped skipped unchanged");
    expect(logsOf(report)).toEqual(["True"]);
  });

  test("notifies and registers for all its steps", async () => {
    const { apply } = workbench();
    const spec = `
steps:
  - steps: [{log: first}, {file: {path: "{{ root }}/a", content: a}}]
    notify: tell
    register: group
  - log: "{{ group.changed }}"
handlers: [{name: tell, log: told}]`;
    expect(logsOf(await apply(spec))).toEqual(["first", "True", "told"]);
    expect(logsOf(await apply(spec))).toEqual(["first", "False"]);
  });

  test("with ignoreErrors stops at its failure, and the run goes on", async () => {
    const report = await workbench().apply(`
steps:
  - {steps: [{fail: no}, {log: unreached}], ignoreErrors: yes, register: group}
  - log: "{{ group.failed }} {{ group.msg }}"`);
    expect(report).toMatchObject({ status: "succeeded", steps: [{ note: "ignored" }, {}] });
    expect(logsOf(report)).toEqual(["True no"]);
  });

  test("has one time limit for all its steps, and none for its clean-up", async () => {
    const report = await workbench().apply(`
steps:
  - timeout: 200ms
    steps: [{command: sleep 60, ignoreErrors: true}, {log: unreached}]
    always: [{command: "true"}]`);
    expect(statuses(report)).toBe("failed failed changed");
    expect(report.problem?.message).toContain("time limit of its group");
  });
});

describe("rescue and always", () => {
  test("rescue sees the failure and what the failed step registered", async () => {
    const report = await workbench().apply(`
steps:
  - steps:
      - {name: try, shell: "echo oops >&2; exit 3", register: tried}
      - log: unreached
    rescue: [{log: "{{ failure.step }} {{ failure.rc }} {{ tried.stderr }}"}]
    always: [{log: always}]
    register: group
  - log: "{{ group.failed }} {{ failure is defined }}"`);
    expect(report).toMatchObject({ status: "succeeded", failed: 1 });
    expect(report.steps[0]).toMatchObject({ status: "failed", note: "rescued" });
    expect(logsOf(report)).toEqual(["try 3 oops", "always", "False False"]);
  });

  test.each([
    ["[{log: a}]", "[{log: r}]", "[{log: z}]", ["a", "z", "after"], undefined],
    ["[{fail: a}]", "[]", "[{log: z}]", ["z"], "a"],
    ["[{fail: a}]", "[{fail: r}, {log: r}]", "[{log: z}]", ["z"], "r"],
    ["[{log: a}]", "[{log: r}]", "[{fail: z}]", ["a"], "z"],
    ["[{fail: a}]", "[]", "[{fail: z}]", [], "a"],
    [
      "[{steps: [{fail: a}], always: [{log: inner}]}]",
      "[{log: r}]",
      "[]",
      ["inner", "r", "after"],
      undefined,
    ],
    ['[{log: "{{ nothing }}"}]', "[{log: r}]", "[]", ["r", "after"], undefined],
  ])("steps %s, rescue %s, always %s", async (steps, rescue, always, logs, message) => {
    const report = await workbench().apply(
      `steps: [{steps: ${steps}, rescue: ${rescue}, always: ${always}}, {log: after}]`,
    );
    expect(logsOf(report)).toEqual(logs);
    expect(report.problem?.message).toBe(message);
  });

  test("a cancellation is not rescued", async () => {
    const stop = new AbortController();
    const report = await workbench().apply(
      "steps: [{steps: [{command: sleep 60}], rescue: [{log: r}], ignoreErrors: true}, {log: after}]",
      { signal: stop.signal, onProcess: () => stop.abort() },
    );
    expect(report.status).toBe("failed");
    expect(logsOf(report)).toEqual([]);
  });
});

describe("validate", () => {
  const site = (check: string, more = "") => `
steps:
  - {file: {path: "{{ root }}/outside", content: new}, notify: earlier}
  - validate: ${check}
    steps:
      - {line: {path: "{{ root }}/main.conf", match: old, line: new, mode: "0600"}, notify: [reload, earlier]}
      - line: {path: "{{ root }}/main.conf", line: more}
      - directory: {path: "{{ root }}/conf.d/deep"}
      - file: {path: "{{ root }}/conf.d/deep/site.conf", content: site}
      - file: {path: "{{ root }}/old.conf", state: absent}
      - link: {path: "{{ root }}/current", target: new}
${more}
handlers: [{name: reload, log: reloaded}, {name: earlier, log: earlier}]`;

  function host() {
    const bench = workbench({ "main.conf": "old\n", "old.conf": "kept" });
    chmodSync(bench.path("main.conf"), 0o640);
    symlinkSync("old", bench.path("current"));
    return { ...bench, before: { ...treeOf(bench.root), outside: "644 new" } };
  }

  test("that passes lets the changes and their handlers stand, and is not run again", async () => {
    const { apply, read } = host();
    const spec = site("grep -q more {{ root }}/main.conf");
    const report = await apply(spec);
    expect(report.steps.at(-3)).toMatchObject({ name: expect.stringMatching(/^validate grep/) });
    expect(logsOf(report)).toEqual(["reloaded", "earlier"]);
    expect(read("main.conf")).toBe("new\nmore\n");
    expect(statuses(await apply(spec))).toBe(Array(7).fill("unchanged").join(" "));
  });

  test("that fails restores the files, and drops only the group's notifications", async () => {
    const { apply, root, before } = host();
    const report = await apply(site(`sh -c 'echo bad directive >&2; exit 1'`));
    expect(report.problem).toMatchObject({
      message: expect.stringContaining("bad directive"),
      remedy: expect.stringContaining("files were restored"),
      at: { line: 4 },
    });
    expect(report.steps.map(({ note }) => note ?? "-").join()).toBe(`-,${"undone,".repeat(6)}-`);
    expect(treeOf(root)).toEqual(before);
    const later =
      "steps: []\nhandlers: [{name: reload, log: reloaded}, {name: earlier, log: earlier}]";
    expect(logsOf(await apply(later))).toEqual(["earlier"]);
  });

  test("restores after a step that fails halfway, before rescue", async () => {
    const { apply, root, before } = host();
    const more = `      - fail: halfway
    rescue: [{command: "cat {{ root }}/main.conf", register: seen}, {log: "{{ seen.stdout }}"}]`;
    expect(logsOf(await apply(site('"true"', more)))).toEqual(["old", "earlier"]);
    expect(treeOf(root)).toEqual(before);
  });

  test("restores when the run is cancelled", async () => {
    const { apply, root, before } = host();
    const stop = new AbortController();
    await apply(site("sleep 60"), { signal: stop.signal, onProcess: () => stop.abort() });
    expect(treeOf(root)).toEqual(before);
  });

  test("leaves what a command put into a new directory", async () => {
    const { apply, path } = host();
    await apply(site('"false"', '      - command: "touch {{ root }}/conf.d/foreign"'));
    expect(existsSync(path("conf.d/foreign"))).toBe(true);
    expect(existsSync(path("conf.d/deep"))).toBe(false);
  });

  test("of an outer group restores what an inner one had passed", async () => {
    const { apply, root } = workbench();
    await apply(`
steps:
  - validate: "false"
    steps: [{validate: "true", steps: [{file: {path: "{{ root }}/a", content: a}}]}]`);
    expect(treeOf(root)).toEqual({});
  });

  test.each(["changedWhen: false", "failedWhen: true, ignoreErrors: true"])(
    "covers a file that was written with %s",
    async (verdict) => {
      const { apply, root } = workbench();
      const step = `{file: {path: "{{ root }}/a", content: a}, ${verdict}}`;
      expect((await apply(`steps: [{validate: "false", steps: [${step}]}]`)).status).toBe("failed");
      expect(treeOf(root)).toEqual({});
    },
  );

  test("that a crash came before is made up for by the next run, which first restores", async () => {
    const { apply, plan, applyInChild, root, path, before } = host();
    const crash = applyInChild(site('"true"', '      - shell: "kill -9 $PPID"'));
    expect(crash.signal).toBe("SIGKILL");
    writeFileSync(path("old.conf"), "by hand");
    const crashed = treeOf(root);

    const foreseen = await plan(site('"false"'));
    expect([foreseen.changed, treeOf(root)]).toEqual([7, crashed]);
    const report = await apply(site('"false"'));
    expect(report).toMatchObject({ status: "failed", changed: 7 });
    expect(report.steps[0].note).toContain("cut off");
    expect(treeOf(root)).toEqual({ ...before, "old.conf": "644 by hand" });
    expect((await apply("steps: []")).steps).toEqual([]);
  });

  test("brings back an empty directory, and refuses to remove one that it could not", async () => {
    const { apply, root } = workbench({ "full/a": "a", "emptied/a": "a" });
    const start = treeOf(root);
    const removal = (path: string) =>
      `{directory: {path: "{{ root }}/${path}", state: absent, recursive: true}}`;
    const first = '{file: {path: "{{ root }}/emptied/a", state: absent}}';
    const { problem } = await apply(
      `steps: [{validate: "true", steps: [${first}, ${removal("emptied")}, ${removal("full")}]}]`,
    );
    expect(problem?.message).toContain("full could not be restored");
    expect(treeOf(root)).toEqual(start);
  });

  test("stays owed for what a command changed, whose handlers wait until it passes", async () => {
    const { apply, path } = workbench();
    const spec = (when = true) => `
steps:
  - validate: test -e {{ root }}/mended
    when: ${when}
    steps: [{command: {run: "touch {{ root }}/a", creates: "{{ root }}/a"}, notify: reload}]
handlers: [{name: reload, log: reloaded}]`;
    expect(statuses(await apply(spec()))).toBe("changed failed");
    expect(statuses(await apply(spec(false)))).toBe("skipped");
    expect(statuses(await apply(spec()))).toBe("unchanged failed");
    writeFileSync(path("mended"), "");
    expect(logsOf(await apply(spec()))).toEqual(["reloaded"]);
    expect(statuses(await apply(spec()))).toBe("unchanged");
  });

  test("stays owed by a handler too", async () => {
    const { apply } = workbench();
    const spec = `
steps: [{file: {path: "{{ root }}/a", content: a}, notify: h}]
handlers: [{name: h, validate: "false", steps: [{command: {run: "touch {{ root }}/b", creates: "{{ root }}/b"}}]}]`;
    expect([(await apply(spec)).status, (await apply(spec)).status]).toEqual(["failed", "failed"]);
  });

  test("restores nothing through a link that has taken a directory's place", async () => {
    const { apply, root, read } = workbench({
      "app/conf": "theirs",
      "etc/conf": "ours",
      "etc/new": "ours",
    });
    const { problem } = await apply(`
steps:
  - validate: "false"
    steps:
      - {file: {path: "{{ root }}/app/{{ item }}", content: a}, loop: [conf, new]}
      - shell: "cd {{ root }} && mv app gone && ln -s etc app"`);
    expect(problem?.message).toContain(`cannot be restored: ${root}/app/new (a link`);
    expect([read("etc/conf"), read("etc/new")]).toEqual(["ours", "ours"]);
    expect((await apply("steps: []")).status).toBe("succeeded");
  });

  test("is owed by each group for itself", async () => {
    const { apply } = workbench();
    const spec = (second: string) => `
steps:
  - {validate: "test ! -e {{ root }}/broken", steps: [{log: a}]}
  - {validate: "test ! -e {{ root }}/broken", steps: [{command: "${second} {{ root }}/broken"}]}`;
    expect((await apply(spec("touch"))).status).toBe("failed");
    expect((await apply(spec("rm"))).status).toBe("succeeded");
  });

  test("is not taken for a crash by a plan beside it", async () => {
    const { apply, plan } = workbench();
    const spec = 'steps: [{validate: "true", steps: [{file: {path: "{{ root }}/a", content: a}}]}]';
    let beside: Promise<{ changed: number }> | undefined;
    await apply(spec, { onProcess: () => void (beside ??= plan(spec)) });
    expect((await beside)?.changed).toBe(0);
  });

  test("is not run by a plan", async () => {
    const { plan, path } = host();
    const report = await plan(site("touch {{ root }}/validated"));
    expect(report.steps.at(-3)).toMatchObject({ status: "skipped" });
    expect(existsSync(path("validated"))).toBe(false);
  });

  test.each(["flushHandlers: true", "include: flush.yaml"])("comes before %s", async (step) => {
    const files = { "flush.yaml": "- flushHandlers: true" };
    const report = await host().apply(site('"true"', `      - ${step}`), { files });
    expect(report.problem?.message).toContain("cannot be flushed");
    expect(logsOf(report)).toEqual([]);
  });
});
