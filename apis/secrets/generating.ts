import { randomInt } from "node:crypto";
import type { Recipe } from "../kinds/secret.ts";

const DIGITS = "0123456789";
const ALPHANUMERIC = `${DIGITS}ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz`;

const ALPHABETS: Record<Recipe["characters"], string> = {
  digits: DIGITS,
  hex: `${DIGITS}abcdef`,
  alphanumeric: ALPHANUMERIC,
  printable: `${ALPHANUMERIC}!"#$%&'()*+,-./:;<=>?@[\\]^_\`{|}~`,
};

export function generateValue({ length, characters }: Recipe): string {
  const alphabet = ALPHABETS[characters];
  return Array.from({ length }, () => alphabet.charAt(randomInt(alphabet.length))).join("");
}
