import { didYouMean } from "../../../apis/suggest.ts";
import { compare, COMPARISONS } from "../python/compare.ts";
import { str } from "../python/print.ts";
import { readDigits, spend } from "../runtime/budget.ts";
import type { Builtin, Builtins } from "../runtime/builtin.ts";
import { asText } from "../runtime/expect.ts";
import { isTruthy, type Item } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";
import type { Comparison } from "../syntax/tree.ts";

const SPELLINGS: [Comparison, ...string[]][] = [
  ["==", "=", "eq"],
  ["!=", "<>", "ne"],
  ["<", "lt"],
  ["<=", "le"],
  [">", "gt"],
  [">=", "ge"],
];

/** Turns a version into a list that sorts as the version does. Undefined if it is not one. */
type Scheme = (version: string) => Item[] | undefined;

const STRICT = /^(\d+)\.(\d+)(?:\.(\d+))?(?:([ab])(\d+))?$/;
const SEMANTIC = /^(0|[1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)(?:-([\da-z.-]+))?(?:\+[\da-z.-]+)?$/i;

function numberOrWord(part: string): Item {
  return /^\d+$/.test(part) ? readDigits(part) : part;
}

export function loose(version: string): Item[] | undefined {
  return version.match(/\d+|[a-z]+|[^\da-z.]+/g)?.map(numberOrWord);
}

function strict(version: string): Item[] | undefined {
  const [, major, minor = "", patch = "0", stage = "final", serial = "0"] =
    STRICT.exec(version) ?? [];
  return major === undefined ? undefined : [major, minor, patch, stage, serial].map(numberOrWord);
}

function semantic(version: string): Item[] | undefined {
  const [, major, minor = "", patch = "", preview] = SEMANTIC.exec(version) ?? [];
  if (major === undefined) return undefined;
  // A release follows its previews, and in a preview's name words follow numbers.
  const labels = (preview?.split(".") ?? [])
    .map(numberOrWord)
    .map((label) => [typeof label === "string", label]);
  return [...[major, minor, patch].map(numberOrWord), preview === undefined, labels];
}

const PEP_440 = new RegExp(
  [
    String.raw`^\s*v?(?:(?<epoch>\d+)!)?(?<release>\d+(?:\.\d+)*)`,
    String.raw`(?:[-_.]?(?<stage>alpha|beta|preview|pre|rc|[abc])[-_.]?(?<serial>\d*))?`,
    String.raw`(?:(?:-(?=\d)|[-_.]?(?:post|rev|r)[-_.]?)(?<post>\d*))?`,
    String.raw`(?:[-_.]?dev[-_.]?(?<dev>\d*))?(?:\+(?<local>[a-z\d]+(?:[-_.][a-z\d]+)*))?\s*$`,
  ].join(""),
);

function pythonic(version: string): Item[] | undefined {
  const parts: Partial<Record<string, string>> = PEP_440.exec(version.toLowerCase())?.groups ?? {};
  const { epoch = "", release, stage, serial = "", post, dev, local } = parts;
  if (release === undefined) return undefined;
  const numbers = release.split(".").map(readDigits);
  while (numbers.at(-1) === 0n) numbers.pop();
  // From early to late: a bare development release, alpha, beta, candidate, final.
  const unstaged = dev !== undefined && post === undefined ? "" : "final";
  return [
    readDigits(epoch),
    numbers,
    stage === undefined ? unstaged : stage.charAt(0).replace(/[pr]/, "c"),
    readDigits(serial),
    post === undefined ? -1n : readDigits(post),
    dev === undefined ? Infinity : readDigits(dev),
    (local?.split(/[-_.]/) ?? []).map(numberOrWord).map((part) => [typeof part === "bigint", part]),
  ];
}

const SCHEMES = new Map<string, Scheme>([
  ["loose", loose],
  ["strict", strict],
  ["semver", semantic],
  ["semantic", semantic],
  ["pep440", pythonic],
]);

function isVersion(
  value: Item,
  other: Item,
  operator: Item = "eq",
  isStrict: Item = null,
  type: Item = null,
): boolean {
  const sign = asText(operator);
  const [comparison] = SPELLINGS.find((spellings) => spellings.includes(sign)) ?? [];
  if (!comparison)
    throw fault(`unknown operator "${sign}"`, `Use one of: ${SPELLINGS.flat().join(" ")}`);

  const name = isTruthy(isStrict) ? "strict" : asText(type ?? "loose");
  const scheme = SCHEMES.get(name);
  if (!scheme) throw fault(`unknown version_type "${name}"`, didYouMean(name, SCHEMES.keys()));

  const read = (version: Item): Item => {
    spend(str(version).length);
    const parts = isTruthy(version) ? scheme(str(version)) : undefined;
    if (parts) return parts;
    throw fault(
      `"${str(version)}" is not a ${name} version`,
      "Check the value and the version_type.",
    );
  };
  return COMPARISONS[comparison](compare(read(value), read(other)), 0);
}

const VERSION: Builtin = ["value, version, operator?, strict?, version_type?", isVersion];

export const VERSION_TESTS: Builtins = { version: VERSION, version_compare: VERSION };
