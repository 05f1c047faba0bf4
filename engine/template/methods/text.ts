import { formatBraces } from "../python/brace-format.ts";
import { characterOf } from "../python/percent-format.ts";
import { repr } from "../python/print.ts";
import * as python from "../python/text.ts";
import { joinText } from "../runtime/budget.ts";
import type { Builtin, Builtins } from "../runtime/builtin.ts";
import { asCount, asDict, asItems, asText } from "../runtime/expect.ts";
import { type Dict, isTruthy, type Item, Tuple, tuple } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";

/** A method whose function takes its receiver as text. */
function method(parameters: string, run: (self: string, ...args: Item[]) => Item): Builtin {
  return [
    parameters ? `self, ${parameters}` : "self",
    (self, ...args) => run(asText(self), ...args),
  ];
}

export function optionalText(item: Item): string | undefined {
  return item === null ? undefined : asText(item);
}

function separatorOf(item: Item): string {
  const separator = asText(item);
  if (separator === "") throw fault("the separator is empty", "For characters, use | list.");
  return separator;
}

export function split(self: string, separator: Item = null, limit: Item = -1n): string[] {
  return python.split(
    self,
    separator === null ? undefined : separatorOf(separator),
    asCount(limit),
  );
}

function splitFromEnd(self: string, separator: Item = null, limit?: Item): string[] {
  const mirrored = separator === null ? null : python.reverse(asText(separator));
  return split(python.reverse(self), mirrored, limit).map(python.reverse).reverse();
}

function partition(self: string, separator: Item): Item {
  const [before = "", after] = split(self, separatorOf(separator), 1n);
  return tuple(after === undefined ? [self, "", ""] : [before, separator, after]);
}

function partitionFromEnd(self: string, separator: Item): Item {
  const [before = "", after] = splitFromEnd(self, separatorOf(separator), 1n);
  return tuple(after === undefined ? ["", "", self] : [before, separator, after]);
}

/** A method that looks at `self[start:end]`, which begins `offset` characters in. */
function within(run: (part: string | null, wanted: Item, offset: number) => Item): Builtin {
  return method("sub, start?, end?", (self, wanted, start = null, end = null) => {
    if (start === null && end === null) return run(self, wanted, 0);
    const characters = python.charactersOf(self);
    const [from = 0, to = 0] = [start ?? 0n, end ?? BigInt(characters.length)]
      .map(asCount)
      .map((index) => (index < 0 ? Math.max(0, index + characters.length) : index));
    // Bounds that cross hold nothing, not even empty text.
    if (from > Math.min(to, characters.length)) return run(null, wanted, from);
    const part = characters.slice(from, to);
    return run(typeof part === "string" ? part : part.join(""), wanted, from);
  });
}

function finding(search: (text: string, part: string) => number, mustExist: boolean): Builtin {
  return within((part, wanted, offset) => {
    const index = search(part ?? "", asText(wanted));
    if (part !== null && index >= 0) return BigInt(offset + python.lengthOf(part.slice(0, index)));
    if (mustExist) throw fault(`${repr(wanted)} is not in the text`, "Use find, which yields -1.");
    return -1n;
  });
}

function count(part: string | null, wanted: Item): bigint {
  const sub = asText(wanted);
  if (part === null) return 0n;
  return BigInt(sub === "" ? python.lengthOf(part) + 1 : python.split(part, sub, -1).length - 1);
}

function affixes(item: Item): string[] {
  return (item instanceof Tuple ? item : [item]).map(asText);
}

function removePrefix(self: string, item: Item): string {
  const prefix = asText(item);
  return self.startsWith(prefix) ? self.slice(prefix.length) : self;
}

function removeSuffix(self: string, item: Item): string {
  const suffix = asText(item);
  return self.endsWith(suffix) ? self.slice(0, self.length - suffix.length) : self;
}

function padding(self: string, width: Item, fill: Item = " "): string {
  return python.repeat(characterOf(asText(fill)), asCount(width) - python.lengthOf(self));
}

function fillWithZeros(self: string, width: Item): string {
  return self.replace(/^[-+]?/, (sign) => sign + padding(self, width, "0"));
}

export function isLower(self: string): boolean {
  return /\p{Lowercase}/u.test(self) && !/[\p{Uppercase}\p{Lt}]/u.test(self);
}

export function isUpper(self: string): boolean {
  return /\p{Uppercase}/u.test(self) && !/[\p{Lowercase}\p{Lt}]/u.test(self);
}

const NOT_TITLE = /(?<!\p{Cased})\p{Lowercase}|\p{Cased}[\p{Uppercase}\p{Lt}]/u;

function title(self: string): string {
  return python.replaceEach(self, /\p{Cased}+/gu, ([word]) => python.capitalize(word));
}

function swapCase(self: string): string {
  return python.replaceEach(self, /(\p{Uppercase}+)|\p{Lowercase}+/gu, ([run, upper]) =>
    upper ? run.toLowerCase() : run.toUpperCase(),
  );
}

function foldCase(self: string): string {
  return python.replaceEach(self.toLowerCase(), /[^\0-\x7fı]/gu, ([letter]) =>
    letter.toUpperCase().toLowerCase(),
  );
}

