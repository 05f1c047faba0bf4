// A target with a bug of each kind that the runner has to catch.
import type { Dice } from "./dice.ts";
import type { Input } from "./target.ts";

export function draw(dice: Dice): Input {
  const letters = () => dice.some(40, () => dice.pick([..."abc!\n"])).join("");
  return { text: letters(), other: letters() };
}

export function check({ text = "" }: Input) {
  const hoard = [];
  while (text === "spin");
  while (text === "fill the heap") hoard.push(Array.from({ length: 100_000 }, () => ({})));
  while (text === "fill buffers") hoard.push(Buffer.alloc(1_000_000, 1));
  if (/a.*!/s.test(text)) throw new TypeError(`cannot take ${JSON.stringify(text)}`);
  return true;
}
