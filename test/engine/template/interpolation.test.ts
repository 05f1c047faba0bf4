import fc from "fast-check";
import { expect, test } from "vitest";
import { DEFAULT_DIALECT } from "../../../engine/template/syntax/dialect.ts";
import { parseInterpolation } from "../../../engine/template/syntax/interpolation.ts";
import { Lexer } from "../../../engine/template/syntax/lexer.ts";
import { TemplateParser } from "../../../engine/template/syntax/template-parser.ts";

/** Without places. nunjucks' nodes inherit their `typename`. */
function shapeOf(part) {
  if (Array.isArray(part)) return part.map(shapeOf);
  if (typeof part !== "object" || part === null) return part;
  const fields = Object.entries({ ...part, typename: part.typename, lineno: 0, colno: 0 });
  return Object.fromEntries(fields.map(([name, value]) => [name, shapeOf(value)]));
}

test("text around simple tags is parsed as the whole parser would", () => {
  const origin = { at: undefined, isFile: false };
  const pieces = [
    "{{ a }}",
    "{{a.b|c}}",
    "{{ not a }}",
    "{{ 1.0 }}",
    "{{ a b }}",
    "{{ true }}",
    "{{",
    "}}",
    "{",
    "}",
    "%",
    "#",
    "-",
    " ",
    "\n",
    "a",
  ];
  let taken = 0;
  const isAlike = fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 5 }), (parts) => {
    const text = parts.join("");
    const tree = parseInterpolation(text);
    if (!tree) return;
    taken++;
    const lexer = new Lexer(text, origin, DEFAULT_DIALECT).scanTemplate(0);
    expect(shapeOf(tree)).toEqual(shapeOf(new TemplateParser(lexer, origin).parse()));
  });
  fc.assert(isAlike, { seed: 1, numRuns: 1000 });
  expect(taken).toBeGreaterThan(300);
});
