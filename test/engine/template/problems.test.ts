import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { formatLocation, Problem } from "../../../apis/problem.ts";
import { compileExpression, compileTemplate } from "../../../engine/template/index.ts";
import { compile, contextOf, fileOrigin, problemOf, render } from "./support.ts";

function report(work: () => unknown) {
  const { code, at, message, remedy } = problemOf(work);
  return `${code} ${at && formatLocation(at)}: ${message}. ${remedy}`;
}

describe("when compiling", () => {
  test.each([
    ["a\n {{ x | uper }}", '2:9: unknown filter "uper". Did you mean "upper"?'],
    ["{{ x is defind }}", '1:9: unknown test "defind". Did you mean "defined"?'],
    ["\n{% if x %}\na", '2:4: "if" is never closed. Add {% endif %}.'],
    ["{% for x in l %}\n{% endif %}", '2:4: unexpected tag "endif". Close the "for" of line 1'],
    ["{% if x %}{% elseif y %}{% endif %}", '1:14: unknown tag "elseif"'],
    ["a {{ x", '1:3: "{{" is never closed'],
    ["${#list[@]}", '1:2: "{#" is never closed'],
    ["{{ }}", '1:4: expected an expression, found "}}"'],
    ["{{ x | a.}}", '1:10: expected a name, found "}}"'],
    ["{{ f(1 }}", '1:8: expected "," or ")", found "}}"'],
    ["{{ 'a }}", "1:4: this quote is never closed"],
    ["{{ “a” }}", '1:4: unexpected character "“". Use straight quotes'],
    ["{% if {{ x }} %}{% endif %}", '1:7: expected an expression, found "{". Inside an expression'],
    ["#jinja2: trim_block: False\n", '1:1: unknown setting "trim_block"'],
    [`{{ ${"(".repeat(200)} }}`, "1:104: nested more than 100 deep"],
  ])("%#: %j", (text, expected) => {
    expect(report(() => compile(text))).toContain(`Template t.j2:${expected}`);
  });

  test("a problem in a parameter points at the parameter", () => {
    const at = { file: "web.yaml", line: 7, column: 12 };
    expect(problemOf(() => compileTemplate("a\n{{ 1 + }}", { at, isFile: false })).at).toEqual(at);
  });

  test("an expression must be whole", () => {
    expect(report(() => compileExpression("a b", fileOrigin()))).toContain('found "b"');
    expect(report(() => compileExpression("a ==", fileOrigin()))).toContain("found nothing more");
  });
});

describe("when rendering", () => {
  const vars = { port: 80n, web: new Map([["name", "a"]]) };

  test.each([
    ["\n{{ 'a' ~ prot }}", 'Undefined t.j2:2:10: "prot" is undefined. Did you mean "port"?'],
    ["{{ web.nmae.x }}", 'Undefined t.j2:1:8: "web" has no attribute "nmae". Did you mean "name"?'],
    ["{{ 'a' + port }}", 'Template t.j2:1:8: cannot use "+" on text and an integer'],
    ["{{ 'a' | indent(wdth=1) }}", 'Template t.j2:1:10: "indent" has no parameter "wdth"'],
    ["{{ 'a' | replace('a') }}", '"replace" needs the argument "new"'],
    ["{{ [1] | map('nope') }}", 'unknown filter "nope"'],
    ["{% for x in port %}{% endfor %}", "Template t.j2:1:4: expected a list, found an integer"],
  ])("%j", (text, expected) => {
    expect(report(() => render(text, vars))).toContain(expected);
  });
});

test.each([
  "{{ 'x' * 10**12 }}",
  "{{ 'é' * 40000000 }}",
  "{{ [1] * 10**12 }}",
  "{{ range(10**12) }}",
  "{{ 10**(10**10) }}",
  "{{ '%1000000000d' % 1 }}",
  "{{ '%.1000000000f' % 1 }}",
  "{{ 'x' | center(10**12) }}",
  "{{ range(1000) | product(repeat=9) }}",
  "{{ (['x' * 10**6] * 1000) | join }}",
  "{% set x = 'x' * 10**6 %}{% for a in range(100) %}{{ x }}{% endfor %}",
  "{% set n = namespace(x='x') %}{% for a in range(99) %}{% set n.x = n.x ~ n.x %}{% endfor %}",
  "{% set n = namespace(x=3) %}{% for a in range(99) %}{% set n.x = n.x * n.x %}{% endfor %}",
  "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
  "{% set l = [] %}{{ l.append(l) }}{{ l }}",
  "{% set l = [1] %}{% for x in l %}{{ l.extend(l) }}{% endfor %}",
  "{{ ('a' * 10**6).find('a' * 10**5 ~ 'b') }}",
  "{{ ('a' * 10**6).strip('b' * 10**6 ~ 'a') }}",
  "{{ ('1' * 10**7) | from_json }}",
  "{{ ('1' * 10**7) is version('1') }}",
  "{{ ('- a\\n' * 10**6) | from_yaml }}",
  "{% set n = 2 ** 65000 %}{% for _ in range(10**4) %}{{ n > 0 }}{% endfor %}",
  "{% set x = 'x' * 10**7 %}{% for i in range(10**4) if {}[x ~ i] is defined %}{% endfor %}",
  "{{ range(10**5) | combinations(10**4) }}",
  "{{ 'a' | password_hash('bcrypt', rounds=31) }}",
  "{{ 'a' | password_hash('sha512', rounds=10**9) }}",
  "{{ q('sequence', '999999999999') }}",
  "{{ lipsum(10**9) }}",
])("a budget stops %s", (text) => {
  expect(problemOf(() => render(text)).code).toBe("LimitExceeded");
  expect(render("{{ range(10000) | length }}")).toBe("10000");
});

test("a budget stops loops that do nothing", () => {
  // Searching long text uses up most of the budget, and much faster than looping would.
  const costly = "{% set x = 'x' * 10**6 %}{% for _ in range(625) if 'y' in x %}{% endfor %}";
  const loops = "{% set l = range(1000) %}{% for a in l %}{% for b in l %}{% endfor %}{% endfor %}";
  expect(render(costly)).toBe("");
  expect(problemOf(() => render(costly + loops)).message).toMatch(/10 million steps/);
});

test("any mixture of tokens renders or is a Problem with a place", () => {
  const words = "x l 1 2.5 'a' none ( ) [ ] { } , : . | + - * ** ~ = == is in not if else for set";
  const more =
    "endif endfor macro endmacro call block with from import as raw first join %} {% }} {{";
  const word = fc.constantFrom(...`${words} ${more}`.split(" "));
  const inside = fc.array(word, { maxLength: 7 }).map((parts) => parts.join(" "));
  const tag = fc.oneof(
    inside.map((text) => `{{ ${text} }}`),
    inside.map((text) => `{% ${text} %}`),
  );
  const context = contextOf({ x: "text", l: [1n] });

  const property = fc.property(fc.array(tag, { minLength: 1, maxLength: 2 }), (tags) => {
    let outcome = "text";
    try {
      compile(tags.join("")).render(context);
    } catch (error) {
      outcome = error instanceof Problem && error.at ? "problem" : String(error);
    }
    expect(["text", "problem"]).toContain(outcome);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
