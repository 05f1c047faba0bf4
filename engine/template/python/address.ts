// IP addresses with a prefix, read and printed as Python's netaddr does.
import { spend } from "../runtime/budget.ts";

export interface Address {
  version: 4 | 6;
  value: bigint;
  prefix: number;
  /** Whether the prefix was written. If not, it covers the whole address. */
  hasPrefix: boolean;
}

export const BITS = { 4: 32, 6: 128 } as const;

function fromParts(parts: string[], radix: number, width: bigint): bigint {
  return parts.reduce((value, part) => (value << width) | BigInt(parseInt(part, radix)), 0n);
}

function readHost(text: string): Pick<Address, "version" | "value"> | undefined {
  const { isIPv4, isIPv6 } = process.getBuiltinModule("node:net");
  if (isIPv4(text)) return { version: 4, value: fromParts(text.split("."), 10, 8n) };
  if (!isIPv6(text) || text.includes("%")) return undefined;

  const [head = [], tail = []] = shorten(text)
    .split("::")
    .map((half) => half.match(/\w+/g) ?? []);
  const zeros = Array<string>(8 - head.length - tail.length).fill("0");
  return { version: 6, value: fromParts([...head, ...zeros, ...tail], 16, 16n) };
}

/** The usual spelling of an IPv6 address, all in hexadecimal. */
function shorten(text: string): string {
  return new URL(`http://[${text}]`).host.slice(1, -1);
}

/** A length, or a netmask or its inverse. */
function readPrefix(text: string, version: 4 | 6): number | undefined {
  if (/^\d+$/.test(text)) return Number(text) <= BITS[version] ? Number(text) : undefined;
  const mask = readHost(text);
  if (mask?.version !== version) return undefined;
  const bits = mask.value.toString(2).padStart(BITS[version], "0");
  return (/^(1*)0*$/.exec(bits) ?? /^(0*)1*$/.exec(bits))?.[1]?.length;
}

export function readAddress(text: string): Address | undefined {
  spend(20);
  const [hostText = "", prefixText, extra] = text.split("/", 3);
  const host = extra === undefined ? readHost(hostText) : undefined;
  if (!host) return undefined;
  if (prefixText === undefined) return { ...host, prefix: BITS[host.version], hasPrefix: false };
  const prefix = readPrefix(prefixText, host.version);
  return prefix === undefined ? undefined : { ...host, prefix, hasPrefix: true };
}

/** Prints `value` as an address of the same version. */
export function printHost(address: Address, value = address.value): string {
  spend(20);
  const dotted = [24n, 16n, 8n, 0n].map((shift) => (value >> shift) & 0xffn).join(".");
  if (address.version === 4) return dotted;
  if (value >> 32n === 0xffffn) return `::ffff:${dotted}`;
  if (value >> 32n === 0n && value > 0xffffn) return `::${dotted}`;
  return shorten(
    value
      .toString(16)
      .padStart(32, "0")
      .replace(/.{4}(?!$)/g, "$&:"),
  );
}

export function sizeOf({ version, prefix }: Address): bigint {
  return 1n << BigInt(BITS[version] - prefix);
}

export function networkOf(address: Address): bigint {
  return address.value - (address.value % sizeOf(address));
}

export function lastOf(address: Address): bigint {
  return networkOf(address) + sizeOf(address) - 1n;
}

export function withPrefix(address: Address, value = address.value): string {
  return `${printHost(address, value)}/${address.prefix}`;
}

/** Whether all of one network lies in the other. */
export function isInside(inner: Address, outer: Address): boolean {
  if (inner.version !== outer.version) return false;
  return networkOf(outer) <= networkOf(inner) && lastOf(inner) <= lastOf(outer);
}

/** `networks` has spaces between them. */
export function isInsideAny(address: Address, networks: string): boolean {
  return networks
    .split(" ")
    .map(readAddress)
    .some((network) => network && isInside(address, network));
}

export function hostOf(address: Address): Address {
  return { ...address, prefix: BITS[address.version], hasPrefix: false };
}

export const LOOPBACK = "127.0.0.0/8 ::1";
export const MULTICAST = "224.0.0.0/4 ff00::/8";

export function netmaskOf(address: Address): bigint {
  return (1n << BigInt(BITS[address.version])) - sizeOf(address);
}
