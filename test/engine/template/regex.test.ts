import { expect, test } from "vitest";
import { compilePattern } from "../../../engine/template/index.ts";
import { problemOf, render } from "./support.ts";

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
  ["(?i:a)b", "ABAb", ["Ab"]],
  ["(?>a+)a", "aa", null],
  ["a++b", "aab", ["aab"]],
  ["(a)?\\1b", "b", null],
  ["(<)?a(?(1)>|!)", "<a!", ["a!", null]],
  ["(?:(a)|b)+", "ab", ["ab", "a"]],
  ["(a*)*", "aa", ["aa", ""]],
  ["(?<=😀).(?<!a)", "😀a😀😀", ["😀"]],
])("%s on %j", (pattern, text, expected) => {
  expect(compilePattern(pattern).search(text)?.groups ?? null).toEqual(expected);
});

test("flags can be passed", () => {
  expect(compilePattern("^B", { ignoreCase: true, multiline: true }).test("a\nb")).toBe(true);
});

test.each(["(a", "a)", "[a", "*a", "a**", "\\q", "[z-a]", "\\1", "a\\", "a(?i)b", "(?<=a+)b"])(
  "%s is invalid",
  (pattern) => {
    expect(problemOf(() => compilePattern(pattern)).message).toMatch(/^invalid regular expression/);
  },
);

test.each([
  ["(a+)+$", `${"a".repeat(50)}!`],
  ["^(\\w+\\s?)*$", `${"é".repeat(50)}!`],
  ["(?:){4000000000}", ""],
  ["a.*a.*a.*\\d", "a".repeat(100_000)],
])("the budget stops %s", (source, text) => {
  expect(problemOf(() => compilePattern(source).test(text))).toMatchObject({
    code: "LimitExceeded",
    message: expect.stringMatching(/^the regular expression .* takes too long/),
  });
});

test("the budget covers all the lines that one pattern is tried on", () => {
  const pattern = compilePattern("^(a+)+$");
  const line = `${"a".repeat(16)}!`;
  expect(pattern.test(line)).toBe(false);
  const lines = Array<string>(100_000).fill(line);
  expect(problemOf(() => lines.some((text) => pattern.test(text))).code).toBe("LimitExceeded");
});

test("matching draws on the budget of a rendering", () => {
  const text = "{% for _ in range(100000) if ('a' * 16 ~ '!') is match('(a+)+$') %}{% endfor %}";
  expect(problemOf(() => render(text)).message).toMatch(/10 million steps/);
});

test.each(["\\s+$", "(.*)=\\d", "^(?:\\w| )*!", "\\bnone\\b"])(
  "%s gets through long text",
  (source) => {
    expect(compilePattern(source).test(`${" ".repeat(300_000)}=x`)).toBe(false);
  },
);
