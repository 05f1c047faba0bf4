import fc from "fast-check";
import { parseNumber, Verbatim, type Value } from "../../apis/values/value.ts";

export const SEEDED = { seed: 1, numRuns: 200 };

const FRAGMENTS = [
  ..." \n\t\r:-#&*!|>'\"%@`,[]{}?~\\=.0a\0\x1b\x7f\x85\u00a0\u2028\uFEFF\ud800“”‘’„–\u2003😀",
  ...["  ", "\n\n", "\n ", ": ", "- ", " #", "---", "...", "<<", "// ", "{{ x }}", "a: ", "&a "],
  ...["*a", "!unsafe ", "!!int ", "null", "true", "NO", "0644", "1.10", "0o7", "1e3", ".inf"],
  ...["22:22", "$number", "$verbatim", "$", "__proto__", "a line that is long enough to be folded"],
];

/** Text made of the pieces that mean something to YAML, to JSON or to the codec. */
export function awkwardText(maxLength = 6) {
  return fc.array(fc.constantFrom(...FRAGMENTS), { maxLength }).map((parts) => parts.join(""));
}

const text = fc.oneof({ arbitrary: awkwardText(), weight: 4 }, fc.string({ unit: "binary" }));
const spellings = ["0644", "1.10", "1e3", "+1", "-0", "0x1F", "0o17", ".5", "5.", ".inf", "1e999"];

const scalar = fc.oneof(
  { arbitrary: text, weight: 5 },
  text.map((data) => new Verbatim(data)),
  fc.constantFrom(null, true, false),
  fc.bigInt(),
  fc.double({ noNaN: true, noDefaultInfinity: true }),
  fc.constantFrom(...spellings).map((spelling) => parseNumber(spelling)!),
);

export const anyValue = fc.letrec<{ value: Value }>((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    scalar,
    fc.array(tie("value"), { maxLength: 4 }),
    fc.array(fc.tuple(text, tie("value")), { maxLength: 4 }).map((entries) => new Map(entries)),
  ),
})).value;
