// Makes bad input of good input.
import { parseAllDocuments, stringify } from "yaml";
import type { Dice } from "./dice.ts";

/** Long enough for quadratic work to pass the cap on time, and for recursion to fill the stack. */
const STRETCHED_LENGTH = 100_000;

const AWKWARD_WORDS = [
  ..."\0\t\n\r \"'`\\/.,:;=-+*?!#$%&@|~^()[]{}<>0aé\u00a0\u2028\uFEFF\ud800😀İß٣",
  ...["\r\n", "..", "-1", "00", "1e999", "4294967296", "9007199254740993", "99999999999999999999"],
  ...["__proto__", "constructor", "toString", "$&", "$'"],
];

export function words(text: string) {
  return text.trim().split(/\s+/);
}

/** A few edits, which bring in these words. Now and then, a part is repeated many times. */
export function damageText(dice: Dice, text: string, vocabulary: readonly string[] = []) {
  const word = () =>
    dice.pick(vocabulary.length > 0 && !dice.oneIn(3) ? vocabulary : AWKWARD_WORDS);
  let damaged = text;
  for (let edits = 1 + dice.below(3); edits > 0; edits--) {
    const start = dice.below(damaged.length + 1);
    const end = start + dice.below(dice.pick([2, 4, 16]));
    const part = damaged.slice(start, end);
    const elsewhere = damaged.slice(dice.below(damaged.length)).slice(0, 1 + dice.below(24));
    const replacement = dice.oneIn(100)
      ? stretched(dice.pick([part, word()]) || word())
      : dice.pick(["", word(), word() + part, part + part, elsewhere]);
    damaged = damaged.slice(0, start) + replacement + damaged.slice(end);
  }
  return damaged;
}

function stretched(part: string) {
  return part.repeat(Math.ceil(STRETCHED_LENGTH / part.length));
}

export function damageBytes(dice: Dice, bytes: Uint8Array) {
  const damaged = [...bytes];
  for (let edits = 1 + dice.below(3); edits > 0; edits--) {
    const at = dice.below(damaged.length);
    const byte = dice.pick([
      dice.below(256),
      dice.pick([0, 1, 12, 46, 63, 64, 127, 128, 192, 255]),
    ]);
    const edit = dice.below(8);
    if (edit === 0) damaged.splice(at, dice.pick([1, 4, Infinity]));
    else if (edit === 1) damaged.splice(at, 0, byte);
    else if (edit === 2) damaged.fill(byte, at, at + 1 + dice.below(63));
    else damaged[at] = byte;
  }
  return Buffer.from(damaged);
}

type Container = Record<string, unknown>;
type Slot = [container: Container, key: string];

const AWKWARD_VALUES = [
  ...[null, true, 0, -1, 0.5, 1e30, Infinity, "", " ", ".", "..", "a/../b", "a\0b", "a\nb", "="],
  ...["{{", "{{ }}", "{{ item }}", "{{ a.b }}", "{{ omit }}", "{{ [] }}", "{% if a %}", "a=b c='"],
  ...[
    "__proto__",
    "constructor",
    "toString",
    "x".repeat(300),
    [],
    {},
    [[]],
    [null],
    [{}],
    [1, "a"],
  ],
  ...[{ a: null }, { "": "" }, { constructor: 1 }],
];

/** Edits the values of a YAML file, which so stays YAML and gets past the parser. */
export function damageYaml(dice: Dice, text: string, vocabulary: readonly string[] = []) {
  const documents: unknown[] = parseAllDocuments(text, { logLevel: "silent" }).map((it) =>
    it.toJS(),
  );
  for (let edits = 1 + dice.below(6); edits > 0; edits--) {
    const slots = slotsIn(documents);
    if (slots.length > 0) editSlot(dice, dice.pick(slots), dice.pick(slots), vocabulary);
  }
  const options = { aliasDuplicateObjects: false, lineWidth: 0 };
  return documents.map((it) => stringify(it ?? null, options)).join("---\n");
}

function slotsIn(value: unknown): Slot[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, part]) => [
    [value as Container, key] satisfies Slot,
    ...slotsIn(part),
  ]);
}

function editSlot(dice: Dice, slot: Slot, donor: Slot, vocabulary: readonly string[]) {
  const [container, key] = slot;
  const value = container[key];
  const given = structuredClone(donor[0][donor[1]]);
  const awkward = structuredClone(dice.pick(AWKWARD_VALUES));
  const newKey = dice.pick([donor[1], dice.pick([key, "constructor", ...vocabulary])]);
  const edit = dice.below(8);
  if (edit === 0) delete container[key];
  else if (edit === 1) container[key] = dice.pick([given, [value], { [newKey]: value }]);
  else if (edit <= 3 && !Array.isArray(container)) container[newKey] = dice.pick([given, awkward]);
  else if (edit <= 5 && typeof value === "string") container[key] = damageText(dice, value);
  else container[key] = awkward;
}
