import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Lexer, stringify } from "yaml";
import { printYaml } from "../../../apis/manifests/print-yaml.ts";
import { readYaml, readYamlFile } from "../../../apis/manifests/yaml.ts";
import { Tally } from "../../../apis/manifests/yaml-tally.ts";
import { toPlain } from "../../../apis/values/plain.ts";
import { encodeValue } from "../../../apis/values/codec.ts";
import { anyValue, awkwardText, SEEDED } from "../arbitraries.ts";
import { effort } from "../../support/effort.ts";

const read = (text) => readYaml(text, "f").map(({ value }) => encodeValue(value));
const place = (at) => `${at.line}:${at.column}`;
const problemsIn = (text) =>
  readYamlFile(text, "f").problems.map(({ at, message }) => `${place(at)} ${message}`);

test.each([
  [
    "[NO, yes, 22:22, 1.10, 0644, True, ~]",
    '["NO","yes","22:22",1.10,{"$number":"0644"},true,null]',
  ],
  ["b: 1\n10: 2\n1.10: 3", '{"b":1,"10":2,"1.10":3}'],
  ["a: |\r\n  x\r\n  y\r\n", '{"a":"x\\ny\\n"}'],
  ["a: 1\rb: 2\r", '{"a":1,"b":2}'],
  ["a: |\r\r\n  x\r\r\n  y\r\r\n", '{"a":"x\\ny\\n"}'],
  ["a: – x\nb: x\u00a0y\nc: 'x\u200b'", '{"a":"– x","b":"x\u00a0y","c":"x\u200b"}'],
  ["\uFEFF- a", '["a"]'],
  ["a: 1\n\uFEFF---\n\uFEFFb: 2", '{"a":1} {"b":2}'],
  ["---\n# nothing\n---\na: 1\n...\n---\n", '{"a":1}'],
  ["", ""],
  ['{\n\t"a": [\n\t\t"\\ud83d\\ude00\\/"\n\t]\n}', '{"a":["😀/"]}'],
  ["a: |\n  \t“x”\n  {{ y }}", '{"a":"\\t“x”\\n{{ y }}\\n"}'],
  ["a: “Hello” said the “cat”", '{"a":"“Hello” said the “cat”"}'],
  ["b: 3\n<<: [{a: 1}, {a: 2, b: 2, c: 2}]\nc: 4", '{"b":3,"a":1,"c":4}'],
  ['"<<": 1', '{"<<":1}'],
  ["&k a: &v x\n*v : *k", '{"a":"x","x":"a"}'],
  ["[!!str 12, !!float 1, !!int '3']", '["12",1.0,3]'],
  ["[&x a, !unsafe [*x, b, 1]]", '["a",[{"$verbatim":"a"},{"$verbatim":"b"},1]]'],
])("reads %j", (text, expected) => {
  expect(read(text).join(" ")).toBe(expected);
});

test.each([
  ["a:\n\tb: 1", "2:1 a tab"],
  ["a:\n  b: 1\n\tc: 1", "3:1 a tab"],
  ["a:\n\u00a0\u00a0b: 1", "2:1 this is a no-break space"],
  ["a:\u00a01\nb: 2", "1:3 this is a no-break space"],
  ["a: 80\u00a0", "1:4 this is a no-break space"],
  ["a:\u00a01", "1:1 this is a no-break space"],
  ["a: b\u200b", "1:4 this is an unusual space"],
  ["a: ’b’", "1:4 these are typographic quotes"],
  ["a:\n  – b: 1", "2:3 this is a typographic dash"],
  ["a:\n\u3000b: 1", "2:1 this is an unusual space"],
  ["a:\n  – x\n  – y", "2:3 this is a typographic dash"],
  ["a:\n  - b: 1\n  – b: 2", "3:3 this is a typographic dash"],
  ["a: 1\n—\nb: 2", "2:1 this is a typographic dash"],
  ["a: 1\nb：2\nc: 3", "2:2 this is a full-width colon"],
  ['a: "x”\nb: 1', "1:6 these are typographic quotes"],
  ["a: &x 1\n---\nb: *x", "3:4 the anchor &x is in another document"],
  ["a: 1\nb: 2\na: 3", '3:1 the key "a" is given twice, first on line 1'],
  ["{{ x }}: 1", "1:1 a value that starts with {{"],
  ["a: {{ x }}", "1:4 a value that starts with {{"],
  ["a:\n  {{ x }}/y", "2:3 a value that starts with {{"],
  ["a: {% if x %}y{% endif %}", "1:4 a value that starts with {{"],
  ['a: {"b": "x", c: {{ y }}/z}', "1:18 a value that starts with {{"],
  ["a: { p: /x/{{ x }}/y }", "1:12 inside [ ] or { }"],
  ['a: "{{ x }}"/y', "1:13 text follows the closing quote"],
  ["a: 'it's'", "1:8 text follows the closing quote"],
  ["a: “x”", "1:4 these are typographic quotes"],
  ["a: “x: y”", "1:4 these are typographic quotes"],
  ["a: [“x, y”]", "1:5 these are typographic quotes"],
  ["“a”: 1", "1:1 these are typographic quotes"],
  ['a: "x\nb: 1\nc: 2\n', "1:4 this quote is not closed"],
  ["a: [1, 2\nb: 1", "2:1 a bracket that opens before here has no closing ]"],
  ["a: b: c", '1:4 this value holds ": "'],
  ["a: 1\n  b: 2", "1:4 this key has a value"],
  ["a:\n  - x\n - y", "3:1 this line is not indented like"],
  ["a:\n  - x\n\n  # next\n - y", "5:2 this line is not indented like"],
  ["a:\n  b: 1\n\n\n c: 2", "5:1 this line is not indented like"],
  [`a: [1, 2${"\n".repeat(40)}b: 3`, "41:1 a bracket that opens before here"],
  ["a:\n  b:1\n  c: 2", "2:4 the colon after this key"],
  ["a: 1\nb\nc: 2", '2:1 expected "key: value"'],
  ['a: "\\d+"', "1:5 \\d has no meaning"],
  ["a: */5 * * * *", "1:4 a value cannot start with this character"],
  ["```yaml\na: 1\n```", "1:1 this is a Markdown code fence"],
  ["a: @daily", "1:4 a value cannot start with this character"],
  ["a: *.conf", "1:4 *.conf is an alias"],
  ["a: &x 1\nb: &x [*x]", "2:8 *x is an alias"],
  ["<<: *gone", "1:5 *gone is an alias"],
  ["<<: 1", "1:1 only maps can be merged"],
  ["a: ! grep x", "1:4 unknown YAML tag !"],
  ["a: !vault |\n  x", "1:4 unknown YAML tag !vault"],
  ["a: !!int x", "1:4 this value does not fit its tag !!int"],
  ["a: 1\n<<<<<<< HEAD\nb: 1", "2:1 this is the marker of an unresolved merge"],
  ["a: x\0", "1:5 the control character U+0000"],
  ['{\n\t"a": 1\n\t"b": 2\n}', "2:7 expected a comma"],
  ['{\n // why\n "a": 1}', "2:2 neither JSON nor YAML has comments"],
  ["]", "1:1 invalid YAML"],
])("refuses %j, once", (text, expected) => {
  expect(problemsIn(text).map((problem) => problem.slice(0, expected.length))).toEqual([expected]);
});

