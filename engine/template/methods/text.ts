import { formatBraces } from "../python/brace-format.ts";
import { repr } from "../python/print.ts";
import * as python from "../python/text.ts";
import { joinText } from "../runtime/budget.ts";
import type { Builtin, Builtins } from "../runtime/builtin.ts";
import { asCount, asDict, asItems, asText } from "../runtime/expect.ts";
import { isTruthy, type Item, Tuple, tuple } from "../runtime/item.ts";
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
function within(run: (part: string, wanted: Item, offset: number) => Item): Builtin {
  return method("sub, start?, end?", (self, wanted, start = null, end = null) => {
    if (start === null && end === null) return run(self, wanted, 0);
    const characters = Array.from(self);
    const from = start === null ? 0 : asCount(start);
    const part = characters.slice(from, end === null ? undefined : asCount(end)).join("");
    return run(part, wanted, from < 0 ? Math.max(0, from + characters.length) : from);
  });
}

function finding(search: "indexOf" | "lastIndexOf", mustExist: boolean): Builtin {
  return within((part, wanted, offset) => {
    const index = part[search](asText(wanted));
    if (index >= 0) return BigInt(offset + python.lengthOf(part.slice(0, index)));
    if (mustExist) throw fault(`${repr(wanted)} is not in the text`, "Use find, which yields -1.");
    return -1n;
  });
}

function count(part: string, wanted: Item): bigint {
  const sub = asText(wanted);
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
  return python.repeat(asText(fill), asCount(width) - python.lengthOf(self));
}

function fillWithZeros(self: string, width: Item): string {
  return self.replace(/^[-+]?/, (sign) => sign + padding(self, width, "0"));
}

export function isLower(self: string): boolean {
  return self === self.toLowerCase() && self !== self.toUpperCase();
}

export function isUpper(self: string): boolean {
  return self === self.toUpperCase() && self !== self.toLowerCase();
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
  join: method("items", (self, items) => joinText(asItems(items).map(asText), self)),

  startswith: within((part, wanted) => affixes(wanted).some((affix) => part.startsWith(affix))),
  endswith: within((part, wanted) => affixes(wanted).some((affix) => part.endsWith(affix))),
  find: finding("indexOf", false),
  rfind: finding("lastIndexOf", false),
  index: finding("indexOf", true),
  rindex: finding("lastIndexOf", true),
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
  title: method("", (self) => self.replace(/\p{Cased}+/gu, python.capitalize)),

  ljust: method("width, fill?", (self, width, fill) => self + padding(self, width, fill)),
  rjust: method("width, fill?", (self, width, fill) => padding(self, width, fill) + self),
  center: method("width, fill?", (self, width, fill = " ") =>
    python.center(self, asCount(width), asText(fill)),
  ),
  zfill: method("width", fillWithZeros),

  isdigit: method("", (self) => /^[\p{Nd}²³¹⁰⁴-⁹₀-₉①-⑨]+$/u.test(self)),
  isdecimal: method("", (self) => /^\p{Nd}+$/u.test(self)),
  isalpha: method("", (self) => /^\p{L}+$/u.test(self)),
  isalnum: method("", (self) => /^[\p{L}\p{N}]+$/u.test(self)),
  isspace: method("", (self) => self !== "" && python.stripStart(self) === ""),
  islower: method("", isLower),
  isupper: method("", isUpper),
};
