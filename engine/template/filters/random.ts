import { Random } from "../python/random.ts";
import type { Builtins } from "../runtime/builtin.ts";
import { asInteger, asItems } from "../runtime/expect.ts";
import { bare, isTruthy, type Item } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";
import { digest } from "./encoding.ts";

function generatorFor(seed: Item): Random {
  const value = bare(seed) ?? crypto.randomUUID();
  if (typeof value !== "string") return new Random(asInteger(value));
  const bytes = Buffer.concat([Buffer.from(value), digest("sha512", value)]);
  return new Random(BigInt(`0x${bytes.toString("hex")}`));
}

function draw(choices: bigint, seed: Item): bigint {
  if (choices > 0n) return generatorFor(seed).below(choices);
  throw fault(
    "there is nothing to choose from",
    "Give a list with items, or an end above the start.",
  );
}

export function random(end: Item, start: Item = null, step: Item = null, seed: Item = null): Item {
  const stop = bare(end);
  if (typeof stop === "bigint") {
    const from = asInteger(start ?? 0n);
    const stride = isTruthy(step) ? asInteger(step) : 1n;
    return from + stride * draw((stop - from + stride - (stride > 0n ? 1n : -1n)) / stride, seed);
  }
  if (isTruthy(start) || isTruthy(step)) {
    throw fault("start and step are for numbers only", "Remove them, or convert with | int.");
  }
  const items = asItems(stop);
  return items[Number(draw(BigInt(items.length), seed))] ?? null;
}

function shuffle(list: Item, seed: Item = null): Item {
  const items = [...asItems(list)];
  const generator = generatorFor(isTruthy(seed) ? seed : null);
  for (let last = items.length - 1; last > 0; last--) {
    const other = Number(generator.below(BigInt(last + 1)));
    [items[last], items[other]] = [items[other] ?? null, items[last] ?? null];
  }
  return items;
}

export const RANDOM_FILTERS: Builtins = {
  random: ["end, start?, step?, seed?", random],
  shuffle: ["mylist, seed?", shuffle],
};
