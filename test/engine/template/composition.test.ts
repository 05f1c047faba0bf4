import { expect, test } from "vitest";
import { problemOf, render } from "./support.ts";

const files = {
  part: "{{ x }}{{ y | default('') }}{% set x = 9 %}",
  line: "a\n",
  library:
    "ignored{% set n = 2 %}{% set _n = 3 %}{% macro m() %}{{ n }}{{ x | default('-') }}{% endmacro %}",
  base: "<{% block a %}A{% endblock %}|{% block b %}B{{ title | default('') }}{% endblock %}>",
  middle: "{% extends 'base' %}{% block a %}m{{ super() }}{% endblock %}",
  strict: "{% block a required %}{% endblock %}",
  broken: "\n {{ nope }}",
  again: "{% include 'again' %}",
  own: "{% extends 'own' %}",
};

test.each([
  ["{% for y in [2] %}{% include 'part' %}{% endfor %}{{ x }}", "121"],
  ["{% include 'line' %}b", "ab"],
  ["{% include ['nope', 'part'] %}{% include 'nope' ignore missing %}", "1"],
  ["{% import 'library' as l %}{{ l.m() }}{{ l.n }}{{ l._n is defined }}", "2-2False"],
  ["{% from 'library' import m as k, n with context %}{{ k() }}{{ n }}", "212"],
  ["{% extends 'base' %}no{{ nope }}{% set title = '!' %}{% block a %}c{% endblock %}", "<c|B!>"],
  ["{% extends 'middle' %}{% block a %}c{{ super() }}{% endblock %}", "<cmA|B>"],
])("%s", (text, output) => {
  expect(render(text, { x: 1n }, files)).toBe(output);
});

test.each([
  ["{% include 'nope' %}", "MissingFile", "t.j2"],
  ["{% include 'part' without context %}", "Undefined", "part"],
  ["{% include 'broken' %}", "Undefined", "broken"],
  ["{% extends 'strict' %}", "Template", "strict"],
  ["{% include 'again' %}", "LimitExceeded", "again"],
  ["{% extends 'own' %}", "LimitExceeded", "t.j2"],
])("%s fails with %s in %s", (text, code, file) => {
  expect(problemOf(() => render(text, { x: 1n }, files))).toMatchObject({ code, at: { file } });
});
