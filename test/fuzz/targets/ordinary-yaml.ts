// The quick reader of ordinary YAML, against the library. Small files keep it on its own path.
import { isReadAlike } from "../../apis/manifests/read-alike.ts";
import { damageText, words } from "../damage.ts";
import type { Dice } from "../dice.ts";
import type { Input } from "../target.ts";

const SCALARS = [
  ...words(
    `a b c d e f 1 1.10 -1 ~ true a:b a#b -a a- --- ... a? a'b a"b = é😀 '' 'a''b' "" "a\\n" "\\/"`,
  ),
  ...["a b", "a - b", "a  b", "' a '", '"a: #"', '"\\ud83d\\ude00"'],
];
const VOCABULARY = [
  ...[
    " ",
    "  ",
    "\n",
    "\n ",
    "\n\n",
    "\r\n",
    "\t",
    " #",
    "\n#",
    "\n  # c\n",
    ": ",
    "- ",
    "\n---\n",
  ],
  ...words(`: - , [ ] { } ' " \\ | > ? \u0085 \u007f`),
];

/** The library is spared such lines, and so puts an empty value above them on a later line. */
const LONG_GAP = /\n(?: *(?:#.*)?\r?\n){6}/;

function lineEnd(dice: Dice) {
  return dice.oneIn(3)
    ? dice.pick([" \n", " # c\n", "\n\n", "\n# c\n", "\n     # c\n", "\n  \n"])
    : "\n";
}

function flow(dice: Dice, depth: number, margin: string): string {
  if (depth <= 0 || !dice.oneIn(3)) return dice.pick(SCALARS);
  const gap = () =>
    dice.oneIn(4) ? lineEnd(dice) + margin + dice.pick(["", " ", " "]) : dice.pick(["", " "]);
  const isMap = dice.oneIn(2);
  const key = () =>
    isMap ? `${dice.pick(SCALARS)}${dice.pick([": ", ": ", ":", " : "])}${gap()}` : "";
  const items = dice.some(3, () => gap() + key() + flow(dice, depth - 1, margin) + gap());
  const inside = items.slice(dice.below(2)).join();
  return isMap ? `{${inside}}` : `[${inside}]`;
}

function blockText(dice: Dice, margin: string) {
  const line = () =>
    dice.oneIn(4) ? "\n" : `${margin} ${dice.pick(["a", "b ", " c", "\td", "# e", "- f"])}\n`;
  return `${dice.pick(words("| |- > >-"))}${dice.pick(["", " ", " # c"])}\n${dice.some(4, line).join("")}`;
}

/** A list or a map, whose first line has its margin already. */
function block(dice: Dice, depth: number, margin: string): string {
  const isList = dice.oneIn(2);
  const inner = margin + dice.pick([" ", "  ", "  ", ""]);
  const value = () => {
    const form = dice.below(depth > 0 ? 8 : 5);
    if (form === 0) return lineEnd(dice);
    if (form === 1) return ` ${blockText(dice, margin)}`;
    if (form < 5) return ` ${flow(dice, 2, margin)}${lineEnd(dice)}`;
    if (form === 5 && isList) return ` ${block(dice, depth - 1, `${margin}  `)}`;
    return lineEnd(dice) + inner + block(dice, depth - 1, inner);
  };
  return dice.some(3, () => (isList ? "-" : `${dice.pick(SCALARS)}:`) + value()).join(margin);
}

export function draw(dice: Dice): Input {
  const document = () =>
    dice.oneIn(6) ? `${flow(dice, 3, "")}\n` : block(dice, dice.below(3), "");
  const text = dice.oneIn(6) ? dice.some(3, document).join(`---${lineEnd(dice)}`) : document();
  return { text: dice.oneIn(2) ? text : damageText(dice, text, VOCABULARY) };
}

export function check({ text = "" }: Input) {
  return !LONG_GAP.test(text) && isReadAlike(text);
}
