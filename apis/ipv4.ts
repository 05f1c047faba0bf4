// IPv4 addresses and ranges. They are passed around as text, of which each has one spelling.
import { parsedText, type Schema } from "./schema/fields.ts";

const OCTET = "(?:25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)";
const HOST = `${OCTET}(?:\\.${OCTET}){3}`;
const ADDRESS = new RegExp(`^${HOST}$`);
const PREFIXED = new RegExp(`^${HOST}/(?:3[0-2]|[12]?\\d)$`);

export interface Span {
  first: number;
  last: number;
  prefix: number;
}

export function isAddress(text: string): boolean {
  return ADDRESS.test(text);
}

/** Whether it is like `10.0.0.0/24`, with no bit set after the prefix. */
export function isRange(text: string): boolean {
  return PREFIXED.test(text) && text.startsWith(`${addressAt(spanOf(text).first)}/`);
}

export function numberOf(address: string): number {
  return address.split(".").reduce((value, octet) => value * 256 + Number(octet), 0);
}

export function addressAt(value: number): string {
  return [24, 16, 8, 0].map((shift) => (value >>> shift) & 255).join(".");
}

/** Of a range, or of an address, which is a range of one. */
export function spanOf(range: string): Span {
  const [address = "", length = "32"] = range.split("/");
  const prefix = Number(length);
  const size = 2 ** (32 - prefix);
  const first = Math.floor(numberOf(address) / size) * size;
  return { first, last: first + size - 1, prefix };
}

export function contains(outer: string, inner: string): boolean {
  const [a, b] = [spanOf(outer), spanOf(inner)];
  return a.first <= b.first && b.last <= a.last;
}

export function overlap(one: string, other: string): boolean {
  return contains(one, other) || contains(other, one);
}

export function byAddress(one: string, other: string): number {
  return spanOf(one).first - spanOf(other).first || spanOf(one).prefix - spanOf(other).prefix;
}

export function ipAddress(): Schema<string> {
  const parse = (text: string): string | undefined => (isAddress(text) ? text : undefined);
  return parsedText("an IPv4 address", "Write it like 10.0.0.5.", parse, { also: [] });
}

/** An interface's address, with the length of its subnet. */
export function prefixedAddress(): Schema<string> {
  const parse = (text: string): string | undefined => (PREFIXED.test(text) ? text : undefined);
  const what = "an IPv4 address with a prefix";
  return parsedText(what, "Write it like 10.0.0.5/24.", parse, { also: [] });
}

export function ipRange(): Schema<string> {
  const parse = (text: string): string | undefined => (isRange(text) ? text : undefined);
  const remedy = "Write its first address and its prefix, like 10.42.0.0/16.";
  return parsedText("an IPv4 range", remedy, parse, { also: [] });
}
