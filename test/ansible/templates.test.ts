// tend's templates beside the installed Ansible's. TEND_TEMPLATE_SEED draws other cases.
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { effort } from "../support/effort.ts";
import { agrees, type Case, type Outcome, tryBoth, unexplained } from "./templates/compare.ts";
import { DIFFERENCES } from "./templates/differences.ts";
import { VARS } from "./templates/expressions.ts";
import { Generator } from "./templates/generate.ts";
import { readSuite } from "./templates/written.ts";

const SEED = Number(process.env.TEND_TEMPLATE_SEED ?? 1);
const EXPRESSIONS = effort(1200, 4000);
const TEMPLATES = effort(200, 600);

function shareOf(outcomes: Outcome[], holds: (outcome: Outcome) => boolean) {
  return outcomes.filter(holds).length / outcomes.length;
}

/** A case as it was written, as a parameter, and with each of its expressions as a condition. */
function usesOf({ use, source }: Case): Case[] {
  const expressions = source.includes("{%")
    ? []
    : [...source.matchAll(/\{\{ ((?:(?!\{\{).)+?) \}\}/g)];
  return [
    { use, source },
    { use: "parameter", source },
    ...expressions.map((match): Case => ({ use: "condition", source: match[1]! })),
  ];
}

test.each(["jinja-cases.json", "ansible-cases.json"])(
  "the cases of %s agree in every use",
  (name) => {
    const { cases, surroundings } = readSuite(name);
    expect(unexplained(tryBoth(cases.flatMap(usesOf), surroundings))).toEqual([]);
  },
);

test(`generated cases agree, with seed ${SEED}`, () => {
  const generator = new Generator(SEED);
  const cases = [
    ...Array.from({ length: EXPRESSIONS }, () => generator.expression()).flat(),
    ...Array.from({ length: TEMPLATES }, () => generator.template()),
  ];
  const outcomes = tryBoth(cases, { vars: VARS });
  expect(unexplained(outcomes).slice(0, 10)).toEqual([]);
  // Neither errors on both sides nor the differences may be what makes it pass.
  expect(shareOf(outcomes, ({ tend }) => tend.text !== undefined)).toBeGreaterThan(0.9);
  expect(shareOf(outcomes, agrees)).toBeGreaterThan(0.99);
});

test("a parameter keeps a printed value amid the same blanks as in Ansible", () => {
  const ends = ["", "\n", "\n\n", " ", " \n", "\n ", "\n  \n", "\n  \n\n", "\t\n\n", "x"];
  const comments = [" # a", "\n\n  # a\n", "\n  # a\n# b\n\n", "# a\nb"];
  const cases = ["{{ [1] }}", "{{ {'a': 1} }}", "{{ false }}"].flatMap((printed) =>
    ["{% set a = 1 %}\n", " ", "\n", "{{ '' }}"].flatMap((start) =>
      [...ends, ...comments].map((end): Case => ({
        use: "parameter",
        source: start + printed + end,
      })),
    ),
  );
  const outcomes = tryBoth(cases, { vars: "{}" });
  expect(outcomes.map(({ source, tend }) => [source, tend.text])).toEqual(
    outcomes.map(({ source, ansible }) => [source, ansible.data]),
  );
});

describe("the deliberate differences", () => {
  const rules = Object.entries(DIFFERENCES);

  test("are all that keeps their examples from failing", () => {
    const outcomes = tryBoth(
      rules.map(([, { example }]) => example),
      { vars: "{}" },
    );
    const explainers = outcomes.map((outcome) =>
      rules.filter(([, rule]) => !agrees(outcome) && rule.explains(outcome)).map(([name]) => name),
    );
    expect(explainers).toEqual(rules.map(([name]) => [name]));
  });

  test("excuse no other wrong byte or error", () => {
    const [right] = tryBoth([{ use: "file", source: "{{ 4 / 2 }}" }], { vars: "{}" });
    const wrong = [{ text: "2" }, { error: "failed" }].map((tend) => ({ ...right!, tend }));
    expect(unexplained([right!, ...wrong])).toEqual(wrong);
  });

  test.each(rules)("are in the manual: %s", (name) => {
    const manual = readFileSync(new URL("../../docs/templates.md", import.meta.url), "utf8");
    expect(manual).toContain(`- **${name}.**`);
  });
});