test("reports every slip in one pass, and keeps the sound documents", () => {
  const text = 'a: {{ x }}\nb: {{ y }}/z\nc: “x”\nc: 1\nd: "\\d"\n---\nok: 1\n---\ne: f: g';
  const { documents, problems } = readYamlFile(text, "f");
  expect(problems.map(({ at }) => place(at))).toEqual(["1:4", "2:4", "3:4", "4:1", "5:5", "9:4"]);
  expect(documents.map(({ value }) => encodeValue(value))).toEqual(['{"ok":1}']);
});

test("any text gives documents, or problems that lie inside it", () => {
  const isWithstood = fc.property(awkwardText(20), (text) => {
    const lines = text.split(/\r*\n|\r/);
    const outside = readYamlFile(text, "f").problems.filter(
      ({ at }) => !(at && at.column >= 1 && at.column <= lines[at.line - 1].length + 1),
    );
    expect(outside).toEqual([]);
  });
  fc.assert(isWithstood, { ...SEEDED, numRuns: effort(200, 600) });
});

describe("positions", () => {
  test("lead through anchors and merge keys to where the text was written", () => {
    const text = "base: &b\n  x: one\n  y: two\nuse:\n  z: [*b]\n  <<: *b\n  y: own";
    const use = readYaml(text, "f")[0].get("use")!;
    const places = use.entries().map(([key, { keyAt, at }]) => [key, place(keyAt), place(at)]);
    expect(places).toEqual([
      ["z", "5:3", "5:6"],
      ["x", "2:3", "2:6"],
      ["y", "7:3", "7:6"],
    ]);
    expect(place(use.closest(["z", 0, "y", "missing"]).at)).toBe("3:6");
  });

  test("point at each word and key of any document", () => {
    const pointRightly = fc.property(fc.array(anyValue, { maxLength: 3 }), (values) => {
      const text = printYaml([...values, new Map([["last", "word"]])]);
      const lines = text.split("\n");
      const expectAt = (at, word) => {
        if (typeof word !== "string" || !/^\w+$/.test(word)) return;
        expect(lines[at.line - 1].slice(at.column - 1)).toMatch(new RegExp(`^"?${word}`));
      };
      const visit = (part) => {
        expectAt(part.at, part.value);
        part.items().forEach(visit);
        for (const [key, entry] of part.entries()) {
          expectAt(part.get(key).keyAt, key);
          visit(entry);
        }
      };
      visit(readYaml(text, "f")[0]);
    });
    fc.assert(pointRightly, { ...SEEDED, numRuns: 50 });
  });

  test("are found by key in a large map", () => {
    const text = Array.from({ length: 50 }, (_, index) => `k${index + 1}: v`).join("\n");
    const [map] = readYaml(text, "f");
    expect(["k50", "k7"].map((key) => map.get(key)?.at?.line)).toEqual([50, 7]);
  });
});

