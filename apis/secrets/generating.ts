import { randomInt } from "node:crypto";
import type { Recipe } from "../kinds/secret.ts";
import { Problem } from "../problem.ts";
import { didYouMean } from "../suggest.ts";
import { quoted } from "../values/value.ts";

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

/** Of what a Secret generates, the entries that were asked for, or all if none was. */
export function keysToRotate<Kept>(
  name: string,
  recipes: ReadonlyMap<string, Kept> = new Map(),
  asked: readonly string[] = [],
): Map<string, Kept> {
  const stranger = asked.find((key) => !recipes.has(key));
  if (recipes.size > 0 && stranger === undefined) {
    return new Map([...recipes].filter(([key]) => asked.length === 0 || asked.includes(key)));
  }
  throw new Problem({
    code: "InvalidValue",
    message: `Secret "${name}" generates no ${stranger === undefined ? "value" : quoted(stranger)}`,
    remedy:
      stranger !== undefined && recipes.size > 0
        ? didYouMean(stranger, recipes.keys())
        : "Change any other value in its manifest, or in Vault.",
  });
}
