// Command lines and scripts with a value in them. test/engine/quoting.test.ts has a real shell run some.
import assert from "node:assert/strict";
import { Sourced } from "../../../apis/values/source.ts";
import { renderScript } from "../../../engine/compile/script.ts";
import { refuseMisplacedValues, strayShellOperator } from "../../../engine/compile/shell-words.ts";
import { joinWords, splitWords } from "../../../engine/module/words.ts";
import type { Piece } from "../../../engine/template/contract.ts";
import { damageText, words } from "../damage.ts";
import type { Dice } from "../dice.ts";
import { isTaken } from "../oracles.ts";
import type { Input } from "../target.ts";

/** Each "§" stands for the value. */
const SCRIPTS = [
  `a § "b §"c '§' d\\ e`,
  `echo "$(printf %s § | (cat))" \${v} $((1 + (2))) § # it's §`,
  "cat <<-EOF && echo `date`\n\t$(a) ${b}\n\tEOF\necho §",
  "case § in a) echo §;; esac",
];
const VOCABULARY = words("§ ' \" \\ $ $( $(( ${ ) )) } ` << <<EOF # {{ }} {% %} |");
/** Without these, a shell splits a script as `splitWords` does. */
const BEYOND_QUOTING = /[$`#(<]/;

export function draw(dice: Dice): Input {
  const script = damageText(dice, dice.pick(SCRIPTS), VOCABULARY);
  return { script, value: dice.some(6, () => dice.pick([...VOCABULARY, " ", "\n"])).join("") };
}

export function check({ script = "", value = "" }: Input) {
  const pieces = script
    .split(/(§)/)
    .map((text): Piece => (text === "§" ? { kind: "value", text: value } : { kind: "code", text }));
  const split = (text: string) => splitWords([{ kind: "code", text }]);
  const expected = splitWords(pieces);
  if (expected) assert.deepEqual(split(joinWords(expected)), expected);

  const written = new Sourced(script.replaceAll("§", "{{ value }}"));
  strayShellOperator(written);
  isTaken(() => refuseMisplacedValues(written), { isOfFile: false });
  const checkQuoting = () => {
    const rendered = renderScript(pieces);
    if (expected && !BEYOND_QUOTING.test(script)) assert.deepEqual(split(rendered), expected);
  };
  return isTaken(checkQuoting, { isOfFile: false });
}
