// Regular expressions. Where Python's and JavaScript's mean the same, V8's are the oracle.
import assert from "node:assert/strict";
import { compilePattern } from "../../../engine/template/index.ts";
import { descend } from "../../../engine/template/runtime/budget.ts";
import { damageText, words } from "../damage.ts";
import type { Dice } from "../dice.ts";
import { isTaken } from "../oracles.ts";
import type { Input } from "../target.ts";

const ATOMS = words("a b c . [ab] [^a] \\w \\d \\s");
const REPEATS = ["", "", "", ...words("* + ? *? +? {2} {1,2}")];
const VOCABULARY = words(
  "( ) [ ] [^ | ^ $ \\ \\1 \\b \\Z \\x \\u \\N{ (?i) (?x) (?: (?= (?<= (?<! (?> (?# (?P<n> (?P=n) (?(1) *+ {9 {,",
);

function pattern(dice: Dice, depth: number): string {
  const group = () => `${dice.pick(words("( (?: (?= (?!"))}${pattern(dice, depth - 1)})`;
  const part = () => (depth > 0 && dice.oneIn(3) ? group() : dice.pick(ATOMS) + dice.pick(REPEATS));
  return dice.some(2, () => dice.some(3, part).join("")).join("|");
}

export function draw(dice: Dice): Input {
  const text = dice.some(10, () => dice.pick([..."aabbc1 "])).join("");
  if (dice.oneIn(3)) return { common: pattern(dice, 2), text };
  return { source: damageText(dice, pattern(dice, 2), VOCABULARY), text: damageText(dice, text) };
}

export function check({ common, source = common ?? "", text = "" }: Input) {
  const search = () => {
    const compiled = compilePattern(source);
    const found = compiled.search(text);
    if (common !== undefined) assert.equal(found?.text, new RegExp(common).exec(text)?.[0]);
    let reached = 0;
    for (const { start, end, groups } of compiled.matches(text)) {
      assert.ok(reached <= start && start <= end && end <= text.length, "matches overlap");
      assert.equal(groups.length, compiled.groupCount + 1);
      reached = end;
    }
  };
  return isTaken(() => descend(search), { isOfFile: false });
}
