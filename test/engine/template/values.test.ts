import { describe, expect, test } from "vitest";
import { Problem } from "../../../apis/problem.ts";
import { Numeral, type Value, Verbatim } from "../../../apis/values/value.ts";
import { compileExpression, type Data, LazyMap, OMIT } from "../../../engine/template/index.ts";
import { compile, contextOf, fileOrigin, problemOf, render } from "./support.ts";

const evaluate = (text: string, vars: Record<string, Data> = {}) =>
  compile(text).evaluate(contextOf({ omit: OMIT, ...vars }));

function lazy(entries: Record<string, () => Data>) {
  return new LazyMap(
    () => Object.keys(entries),
    (key) => entries[key]?.(),
  );
}

const failWith = (code: "Undefined" | "StepFailed") => () => {
  throw new Problem({ code, message: "from the context", remedy: "None." });
};

describe("evaluate", () => {
  test("keeps the type of a single expression only", () => {
    expect(evaluate("{{ 1 + 1 }}")).toBe(2n);
    expect(evaluate("{{ none }}")).toBe(null);
    expect(evaluate(" {{ 2 }}")).toBe(" 2");
    expect(evaluate("{{ 2 }}\n")).toBe("2\n");
    expect(evaluate("{{ text }}", { text: "[1]" })).toBe("[1]");
  });

  test("yields plain lists and maps", () => {
    expect(
      evaluate("{{ [(1, 2), range(1), facts] }}", { facts: lazy({ a: () => "x" }) }),
    ).toStrictEqual([[1n, 2n], [0n], new Map([["a", "x"]])]);
    expect(problemOf(() => evaluate("{{ [range] }}")).message).toBe("a function is not a value");
  });

  test("drops omit from lists and maps, and refuses to print it", () => {
    expect(evaluate("{{ nope | default(omit) }}")).toBe(OMIT);
    expect(evaluate("{{ {'a': omit, 'b': [omit, 1]} }}")).toEqual(new Map([["b", [1n]]]));
    expect(problemOf(() => evaluate("a{{ omit }}")).message).toMatch(/omit/);
  });

  test("refuses an undefined name however deep", () => {
    expect(problemOf(() => evaluate("{{ {'a': [nope]} }}")).code).toBe("Undefined");
  });

  test("takes an expression without braces", () => {
    const condition = compileExpression("port > 80 and\n  name is defined", fileOrigin());
    expect(condition.evaluate(contextOf({ port: 81n }))).toBe(false);
  });
});

