import fc from "fast-check";
import { expect, test } from "vitest";
import { workbench } from "../engine/support/workbench.ts";

const names = fc.constantFrom("a", "b", "a/b", "a/c", "a/b/c", "b/c");
const step = fc.tuple(names, names, fc.nat(8)).map(([name, other, choice]) => {
  const path = `path: "{{ root }}/${name}"`;
  const calls = [
    `directory: {${path}}`,
    `directory: {${path}, mode: 2750}`,
    `directory: {${path}, state: absent}`,
    `directory: {${path}, state: absent, recursive: true}`,
    `file: {${path}, content: ${other}}`,
    `file: {${path}, state: absent}`,
    `line: {${path}, line: ${other}, create: true}`,
    `link: {${path}, target: "{{ root }}/${other}", force: true}`,
    `link: {${path}, state: absent}`,
  ];
  return `{${calls[choice]}, ignoreErrors: true}`;
});
const taskBook = fc
  .array(step, { minLength: 4, maxLength: 10 })
  .map((steps) => `steps: [${steps.join(", ")}]`);

const DIRECTORY_BECOMES_FILE: [string, string] = [
  'steps: [{directory: {path: "{{ root }}/a/b"}}]',
  `steps:
    - directory: {path: "{{ root }}/a", state: absent, recursive: true}
    - file: {path: "{{ root }}/a", content: a}
    - directory: {path: "{{ root }}/a/b"}`,
];
const LOOP_BECOMES_DIRECTORY: [string, string] = [
  'steps: [{link: {path: "{{ root }}/a", target: a}}]',
  'steps: [{link: {path: "{{ root }}/a", state: absent}}, {directory: {path: "{{ root }}/a"}}]',
];

test("whatever steps do to files, their plan says the same", async () => {
  await fc.assert(
    fc.asyncProperty(taskBook, taskBook, async (earlier, spec) => {
      const { apply, plan } = workbench();
      await apply(earlier);
      const planned = await plan(spec);
      expect(await apply(spec)).toEqual(planned);
    }),
    { seed: 1, numRuns: 30, examples: [DIRECTORY_BECOMES_FILE, LOOP_BECOMES_DIRECTORY] },
  );
});

test.each(["file", "link", "directory"])(
  "a plan does not know whether a %s to remove is still missing after a command",
  async (module) => {
    const removal = `{${module}: {path: "{{ root }}/a", state: absent}}`;
    const { steps } = await workbench().plan(`steps: [${removal}, {command: "true"}, ${removal}]`);
    expect(steps.map(({ status }) => status)).toEqual(["unchanged", "changed", "unknown"]);
  },
);
