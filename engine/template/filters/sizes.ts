// Numbers of bytes, as people write them.
import { toFloat } from "../python/arithmetic.ts";
import { fixed, isNegative, scaleAndRound, truncate } from "../python/decimal.ts";
import { repr, str } from "../python/print.ts";
import type { Builtins } from "../runtime/builtin.ts";
import { asNumber, asText } from "../runtime/expect.ts";
import { isTruthy, type Item } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";
import { asFloat } from "./numbers.ts";

/** Each is 1024, or 1000, of the one before. */
const UNITS = "BKMGTPEZY";

function decimal(number: number, places: number): string {
  if (!Number.isFinite(number)) return str(number);
  return (isNegative(number) ? "-" : "") + fixed(number, places);
}

function scaleOf(size: bigint | number, base: bigint): number {
  return Array.from(UNITS.slice(1)).filter((_, index) => size >= base ** BigInt(index + 1)).length;
}

function fileSize(item: Item, isBinary: Item = false): string {
  const size = asFloat(item);
  const base = isTruthy(isBinary) ? 1024n : 1000n;
  const scale = scaleOf(size, base);
  if (scale === 0) return size === 1 ? "1 Byte" : `${truncate(size)} Bytes`;
  const letter = UNITS.charAt(scale);
  const unit = isTruthy(isBinary) ? `${letter}iB` : `${letter.replace("K", "k")}B`;
  return `${decimal((Number(base) * size) / Number(base ** BigInt(scale + 1)), 1)} ${unit}`;
}

function toHuman(item: Item, isBits: Item = false, unit: Item = null): string {
  const size = asNumber(item);
  const scale =
    unit === null
      ? scaleOf(size, 1024n)
      : Math.max(0, Array.from(UNITS).indexOf(asText(unit).toUpperCase()));
  const noun = isTruthy(isBits) ? "bits" : "Bytes";
  const suffix = scale === 0 ? noun : UNITS.charAt(scale) + noun.charAt(0);
  return `${decimal(toFloat(size) / 1024 ** scale, 2)} ${suffix}`;
}

function fromHuman(item: Item, usualUnit: Item = null, isBits: Item = false): bigint {
  const [, digits = "", written] = /^\s*(\d*\.?\d*)\s*([a-z]+)?/i.exec(str(item)) ?? [];
  const unit = written ?? asText(usualUnit ?? "B");
  const [sign, noun] = isTruthy(isBits) ? ["b", "bit"] : ["B", "byte"];
  const scale = UNITS.indexOf(unit.charAt(0).toUpperCase());
  const isKnown = unit.length === 1 || unit[1] === sign || unit.toLowerCase().includes(noun);
  const size = Number(digits) * 1024 ** scale;
  if (digits === "" || scale < 0 || !isKnown || !Number.isFinite(size)) {
    throw fault(`${repr(item)} is not a number of ${noun}s`, `Write it like 10M or 1.5 G${sign}.`);
  }
  return scaleAndRound(size, 0);
}

export const SIZE_FILTERS: Builtins = {
  filesizeformat: ["value, binary?", fileSize],
  human_readable: ["size, isbits?, unit?", toHuman],
  human_to_bytes: ["size, default_unit?, isbits?", fromHuman],
};
