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
      "reload proxy",
      "restart b",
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
  });
});
