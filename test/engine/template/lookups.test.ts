// Where lookups go their own way. What they share with Ansible's is in ansible-cases.json.
import { expect, test } from "vitest";
import { compile, problemOf, render } from "./support.ts";

const files = {
  "files/b.conf": "",
  "files/a.conf": "",
  "vars/Debian.yaml": "",
  "templates/t.j2": "\n{{ nope }}",
};

test.each([
  ["{{ q('fileglob', '*.conf') }}", "['files/a.conf', 'files/b.conf']"],
  ["{{ lookup('first_found', ['Alpine.yaml', 'Debian.yaml']) }}", "vars/Debian.yaml"],
  ["{{ lookup('first_found', files=['t.j2']) }}", "templates/t.j2"],
])("%s yields paths from the TaskBook's folder", (text, output) => {
  expect(render(text, {}, files)).toBe(output);
});

test("an unknown lookup is found when compiled", () => {
  expect(problemOf(() => compile("{{ lookup('flie', 'a') }}"))).toMatchObject({
    message: 'unknown lookup "flie"',
    remedy: 'Did you mean "file"?',
    at: { column: 11 },
  });
});

test("errors='ignore' hides only a missing file", () => {
  const text = "{{ lookup('template', 't.j2', errors='ignore') }}";
  expect(problemOf(() => render(text, {}, files))).toMatchObject({
    code: "Undefined",
    at: { file: "t.j2", line: 2 },
  });
});

test("a problem inside a quoted term points at the term", () => {
  expect(problemOf(() => render("\n{{ q('list', 'a{{ nope }}') }}")).at).toMatchObject({
    line: 2,
    column: 14,
  });
});
