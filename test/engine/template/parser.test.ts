import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Problem } from "../../../apis/problem.ts";
import { compileExpression, compileTemplate } from "../../../engine/template/index.ts";
import { fileOrigin, render } from "./support.ts";

const PIECES = [
  ..."{{ }} {% %} {# #} - + ' \" \\ ( ) [ ] { } | . , : = * ~ 1 0x 1e x é 😀 \ud800 \0".split(" "),
  ..."if else elif endif for in endfor set raw endraw macro call block print is not lookup".split(
    " ",
  ),
  ...[" ", "\n", "\r\n", "#jinja2:", "trim_blocks: False"],
];
const piece = fc.constantFrom(...PIECES);

const written: string[] = JSON.parse(
  readFileSync(new URL("ansible-cases.json", import.meta.url), "utf8"),
).cases.map(({ template }: { template: string }) => template);

/** A real template with one stretch of it replaced. */
const damaged = fc
  .tuple(fc.constantFrom(...written), fc.nat(), fc.nat(6), fc.array(piece, { maxLength: 2 }))
  .map(([text, place, length, added]) => {
    const start = place % text.length;
    return text.slice(0, start) + added.join("") + text.slice(start + length);
  });

function expectCompiledOrPlaced(
  text: string,
  compile: (text: string, origin: ReturnType<typeof fileOrigin>) => unknown,
) {
  try {
    expect(compile(text, fileOrigin())).toBeDefined();
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    const { line = 0, column = 0 } = error.at ?? {};
    const lines = text.split(compile === compileTemplate ? /\r\n?|\n/ : "\n");
    expect(column).toBeGreaterThanOrEqual(1);
    expect(column).toBeLessThanOrEqual((lines[line - 1]?.length ?? -1) + 1);
  }
}

test.each([
  ["any text", fc.string({ unit: "binary" })],
  [
    "any run of pieces",
    fc.array(piece, { maxLength: 20, size: "max" }).map((parts) => parts.join("")),
  ],
  ["a damaged template", damaged],
])("%s compiles, or is a Problem with a place inside it", (_, texts) => {
  const property = fc.property(texts, (text) => {
    expectCompiledOrPlaced(text, compileTemplate);
    expectCompiledOrPlaced(text, compileExpression);
  });
  fc.assert(property, { seed: 1, numRuns: 1500 });
});

test("text between raw tags comes out as it went in", () => {
  const texts = fc.array(piece).map((parts) => parts.join("").replace(/endraw|\r/g, ""));
  const property = fc.property(texts, (text) => {
    expect(render(`{% raw %}<${text}>{% endraw %}`)).toBe(`<${text}>`);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

// At this size, work that grows with the square of the length would outlast the test's deadline.
const LONG = 300_000;

test.each([
  ["", "{", ""],
  ["", "{#", ""],
  ["", "\n", "{{ x }}\n"],
  ["", " ", "{%- if x %}"],
  ["{% raw %}", "{%  ", ""],
  ["{{ '", "\\\\", ""],
  ["{{ ", "0", "1 }}"],
  ["{{ ", "9", " }}"],
  ["{{ ", "a", "é }}"],
  ["{{ a", ".b", " }}"],
  ["{{ ", "- ", "1 }}"],
  ["{{ [", "1,", "] }}"],
  ["#jinja2:", " ", "\n"],
  ["#jinja2: lstrip_blocks: True\n", " {##}", ""],
])("%j and a long run of %j take linear time", (start, repeated, end) => {
  expectCompiledOrPlaced(start + repeated.repeat(LONG / repeated.length) + end, compileTemplate);
});
