import { describe, expect, test } from "vitest";
import { Problem } from "../../../apis/problem.ts";
import { Numeral, Verbatim } from "../../../apis/values/value.ts";
import { NotYet } from "../../../engine/not-yet.ts";
import { FILTERS, TESTS } from "../../../engine/template/builtins.ts";
import { type Context, LazyMap } from "../../../engine/template/index.ts";
import { compile, contextOf, problemOf, render } from "./support.ts";

const NAMES =
  "constructor __proto__ prototype toString valueOf size call text value attributes micros __class__ __globals__".split(
    " ",
  );

describe("no JavaScript object is in reach", () => {
  const vars = {
    lazy: new LazyMap(
      () => [],
      () => undefined,
    ),
    numeral: new Numeral("1.10", 1.1),
    verbatim: new Verbatim("a"),
  };
  const values = `['', [], (1,), {}, 1, 1.5, true, none, lazy, numeral, verbatim, '' | safe, range, lookup,
    loop, m, namespace(), cycler(1), ''.split, now(), now() - now(), ([{'a': 1}] | groupby('a'))[0]]`;
  const eachValue = (body: string) =>
    render(
      `{% macro m() %}{% endmacro %}{% for _ in [1] %}{% for v in ${values} %}${body}{% endfor %}{% endfor %}`,
      vars,
    );

  test.each(NAMES)("by the name %s", (name) => {
    const ways = [
      `v.${name}`,
      `v['${name}']`,
      `v | attr('${name}')`,
      `[v] | map(attribute='${name}') | first`,
      `[v] | map('attr', '${name}') | first`,
      `'${name}' | extract(v)`,
      `(v | json_query('${name}')) or nope`,
      name,
    ];
    expect(eachValue(ways.map((way) => `{{ 'found' if (${way}) is defined }}`).join(""))).toBe("");
  });

  const uses = [
    "'{0.NAME}'.format('')",
    "'{0[NAME]}'.format([])",
    "'{0[NAME]}'.format({})",
    "'{NAME}'.format_map({})",
    "'%(NAME)s' % {}",
    "''.NAME()",
    "1 | NAME",
    "[1] | map('NAME')",
    "[1] | select('NAME')",
    "lookup('NAME')",
    "lookup('vars', 'NAME')",
    "lookup('ini', 'a NAME=1')",
    "lookup('sequence', 'end=1 NAME=1')",
    "1 | json_query('NAME(@)')",
    "1 | hash('NAME')",
    "'//a' | urlsplit('NAME')",
    "'a' | regex_replace('a', '\\\\g<NAME>')",
    "'a' | indent(NAME=1)",
  ];
  test.each(uses)("through %s", (use) => {
    for (const name of NAMES) {
      expect(() => render(`{{ ${use.replace("NAME", name)} }}`)).toThrow(Problem);
    }
  });

  test("a key named __proto__ is an entry like any other", () => {
    const sources = [
      `'{"__proto__": {"polluted": 1}}' | from_json`,
      "'__proto__: {polluted: 1}' | from_yaml",
      "{} | combine(dict(__proto__={'polluted': 1}), recursive=true)",
      "{'polluted': 1} | json_query('{__proto__: @}')",
    ];
    for (const source of sources) {
      expect(render(`{{ ${source} }}`)).toBe("{'__proto__': {'polluted': 1}}");
    }
    expect({}).not.toHaveProperty("polluted");
  });
});