describe("limits", () => {
  const nested = (depth, inner = "x") => "[".repeat(depth) + inner + "]".repeat(depth);
  const bomb = Array.from({ length: 20 }, (_, n) => `- &a${n + 1} [${`*a${n},`.repeat(9)}]`);

  test.each([
    ["brackets", nested(101), "nested more than 100 deep"],
    ["brackets before a long list", nested(102, ",".repeat(1_000_002)), "more than 100 deep"],
    ["dashes", "- ".repeat(100_000), "nested more than 100 deep"],
    ["depth by aliases", `- &a ${nested(60)}\n- ${nested(60, "*a")}`, "nested more than 100 deep"],
    ["an alias bomb", ["- &a0 x", ...bomb].join("\n"), "more than 1 million values"],
    ["a long list", `[${"[1],".repeat(500_002)}`, "more than 1 million values"],
    ["many lines", "-\n".repeat(1_000_001), "more than 1 million values"],
    ["printed JSON", `[\n${' {\n  "a": 1\n },\n'.repeat(500_001)}`, "more than 1 million values"],
    ["repeated text", `- &a ${"x".repeat(70_000)}\n${"- *a\n".repeat(1000)}`, "64 MiB"],
    ["repeated keys", `- &a {${"x".repeat(70_000)}}\n${"- *a\n".repeat(1000)}`, "64 MiB"],
  ])("refuse %s by name", (_, text, cause) => {
    expect(problemsIn(text)).toEqual([expect.stringContaining(cause)]);
  });

  test("allow 100 levels, and punctuation that is only text", () => {
    expect(read(nested(100))).toEqual([nested(100, '"x"')]);
    expect(problemsIn(`a: |\n  ${",".repeat(1_000_002)}`)).toEqual([]);
  });

  test("point at the list that is too deep", () => {
    expect(problemsIn(`a: 1\nb: ${nested(100)}`)).toEqual([expect.stringMatching(/^2:103 /)]);
  });

  test.each([
    ["commas", `[${",".repeat(1_000_000)}]`, "1:3"],
    ["brackets", "[]".repeat(1_000_000), "1:3"],
    ["anchors", "&a ".repeat(1_000_000), "1:4"],
    ["directives", "%A\n".repeat(1_000_000), "1001:2"],
    ["unknown escapes", `"${"\\d".repeat(200_000)}"`, "1:2"],
  ])("stop early in a flood of %s", (_, text, first) => {
    expect(problemsIn(text)).toEqual([expect.stringMatching(`^${first} `)]);
  });

  describe("in a large file", () => {
    const padding = `# ${"x".repeat(2 ** 20)}\n`;

    test("a bad start is reported without the rest being read", () => {
      const text = `a: 1\na: 2\nb: [${"1,".repeat(5000)}]\n${padding}b: 2`;
      expect(problemsIn(text)).toEqual([expect.stringMatching(/^2:1 the key "a"/)]);
    });

    test.each([0, 1, 2, 3])("where its start is cut (%i) makes no problem", (shift) => {
      const item = '{"a": !!int 1, <<: {b: "x"}}';
      const list = `[${"0,".repeat(shift)}${`${item},`.repeat(1100)}]`;
      expect(problemsIn(`a: ${list}\n${padding}`)).toEqual([]);
    });
  });

  test("many blank lines and comments change no value and no place", () => {
    const gap = "\n  \n# why\r\n".repeat(30);
    const [document] = readYaml(`${gap}a:${gap}  - b: [1,${gap}     2]${gap}    c: x${gap}`, "f");
    expect(encodeValue(document.value)).toBe('{"a":[{"b":[1,2],"c":"x"}]}');
    expect(place(document.closest(["a", 0, "c"]).at)).toBe("361:8");
  });

  test("the quick count of values never passes the true one, and YAML is never adrift", () => {
    const size = (value) =>
      Array.isArray(value) || value instanceof Map
        ? [...value.values()].reduce((sum, part) => sum + size(part), 1)
        : 1;
    const isLow = fc.property(anyValue, (value) => {
      const plain = toPlain(value);
      const texts = [
        JSON.stringify(plain),
        printYaml(value),
        stringify(plain, { collectionStyle: "flow" }),
      ];
      for (const text of texts) {
        const tally = new Tally();
        for (const lexeme of new Lexer().lex(text)) tally.add(lexeme);
        expect([tally.values <= size(value), tally.isAdrift]).toEqual([true, false]);
      }
    });
    fc.assert(isLow, SEEDED);
  });

  test("leave thousands of digits as text", () => {
    expect(readYaml("1".repeat(5000), "f")[0].value).toBe("1".repeat(5000));
  });

  test("bound the problems reported", () => {
    expect(problemsIn("a: 1\n".repeat(500))).toHaveLength(100);
  });
});

test("long comments after an empty value are not taken for part of the next key", () => {
  const [document] = readYaml(`a:\n${"# a comment\n".repeat(200)}b: 1\n`, "f.yaml");
  expect(document?.get("b")?.value).toBe(1n);
  expect(() => readYaml(`${"k".repeat(1100)}: 1\n`, "f.yaml")).toThrow("1024");
});