function expandTabs(self: string, size: Item = 8n): string {
  const stop = asCount(size);
  return python.replaceEach(self, /([^\t\r\n]*)(\t|[\r\n]|$)/g, ([whole, text = "", end]) => {
    if (end !== "\t") return whole;
    return stop > 0 ? text + python.repeat(" ", stop - (python.lengthOf(text) % stop)) : text;
  });
}

/** A table for `translate`, whose keys are the numbers of characters. */
function tableOf(from: Item, to?: Item, removed: Item = ""): Dict {
  const numberOf = (item: Item): bigint => BigInt(characterOf(item).codePointAt(0) ?? 0);
  const keyed = (entries: [Item, Item][]): Dict =>
    new Map(entries.map(([key, value]) => [String(numberOf(key)), value]));
  if (to === undefined) return keyed([...asDict(from)]);
  const [old, replacements] = [asItems(asText(from)), asItems(asText(to)).map(numberOf)];
  if (old.length !== replacements.length) {
    throw fault("the two texts differ in length", "Give one character for each.");
  }
  return keyed([...old, ...asItems(removed)].map((key, at) => [key, replacements[at] ?? null]));
}

function translate(self: string, table: Item): string {
  const replacements = asDict(table);
  return python.replaceEach(self, /[^]/gu, ([character]) => {
    const replacement = replacements.get(String(character.codePointAt(0)));
    if (replacement === undefined) return character;
    return typeof replacement === "bigint" ? characterOf(replacement) : asText(replacement ?? "");
  });
}

export const TEXT_METHODS: Builtins = {
  split: method("sep?, maxsplit?", split),
  rsplit: method("sep?, maxsplit?", splitFromEnd),
  splitlines: method("keepends?", (self, keep = false) => python.splitLines(self, isTruthy(keep))),
  partition: method("sep", partition),
  rpartition: method("sep", partitionFromEnd),
  format: method("*args, **kwargs", (self, args, kwargs) =>
    formatBraces(self, asItems(args), asDict(kwargs)),
  ),
  format_map: method("mapping", (self, map) => formatBraces(self, [], asDict(map))),
  join: method("items", (self, items) => joinText(asItems(items).map(asText), self)),

  startswith: within((part, wanted) => affixes(wanted).some((affix) => part?.startsWith(affix))),
  endswith: within((part, wanted) => affixes(wanted).some((affix) => part?.endsWith(affix))),
  find: finding(python.indexIn, false),
  rfind: finding(python.lastIndexIn, false),
  index: finding(python.indexIn, true),
  rindex: finding(python.lastIndexIn, true),
  count: within(count),

  replace: method("old, new, count?", (self, old, replacement, limit = -1n) =>
    python.replace(self, asText(old), asText(replacement), asCount(limit)),
  ),
  strip: method("chars?", (self, chars = null) => python.strip(self, optionalText(chars))),
  lstrip: method("chars?", (self, chars = null) => python.stripStart(self, optionalText(chars))),
  rstrip: method("chars?", (self, chars = null) => python.stripEnd(self, optionalText(chars))),
  removeprefix: method("prefix", removePrefix),
  removesuffix: method("suffix", removeSuffix),

  lower: method("", (self) => self.toLowerCase()),
  upper: method("", (self) => self.toUpperCase()),
  capitalize: method("", python.capitalize),
  title: method("", title),
  swapcase: method("", swapCase),
  casefold: method("", foldCase),
  expandtabs: method("tabsize?", expandTabs),
  maketrans: method("from, to?, removed?", (_, from, to, removed) => tableOf(from, to, removed)),
  translate: method("table", translate),

  ljust: method("width, fill?", (self, width, fill) => self + padding(self, width, fill)),
  rjust: method("width, fill?", (self, width, fill) => padding(self, width, fill) + self),
  center: method("width, fill?", (self, width, fill = " ") =>
    python.center(self, asCount(width), characterOf(asText(fill))),
  ),
  zfill: method("width", fillWithZeros),

  isdigit: method("", (self) => /^[\p{Nd}²³¹⁰⁴-⁹₀-₉①-⑨]+$/u.test(self)),
  isdecimal: method("", (self) => /^\p{Nd}+$/u.test(self)),
  isalpha: method("", (self) => /^\p{L}+$/u.test(self)),
  isalnum: method("", (self) => /^[\p{L}\p{N}]+$/u.test(self)),
  isspace: method("", (self) => self !== "" && python.stripStart(self) === ""),
  islower: method("", isLower),
  isupper: method("", isUpper),
  istitle: method("", (self) => /\p{Cased}/u.test(self) && !NOT_TITLE.test(self)),
  isnumeric: method("", (self) => /^[\p{N}〇一二三四五六七八九十百千万億兆]+$/u.test(self)),
  isascii: method("", (self) => !/[^\0-\x7f]/.test(self)),
  isprintable: method("", (self) => !/(?! )[\p{C}\p{Z}]/u.test(self)),
  isidentifier: method("", (self) => /^[\p{XID_Start}_]\p{XID_Continue}*$/u.test(self)),
};
