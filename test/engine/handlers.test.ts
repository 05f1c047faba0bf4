import { describe, expect, test } from "vitest";
import { logsOf, statuses, workbench } from "./support/workbench.ts";

const CHANGE = 'command: "true"';

describe("a topic", () => {
  test("notifies all that listen to it, once each and in their order", async () => {
    const report = await workbench().apply(`
vars: {app: web}
steps: [{${CHANGE}, notify: [web changed, b]}, {${CHANGE}, notify: web changed}]
handlers:
  - {name: a, listen: [other, web changed], log: a}
  - {name: b, listen: "{{ app }} changed", log: b}
  - {name: c, listen: other, log: c}
  - {listen: web changed, log: nameless}
  - {name: web changed, log: named, changedWhen: true, notify: late}
  - {name: d, listen: late, steps: [{log: d1}, {log: d2}]}`);
    expect(logsOf(report)).toEqual(["a", "b", "nameless", "named", "d1", "d2"]);
  });

  test("stays owed through a failed run", async () => {
    const { apply } = workbench();
    const handlers = "handlers: [{name: a, listen: topic, log: a}]";
    await apply(`steps: [{${CHANGE}, notify: topic}, {fail: stop}]\n${handlers}`);
    expect(logsOf(await apply(`steps: []\n${handlers}`))).toEqual(["a"]);
    expect(logsOf(await apply(`steps: []\n${handlers}`))).toEqual([]);
  });

  test("that handlers pass round in a circle is an error", async () => {
    const report = await workbench().apply(`
steps: [{${CHANGE}, notify: ping}]
handlers: [{name: a, listen: ping, ${CHANGE}, notify: pong}, {name: b, listen: pong, ${CHANGE}, notify: ping}]`);
    expect(statuses(report)).toBe("changed changed changed");
    expect(report.problem?.message).toContain('too late here to notify "a"');
  });

  test("that an unknown step may notify makes its handlers unknown in a plan", async () => {
    const report = await workbench().plan(`
steps: [{${CHANGE}, register: out}, {${CHANGE}, when: out.rc == 0, notify: topic}]
handlers: [{name: a, listen: topic, log: a}]`);
    expect(statuses(report)).toBe("changed unknown unknown");
  });
});

describe("flushHandlers", () => {
  test("lets a run get past a handler that an earlier one left, to the step that mends it", async () => {
    const { apply } = workbench();
    const spec = (content: string) => `
steps: [{flushHandlers: true}, {file: {path: "{{ root }}/conf", content: ${content}}, notify: restart}]
handlers: [{name: restart, command: "grep good {{ root }}/conf"}]`;
    expect((await apply(spec("bad"))).status).toBe("failed");
    const report = await apply(spec("good"));
    expect([report.status, statuses(report)]).toEqual(["succeeded", "failed changed changed"]);
  });

  test("leaves always to run after a mistake in a topic", async () => {
    const report = await workbench().apply(`
steps: [{steps: [{${CHANGE}, notify: topic}, {flushHandlers: true}], always: [{log: always}]}]
handlers: [{name: a, listen: "{{ nothing }}", log: a}]`);
    expect([report.problem?.code, logsOf(report)]).toEqual(["Undefined", ["always"]]);
  });

  test("runs what is due, which can then be notified again", async () => {
    const report = await workbench().apply(`
steps:
  - {${CHANGE}, notify: a}
  - {flushHandlers: true, when: false}
  - flushHandlers: no
  - log: before
  - flushHandlers: true
  - flushHandlers: true
  - log: after
  - {${CHANGE}, notify: a}
handlers: [{name: a, log: a}]`);
    expect(logsOf(report)).toEqual(["before", "a", "after", "a"]);
  });

  test("fails with its handler, which stays owed", async () => {
    const { apply } = workbench();
    const failed = await apply(`
steps: [{${CHANGE}, notify: a}, {flushHandlers: true}, {log: unreached}]
handlers: [{name: a, fail: broken}]`);
    expect([failed.problem?.message, logsOf(failed)]).toEqual(["broken", []]);
    expect(logsOf(await apply("steps: []\nhandlers: [{name: a, log: mended}]"))).toEqual([
      "mended",
    ]);
  });
});

