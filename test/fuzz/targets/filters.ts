// Every filter, test, method and lookup, with what it does not expect. Many are parsers themselves.
import { readFileSync } from "node:fs";
import { decodeMap } from "../../../apis/values/codec.ts";
import type { ValueMap } from "../../../apis/values/value.ts";
import { FILTERS, TESTS } from "../../../engine/template/builtins.ts";
import { FUNCTION_NAMES } from "../../../engine/template/globals.ts";
import { lookupsOf } from "../../../engine/template/lookups/index.ts";
import { METHOD_NAMES } from "../../../engine/template/methods/index.ts";
import { compile, contextOf } from "../../engine/template/support.ts";
import { damageText, words } from "../damage.ts";
import type { Dice } from "../dice.ts";
import { isTaken } from "../oracles.ts";
import type { Input } from "../target.ts";

const recorded = readFileSync(
  new URL("../../engine/template/ansible-cases.json", import.meta.url),
  "utf8",
);
const { cases, files }: { cases: { template: string }[]; files: Input } = JSON.parse(recorded);
const variables = Object.fromEntries(decodeMap(recorded).get("vars") as ValueMap);

const OPERANDS = [
  ...Object.keys(variables),
  ...words(
    `text text text text 0 1 -1 2 0.5 1e308 (1e308*10) (0*(1e308*10)) 2**31 2**64 -(2**64) 10**400`,
  ),
  ...words(`'' [[]] [none] (1,'a') {1:2} [text] {text:text} range(3) omit missing lookup now()`),
];
const LITERAL = /'[^'\\]*'|"[^"\\]*"|\b\d+\b/g;
const VOCABULARY = words(
  "% %( %9 { {0: {: } [ [? [* ] ( (? \\ \\g< * + {9 &a *a ! <<: :: /0 9999999",
);

export function draw(dice: Dice): Input {
  const { template } = dice.pick(cases);
  const literals = [...template.matchAll(LITERAL)];
  if (literals.length === 0 || dice.oneIn(3)) {
    return { template: `{{ ${anyCall(dice)} }}`, text: damageText(dice, "a 1", VOCABULARY) };
  }
  // In a call that works, one argument is replaced.
  const { 0: literal, index } = dice.pick(literals);
  const operand = dice.oneIn(3) ? `(${dice.pick(OPERANDS)})` : "text";
  return {
    template: template.slice(0, index) + operand + template.slice(index + literal.length),
    text: damageText(dice, literal.replace(/^["']|["']$/g, ""), VOCABULARY),
  };
}

function anyCall(dice: Dice) {
  const [subject, ...others] = dice.some(4, () => `(${dice.pick(OPERANDS)})`);
  return dice.pick([
    `${subject} | ${dice.pick(FILTERS.names)}(${others.join()})`,
    `${subject} | ${dice.pick(FILTERS.names)}(${others.join()})`,
    `${subject} is ${dice.pick(TESTS.names)}(${others.join()})`,
    `${subject}.${dice.pick(METHOD_NAMES)}(${others.join()})`,
    `${dice.pick(FUNCTION_NAMES)}(${others.join()})`,
    `lookup('${dice.pick(lookupsOf().names)}', ${subject}, ${others.join()})`,
  ]);
}

export function check({ template = "", text = "" }: Input) {
  return isTaken(() => compile(template).render(contextOf({ ...variables, text }, files)));
}
