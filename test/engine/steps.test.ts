import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { statuses, workbench } from "./support/workbench.ts";

test("conditions, loops and results", async () => {
  const { apply, read } = workbench();
  const progress: string[] = [];
  const report = await apply(
    `steps:
    - name: say
      command: echo {{ word }}
      loop: [a, b, "{{ omit }}", c]
      as: word
      when: [true, word != "b"]
      register: said
    - {name: none, command: echo, loop: "{{ users }}", when: users is defined}
    - {name: empty, command: echo, loop: []}
    - name: "write {{ 1 + 1 }}"
      file:
        path: "{{ root }}/out"
        mode: "{{ mode | default(omit) }}"
        content: "{{ said.results | rejectattr('skipped') | map(attribute='stdout') | join }} {{ said is changed }}"`,
    { onProgress: ({ step }) => progress.push(step) },
  );
  expect(statuses(report)).toBe("changed skipped changed skipped skipped changed");
  expect(report).toMatchObject({ status: "succeeded", changed: 3, skipped: 3 });
  expect(progress).toEqual(["say (a)", "say (b)", "say (c)", "none", "empty", "write 2"]);
  expect(read("out")).toBe("ac True");
});

test("a condition that yields text is an error", async () => {
  const report = await workbench().apply('steps: [{command: true, when: x, vars: {x: "false"}}]');
  expect(report.problem?.message).toContain("yields text");
});

test("verdicts can be overridden, and only a failure that is not ignored ends the run", async () => {
  const report = await workbench().apply(`steps:
    - {shell: exit 1, failedWhen: result.rc > 1, changedWhen: r.rc == 0, register: r}
    - {command: true, failedWhen: true, ignoreErrors: yes, register: ignored}
    - {command: false, when: ignored.failed}
    - command: true`);
  expect(statuses(report)).toBe("unchanged failed failed");
  expect(report).toMatchObject({ status: "failed", failed: 2, problem: { at: { line: 4 } } });
  const ignoring = await workbench().apply("steps: [{command: false, ignoreErrors: true}]");
  expect(ignoring).toMatchObject({ status: "succeeded", failed: 1 });
});

test("an invalid TaskBook runs none of its steps", async () => {
  const report = await workbench().apply("steps: [{command: true}, {comand: true}]");
  expect(report).toMatchObject({ status: "failed", steps: [] });
});

test("handlers run once, at the end, in order of definition", async () => {
  const { apply } = workbench();
  const spec = `
steps:
  - {name: a, directory: {path: "{{ root }}/a"}, notify: [second, first]}
  - {name: b, directory: {path: "{{ root }}/b"}, notify: second}
  - {name: c, command: true, changedWhen: false, notify: never}
  - {name: d, command: false, ignoreErrors: true, notify: never}
handlers:
  - {name: first, command: true, notify: on n1}
  - {name: second, command: true}
  - {name: never, command: true}
  - {name: "on {{ node.name }}", command: true}`;
  const names = async () => (await apply(spec)).steps.map((step) => step.name).join();
  expect(await names()).toBe("a,b,c,d,first,second,on n1");
  expect(await names()).toBe("a,b,c,d");
});

test("a plan runs only queries, and says what it cannot know", async () => {
  const { plan, path } = workbench({ conf: "" });
  const report = await plan(`
steps:
  - {command: {run: echo a, readOnly: true}, register: query}
  - {name: init, command: {run: "touch {{ root }}/ran", creates: "{{ root }}/ran"}, register: init}
  - {file: {path: "{{ root }}/known", content: "{{ query.stdout }}"}, when: init.changed}
  - {file: {path: "{{ root }}/conf", content: "{{ init.stdout | default('') }}"}, notify: reload}
  - line: {path: "{{ root }}/conf", line: a}
  - line: {path: "{{ root }}/ran", line: a, create: true}
  - line: {path: "{{ root }}/made/by/init", line: a}
  - {command: true, loop: "{{ init.stdout_lines }}"}
  - {command: true, changedWhen: result.rc == 0}
  - command: {run: "cat {{ root }}/known", readOnly: true}
handlers: [{name: reload, command: true}]`);

  expect(statuses(report)).toBe(`unchanged changed changed${" unknown".repeat(8)}`);
  expect(report.status).toBe("succeeded");
  expect(report.steps[1]?.note).toBe(`would run: touch ${path("ran")}`);
  expect(report.steps[3]?.note).toBe('depends on "init", which a plan does not run');
  expect(existsSync(path("ran"))).toBe(false);
});

test("a plan sees that a directory made anew is empty", async () => {
  const { plan, apply } = workbench({ "d/sub/f": "a\n" });
  const spec = `steps:
    - directory: {path: "{{ root }}/d", state: absent, recursive: true}
    - directory: {path: "{{ root }}/d/sub"}
    - line: {path: "{{ root }}/d/sub/f", line: a, create: true}`;
  const planned = await plan(spec);
  expect(statuses(planned)).toBe("changed changed changed");
  expect(await apply(spec)).toEqual(planned);
});

test("diffs are bounded, for a step and for a report", async () => {
  const { steps } = await workbench().plan(`steps:
    - file: {path: "{{ root }}/{{ item }}", content: "{{ ('x' * 999 ~ newline) * 100 }}"}
      vars: {newline: "\\n"}
      loop: "{{ range(70) | list }}"`);
  const diffs = steps.map((step) => step.diff ?? "");
  expect(diffs[0]).toMatch(/\n\(cut: \d+ more bytes of this diff\)\n$/);
  expect(diffs[0]?.length).toBeLessThan(66_000);
  expect(diffs.at(-1)).toContain("left out");
  expect(diffs.join("").length).toBeLessThan(4 * 1024 * 1024 + 10_000);
});