describe("an included file's handlers", () => {
  const files = {
    "steps/app.yaml": `
params: {app: null, version: 1}
steps:
  - file: {path: "{{ root }}/{{ app }}", content: "{{ version }}"}
    notify: [restart, reload proxy, "tell {{ app }}"]
handlers:
  - {name: restart, log: "restart {{ app }}"}
  - {name: reload proxy, log: reload proxy}
  - {name: "tell {{ app }}", ${CHANGE}, notify: last}`,
  };
  const site = (a: number, b: number, more = "") => `
steps:
  - {include: app.yaml, vars: {app: a, version: ${a}}}
  - {include: app.yaml, vars: {app: b, version: ${b}}}
${more}
handlers: [{name: last, log: last}, {name: restart, log: the TaskBook's own}]`;

  test("run with their own params, and once where those make no difference", async () => {
    const { apply } = workbench();
    expect(logsOf(await apply(site(1, 1), { files }))).toEqual([
      "restart a",
      "restart b",
      "reload proxy",
      "last",
    ]);
    expect(logsOf(await apply(site(1, 2), { files }))).toEqual([
      "restart b",
      "reload proxy",
      "last",
    ]);
    expect(logsOf(await apply(site(1, 2), { files }))).toEqual([]);
  });

  test("stay owed, each for its own inclusion", async () => {
    const { apply } = workbench();
    await apply(site(1, 1), { files });
    await apply(site(1, 2, "  - fail: stop"), { files });
    expect(logsOf(await apply(site(1, 2), { files }))).toEqual([
      "restart b",
      "reload proxy",
      "last",
    ]);
  });

  test("are all run if the inclusion that was owed has been edited since", async () => {
    const { apply } = workbench();
    await apply(site(1, 1), { files });
    await apply(site(1, 2, "  - fail: stop"), { files });
    expect(logsOf(await apply(`\n\n${site(1, 2)}`, { files }))).toContain("restart b");
  });

  test("wait for a run that includes their file, and are forgotten with it", async () => {
    const { apply } = workbench();
    const spec = (when: boolean, more = "") => `
steps:
  - {include: app.yaml, vars: {app: a}, when: ${when}}
${more}
handlers: [{name: last, log: last}]`;
    await apply(spec(true, "  - fail: stop"), { files });
    expect(logsOf(await apply(spec(false), { files }))).toEqual([]);
    expect(logsOf(await apply(spec(true), { files }))).toContain("restart a");
  });

  test("can be notified from outside, even before the include", async () => {
    const spec = (when: boolean) =>
      `steps: [{${CHANGE}, notify: reload}, {include: a.yaml, when: ${when}}]`;
    const extras = {
      files: { "a.yaml": "{steps: [], handlers: [{name: reload, log: reloaded}]}" },
    };
    const { apply } = workbench();
    expect(logsOf(await apply(spec(true), extras))).toEqual(["reloaded"]);
    expect((await apply(spec(false), extras)).problem?.message).toBe(
      '"reload" was notified, but no file with such a handler was included',
    );
    const later = (when: boolean) => apply(`steps: [{include: a.yaml, when: ${when}}]`, extras);
    expect((await later(false)).status).toBe("succeeded");
    expect(logsOf(await later(true))).toEqual(["reloaded"]);
    expect(logsOf(await later(true))).toEqual([]);
  });
});

describe("copies of a handler", () => {
  const site = (handlers: string) => ({
    files: {
      "site.yaml": `
steps: [{file: {path: "{{ root }}/{{ item }}", content: a}, notify: first}]
handlers: ${handlers}`,
    },
  });
  const BOTH = "steps: [{include: site.yaml, loop: [shop, blog]}]";

  test("are apart for each item of a group around the include", async () => {
    const { apply } = workbench({ blog: "a" });
    const spec = "steps: [{loop: [shop, blog], steps: [{include: site.yaml}]}]";
    expect(logsOf(await apply(spec, site('[{name: first, log: "{{ item }}"}]')))).toEqual(["shop"]);
  });

  test("stay owed while their own inclusion is skipped", async () => {
    const { apply } = workbench({ blog: "a" });
    const files = site('[{name: first, log: "{{ item }}"}]');
    const spec = (skip: string, last = "{set: {}}") =>
      `steps: [{include: site.yaml, loop: [shop, blog], when: item != "${skip}"}, ${last}]`;
    await apply(spec("", "{fail: stop}"), files);
    expect(logsOf(await apply(spec("shop"), files))).toEqual([]);
    expect(logsOf(await apply(spec(""), files))).toEqual(["shop"]);
  });

  test("that run as one still notify for each", async () => {
    const handlers = `[{name: first, log: once, changedWhen: true, notify: next}, {name: next, log: "{{ item }}"}]`;
    expect(logsOf(await workbench().apply(BOTH, site(handlers)))).toEqual(["once", "shop", "blog"]);
  });

  test("all run before the handler after them", async () => {
    const handlers = `[{name: first, log: "{{ item }}", changedWhen: true, notify: built}, {listen: built, log: once}]`;
    expect(logsOf(await workbench().apply(BOTH, site(handlers)))).toEqual(["shop", "blog", "once"]);
  });
});

describe("a topic's listener in a file that is included later", () => {
  const files = { "web.yaml": "{steps: [], handlers: [{listen: certs, log: web}]}" };
  const spec = (more = "") => `
steps:
  - {file: {path: "{{ root }}/cert", content: a}, notify: certs, tags: certs}
  ${more}
  - include: web.yaml
handlers: [{listen: certs, log: own}]`;

  test("hears what was flushed before", async () => {
    const { apply } = workbench();
    expect(logsOf(await apply(spec("- flushHandlers: true"), { files }))).toEqual(["own", "web"]);
    expect(logsOf(await apply(spec(), { files }))).toEqual([]);
  });

  test("hears in the next run what a run with tags notified", async () => {
    const { apply } = workbench();
    expect(logsOf(await apply(spec(), { files, tags: ["certs"] }))).toEqual(["own"]);
    expect(logsOf(await apply(spec(), { files }))).toEqual(["web"]);
    expect(logsOf(await apply(spec(), { files }))).toEqual([]);
  });
});

test("a handler's name means what it does where the handler is defined", async () => {
  const report = await workbench().apply(`
vars: {service: nginx}
steps: [{${CHANGE}, vars: {service: postgres}, notify: restart postgres}]
handlers: [{name: "restart {{ service }}", log: "{{ service }}"}]`);
  expect(report.problem?.message).toBe('there is no handler named "restart postgres"');
});

test("a handler whose topic a plan cannot know is unknown", async () => {
  const report = await workbench().plan(`
steps: [{${CHANGE}, register: out, notify: topic}]
handlers: [{listen: "{{ out.stdout }}", log: a}]`);
  expect([report.status, statuses(report)]).toEqual(["succeeded", "changed unknown"]);
});
