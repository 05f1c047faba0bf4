import { expect, test } from "vitest";
import { compilePattern } from "../../../engine/template/index.ts";
import { problemOf } from "./support.ts";

test.each([
  ["a$", "a\n", ["a"]],
  ["a\\Z", "a\n", null],
  ["(?m)^b", "a\rb", null],
  ["(?m)\\Ab", "a\nb", null],
  ["a.b", "a\rb", ["a\rb"]],
  ["(?is)A.b", "a\nb", ["a\nb"]],
  ["(?x) a \\  b # comment", "a b", ["a b"]],
  ["\\w+\\d", "é_٣", ["é_٣"]],
  ["(?a)\\w+", "éa", ["a"]],
  ["\\bb", "éb", null],
  ["(?P<x>a)(?P=x)\\1\\060", "aaa0", ["aaa0", "a"]],
  ["a{,2}{x}\\-\\#", "aa{x}-#", ["aa{x}-#"]],
  ["[]a-]+", "]-a", ["]-a"]],
  ["[^\\W\\d]+", "1ab2", ["ab"]],
  ["(\\s*)?a", "a", ["a", ""]],
  ["(a*?)?", "a", ["", ""]],
])("%s on %j", (pattern, text, expected) => {
  expect(compilePattern(pattern).exec(text)?.slice() ?? null).toEqual(expected);
});

test("flags can be passed", () => {
  expect(compilePattern("^B", { ignoreCase: true, multiline: true }).test("a\nb")).toBe(true);
});

test.each(["(a", "a)", "[a", "*a", "a**", "\\q", "[z-a]", "\\1", "a\\"])(
  "%s is invalid",
  (pattern) => {
    expect(problemOf(() => compilePattern(pattern)).message).toMatch(/^invalid regular expression/);
  },
);

test.each(["a(?i)b", "(?i:a)", "(?>a)", "a++", "(a)?\\1", "(a)(?(1)b)", "(?:(a)|b)+", "(a*)*"])(
  "%s is refused, because JavaScript would match other text",
  (pattern) => {
    expect(problemOf(() => compilePattern(pattern)).message).toMatch(/not supported$/);
  },
);