describe("the context's values", () => {
  test("a number prints as typed until arithmetic touches it", () => {
    const v = new Numeral("1.10", 1.1);
    const text =
      "{{ v }} {{ v ~ '' }} {{ [v] | to_json }} {{ v + 0 }} {{ v is version('1.9', '>') }}";
    expect(render(text, { v })).toBe("1.10 1.10 [1.10] 1.1 True");
    expect(evaluate("{{ v }}", { v })).toBe(v);
  });

  test("verbatim text is text, and no data is rendered", () => {
    const l = [new Verbatim("{{ 6 * 7 }}")];
    expect(render("{{ l[0] }} {{ l[0].split()[1] }} {{ '{{ 6 * 7 }}' in l }}", { l })).toBe(
      "{{ 6 * 7 }} 6 True",
    );
  });

  test("only the entries of a lazy map that are read are worked out", () => {
    const facts = lazy({ a: () => 1n, costly: failWith("StepFailed") });
    expect(render("{{ facts.a }} {{ facts.get('b', 2) }} {{ facts | list }}", { facts })).toBe(
      "1 2 ['a', 'costly']",
    );
  });

  test("default hides an undefined variable, but no other failure", () => {
    const vars = { v: lazy({ soft: failWith("Undefined"), hard: failWith("StepFailed") }) };
    expect(render("{{ v.soft | default(1) }} {{ v.soft is defined }}", vars)).toBe("1 False");
    expect(problemOf(() => render("{{ v.soft }}", vars)).message).toBe("from the context");
    expect(problemOf(() => render("{{ v.hard | default(1) }}", vars)).code).toBe("StepFailed");
  });

  test("a key named like a method is reachable, and so is the method", () => {
    const m = new Map([["items", "x"]]);
    expect(render("{{ m.items }} {{ m.items() | length }}", { m })).toBe("x 1");
  });

  test("a number as a key stands for its spelling", () => {
    expect(render("{{ {80: 'http'}[80] }} {{ 80 in {'80': 1} }}")).toBe("http True");
  });

  test.each([
    "{% set _ = m.l.append(2) %}{{ m.l }}",
    "{% set alias = m.l %}{% set _ = m['l'].append(2) %}{{ alias }}",
    "{% set _ = m.update(l=[1, 2]) %}{{ m.l }}",
    "{% set _ = (m | dict2items)[0].value.append(2) %}{{ m.l }}",
    "{% set _ = lazy.m.l.append(2) %}{{ lazy.m.l }}",
    "{% from 'grow' import grow %}{{ grow(m.l) }}{{ m.l }}",
  ])("a change lasts for one rendering: %s", (text) => {
    const m = new Map<string, Value>([["l", [1n]]]);
    const grow = "{% macro grow(l) %}{{ l.append(2) }}{% endmacro %}";
    expect(render(text, { m, lazy: lazy({ m: () => m }) }, { grow })).toBe("[1, 2]");
    expect(m).toEqual(new Map([["l", [1n]]]));
  });
});

// These are newer than the Ansible that the cases are recorded with.
test.each([
  [
    "['a//b/./../c/', '/../a', '../../a', '//a', ''] | map('normpath') | join(' ')",
    "a/c /a ../../a //a .",
  ],
  ["['/usr/lib/a', '/usr//lib64'] | commonpath", "/usr"],
  ["'aaa' | regex_replace('a', 'b', count=2)", "bba"],
])("%s", (expression, output) => expect(render(`{{ ${expression} }}`)).toBe(output));

describe("renderPieces", () => {
  const pieces = (text: string) =>
    compile(text)
      .renderPieces(contextOf({ x: "$x", empty: "" }, { part: "b{{ x }}" }))
      .map(({ kind, text }) => (kind === "code" ? text : [text]));

  test.each([
    ["echo {{ x }} {{ x | raw }};{{ empty }}", ["echo ", ["$x"], " $x;", [""]]],
    ["{{ x | raw | upper }}{{ 'a' ~ x | raw }}", [["$X"], ["a$x"]]],
    ["{% set y %}a {{ x | raw }}{% endset %}{{ y }}", [["a $x"]]],
    ["{% macro m() %}a {{ x }}{% endmacro %}{{ m() }}", [["a $x"]]],
    ["{% filter upper %}a {{ x }}{% endfilter %}", [["A $X"]]],
    ["{% for _ in [1] %}a{% include 'part' %}{% endfor %}", ["ab", ["$x"]]],
  ])("%s", (text, expected) => expect(pieces(text)).toEqual(expected));
});

test.each([
  [`'[1, -2.5, "a", null, {"b": true}]' | reread`, '[1, -2.5, "a", null, {"b": true}]'],
  [
    "['True', 'true', '[a]', '[1', 1, none, [1]] | map('reread')",
    '[true, "true", "[a]", "[1", "1", "", [1]]',
  ],
  ["['Yes', 'false', 'on'] | map('reread', words=true)", '[true, false, "on"]'],
  ["[vars['a' ~ 'b'], 'ab' in vars, vars.c is defined]", "[1, true, false]"],
  ["['1.9', '1.10', '1.2'] | version_sort(reverse=true)", '["1.10", "1.9", "1.2"]'],
])("%s is %s", (expression, json) => {
  expect(render(`{{ (${expression}) | to_json }}`, { ab: 1n })).toBe(json);
});