describe("the host is out of reach", () => {
  test.each([
    ["{{ lookup('pipe', 'id') }}", 25, '"command" step'],
    ["{{ q('ansible.builtin.url', 'x') }}", 20, '"http" step'],
    ["{{ lookup('password', 'x') }}", 25, "Secret"],
    ["{{ 'x' | realpath }}", 24, '"command" step'],
    ["{{ 'x' is exists }}", 25, '"stat" step'],
  ])("%s is refused when compiled", (text, column, remedy) => {
    expect(problemOf(() => compile(`{% if false %}${text}{% endif %}`))).toMatchObject({
      code: "Refused",
      at: { line: 1, column },
      remedy: expect.stringContaining(remedy),
    });
  });

  test.each([
    "lookup('pi' ~ 'pe', 'id')",
    "['x'] | map('realpath')",
    "['x'] | select('file')",
    "lookup('file', '/etc/hostname', errors='ignore')",
    "lookup('file', 'a/../../x')",
    "lookup('file', '~/x')",
    "lookup('template', '../x')",
    "lookup('fileglob', '/etc/*')",
    "lookup('first_found', ['/etc/hostname'], skip=true)",
    "lookup('ini', 'a file=/etc/x')",
  ])("%s is refused when rendered", (use) => {
    expect(problemOf(() => render(`{{ ${use} }}`)).code).toBe("Refused");
  });

  test("the environment is that of the facts, not of the process", () => {
    const facts = new Map([["env", new Map()]]);
    expect(render("{{ lookup('env', 'PATH') }}", { facts })).toBe("");
    expect(problemOf(() => render("{{ lookup('env', 'PATH') }}")).code).toBe("Undefined");
  });

  test("data in a lookup's terms or result is not rendered", () => {
    const text =
      "{{ lookup('list', data) }} {{ lookup('list', 'a{{ data }}') }} {{ lookup('file', 'f') }}";
    expect(render(text, { data: "{{ 1 }}" }, { "files/f": "{{ 2 }}" })).toBe(
      "{{ 1 }} a{{ 1 }} {{ 2 }}",
    );
  });

  test("a template that looks itself up is stopped", () => {
    const again = "{{ lookup('template', 'again') }}";
    expect(problemOf(() => render(again, {}, { again })).code).toBe("LimitExceeded");
  });
});

describe("an error that is no Problem passes through untouched", () => {
  const interruption = new NotYet(Promise.resolve());
  let reads = 0;
  function interrupt(): never {
    reads++;
    throw interruption;
  }
  const lazy = new LazyMap(() => ["env", "a"], interrupt);
  const known = contextOf({ lazy, facts: lazy }, { part: "{{ late }}" });
  const context: Context = {
    ...known,
    lookup: (name) => (name === "late" ? interrupt() : known.lookup(name)),
  };

  /** Whether it read the value. If so, the very error must come out. */
  function isInterrupted(text: string) {
    const before = reads;
    let thrown: unknown;
    try {
      compile(text).render(context);
    } catch (error) {
      thrown = error;
    }
    if (reads > before) expect(thrown, text).toBe(interruption);
    else if (thrown !== undefined) expect(thrown, text).toBeInstanceOf(Problem);
    return reads > before;
  }

  test("every filter and test", () => {
    const applied = [
      ...FILTERS.names.map((name) => `| ${name}`),
      ...TESTS.names.filter((name) => /^\w/.test(name)).map((name) => `is ${name}`),
    ];
    const argumentLists = ["", "('a')", "(lazy)", "([lazy])", "('a', 'a')", "(attribute='a')"];
    for (const application of applied) {
      expect(isInterrupted(`{{ late ${application} }}`)).toBe(true);
      for (const input of ["lazy", "[lazy]", "1"]) {
        for (const args of argumentLists) isInterrupted(`{{ ${input} ${application}${args} }}`);
      }
    }
  });

  test.each([
    "{{ lazy.a | default(1) }}",
    "{{ lazy.get('a', 1) }}",
    "{{ 'a' in lazy }}",
    "{{ '{a}'.format_map(lazy) }}",
    "{% if late is defined %}{% endif %}",
    "{% for x in [1] if late %}{% endfor %}",
    "{% for k, v in lazy.items() %}{% endfor %}",
    "{% set x %}{{ late }}{% endset %}",
    "{% with x = late %}{% endwith %}",
    "{% filter upper %}{{ late }}{% endfilter %}",
    "{% macro m(x=late) %}{% endmacro %}{{ m() }}",
    "{% macro m() %}{{ caller() }}{% endmacro %}{% call m() %}{{ late }}{% endcall %}",
    "{% block b %}{% print late %}{% endblock %}",
    "{% include 'part' ignore missing %}",
    "{% import 'part' as p with context %}",
    "{% extends 'part' %}",
    "{{ [].append(1) }}{{ lazy.a }}",
    "{{ lookup('vars', 'late', default=1, errors='ignore') }}",
    "{{ lookup('env', 'A', errors='ignore') }}",
    "{{ lookup('template', 'part', errors='ignore') }}",
  ])("%s", (text) => expect(isInterrupted(text)).toBe(true));
});
