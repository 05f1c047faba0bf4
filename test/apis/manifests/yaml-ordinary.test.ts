import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { readOrdinaryYaml } from "../../../apis/manifests/yaml-ordinary.ts";
import { readAnyYaml } from "../../../apis/manifests/yaml.ts";
import { ROOT } from "../../support/cli.ts";
import { effort } from "../../support/effort.ts";
import { SEEDED } from "../arbitraries.ts";
import { isReadAlike } from "./read-alike.ts";

/** The share of the texts that the ordinary reader took. */
function shareReadAlike(texts: fc.Arbitrary<string>, usualRuns: number) {
  const numRuns = effort(usualRuns, 30 * usualRuns);
  let taken = 0;
  fc.assert(
    fc.property(texts, (text) => void (taken += Number(isReadAlike(text)))),
    { ...SEEDED, numRuns },
  );
  return taken / numRuns;
}

const MARKS = [..." \n\t\r#:-,[]{}'\"\\|>?&*!%@`~/\u00a0\u2028\u0085\ufeff\u2003“–é😀"];
const PIECES = [
  ...MARKS,
  ...["  ", "\n\n", "\n  ", "\r\n", ": ", "- ", " #", "\n#", "\n# c\n", "\n---\n", "---", "..."],
  ...["a", "b", "1", "0644", "1.10", "true", "null", "<<", "''", "\\n", "\\u00e9", "|-", "// "],
];
const piece = fc.constantFrom(...PIECES);
const word = fc.constantFrom("a", "b", "key", "x y", "1", "0644", "1.10", "-1", "true", "~", "");
const prose = fc
  .array(fc.oneof(word, fc.constantFrom("\n", "\n\n", "\n ", " ", "\n\t", " # ", ": ")))
  .map((parts) => parts.join(""));
const text = fc.oneof(
  { arbitrary: word, weight: 6 },
  { arbitrary: prose, weight: 2 },
  fc.array(piece, { maxLength: 3 }).map((pieces) => pieces.join("")),
);

const { collection } = fc.letrec((self) => ({
  value: fc.oneof({ maxDepth: 3 }, text, text, fc.constant(null), self("collection")),
  collection: fc.oneof(
    fc.array(self("value"), { maxLength: 4 }),
    fc.dictionary(word, self("value"), { maxKeys: 4, noNullPrototype: true }),
  ),
}));
const layout = fc.record({
  indent: fc.integer({ min: 1, max: 4 }),
  indentSeq: fc.boolean(),
  lineWidth: fc.constantFrom(0, 20),
  minContentWidth: fc.constant(0),
  nullStr: fc.constantFrom("", "null"),
  blockQuote: fc.constantFrom(true, "folded", "literal"),
  collectionStyle: fc.constantFrom("any", "any", "flow"),
  defaultStringType: fc.constantFrom("PLAIN", "PLAIN", "QUOTE_SINGLE", "QUOTE_DOUBLE"),
  doubleQuotedAsJSON: fc.boolean(),
  flowCollectionPadding: fc.boolean(),
});
const printed = fc
  .array(fc.tuple(collection, layout), { minLength: 1, maxLength: 2 })
  .map((documents) => documents.map(([value, options]) => stringify(value, options)).join("---\n"));

const HANDWRITTEN = [
  "# top\n---  # first\na:   # none\n\n# between\nb: 1 # one\nc:\n- x\n-\n- - y\n  - z: 1\n    w:\n---\n",
  'steps:\n  - file: {path: "{{ a }}/b", mode: 0644}\n    when: a == \'b\'\n  -   run: x:y#z, [1]\n      as: ""',
  'a: [\n  1, # one\n  {b: c,\n   \'d\': "e\\""},\n]\nf:\n  # why\n  [g,\n  h]\n',
  "a: |\n  one\n\n   two\n  # three\n\n# c\nb: >- # c\n  one\n  two\n\n  three\n    four\n  five\nc:\n  - |-\n   x\n  - k: >\n     y",
  '{\r\n  "a": [1.0, -2e3, null],\r\n  "b":{"c":"\\u00e9\\n"}\r\n}\r\n',
];

const edit = fc.tuple(fc.noBias(fc.nat(999)), fc.nat(2), fc.oneof(piece, fc.constant("")));
const edited = fc
  .tuple(
    fc.oneof(printed, { arbitrary: fc.constantFrom(...HANDWRITTEN), weight: 3 }),
    fc.array(edit, { minLength: 1, maxLength: 3 }),
  )
  .map(([whole, edits]) =>
    edits.reduce((text, [place, removed, added]) => {
      const at = place % (text.length + 1);
      return text.slice(0, at) + added + text.slice(at + removed);
    }, whole),
  );

const LINES = [
  ...[
    "a:",
    "b:",
    "c: x",
    "d: |",
    "e: >",
    "f: [",
    "g: {",
    "-",
    "- x",
    "- h:",
    "- |",
    "- [",
    "- - x",
  ],
  ...["x", "x,", "i: x,", "]", "}", "],", "[x]", ", x", "'x'", "#c", "# c", "", "---"],
];
const line = fc.tuple(fc.constantFrom("", "", " ", "  ", "   "), fc.constantFrom(...LINES));
const shuffled = fc
  .array(line, { minLength: 2, maxLength: 6 })
  .map((lines) => lines.map((parts) => parts.join("")).join("\n"));

test.each(HANDWRITTEN)("takes %j, and reads it as the library does", (text) => {
  expect(isReadAlike(text)).toBe(true);
});

test.each(["{a: [1]\n# c\n, b: 2}", "a: 1\na: 2", "a: b: c", "a: {{ b }}", "a: “b”", "a:\n\tb: 1"])(
  "leaves %j to the library, which refuses it",
  (text) => {
    expect(readOrdinaryYaml(text, "f")).toBeUndefined();
    expect(readAnyYaml(text, "f").problems).not.toEqual([]);
  },
);

test("reads printed documents as the library does", () => {
  expect(shareReadAlike(printed, 200)).toBeGreaterThan(0.4);
});

test("reads a damaged document as the library does, or leaves it", () => {
  expect(shareReadAlike(edited, 1000)).toBeGreaterThan(0.1);
});

test("reads lines in any order and at any indent as the library does, or leaves them", () => {
  expect(shareReadAlike(shuffled, 5000)).toBeGreaterThan(0.03);
});

test("reads this project's YAML as the library does, and takes most of it", () => {
  const files = ["examples", "taskbooks", "deploy", "test"].flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" })
      .filter((path) => /\.(ya?ml|json)$/.test(path))
      .map((path) => join(ROOT, folder, path)),
  );
  const taken = files.filter((file) => isReadAlike(readFileSync(file, "utf8")));
  expect(taken.length / files.length).toBeGreaterThan(0.7);
});
