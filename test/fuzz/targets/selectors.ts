import assert from "node:assert/strict";
import { parseSelector, selects, type Selector } from "../../../apis/selector.ts";
import { damageText, words } from "../damage.ts";
import type { Dice } from "../dice.ts";
import { isTaken } from "../oracles.ts";
import type { Input } from "../target.ts";

const CLAUSES = ["role=web", "zone != a", "tier in (x, y)", "a/b notin (1)", "!spare", "k", "e=="];
const VOCABULARY = [" in ", " notin ", ...words("( ) , = != ! constructor")];
const LABELS = { role: "web", tier: "x", e: "" };

export function draw(dice: Dice): Input {
  return { text: damageText(dice, dice.some(4, () => dice.pick(CLAUSES)).join(), VOCABULARY) };
}

export function check({ text = "" }: Input) {
  const checkMeaning = () => {
    const selector = parseSelector(text);
    if (text.length < 1000) assert.deepEqual(parseSelector(print(selector)), selector);
    for (const clause of selector) {
      const opposite = { ...clause, isNegated: !clause.isNegated };
      assert.notEqual(selects([clause], LABELS), selects([opposite], LABELS));
    }
  };
  return isTaken(checkMeaning, { isOfFile: false });
}

function print(selector: Selector) {
  const clauses = selector.map(({ key, values, isNegated }) =>
    values
      ? `${key} ${isNegated ? "notin" : "in"} (${values.join()})`
      : `${isNegated ? "!" : ""}${key}`,
  );
  return clauses.join();
}
