// `ipaddr` and its queries, from Ansible's `ansible.utils` collection.
import { didYouMean } from "../../../apis/suggest.ts";
import {
  type Address,
  BITS,
  hostOf,
  isInside,
  isInsideAny,
  lastOf,
  LOOPBACK,
  MULTICAST,
  netmaskOf,
  networkOf,
  printHost,
  readAddress,
  sizeOf,
  withPrefix,
} from "../python/address.ts";
import { repr, str } from "../python/print.ts";
import type { Builtin, Builtins } from "../runtime/builtin.ts";
import { asItems } from "../runtime/expect.ts";
import { isTruthy, type Item } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";

/** `given` is the address as it was written. */
type Query = (address: Address, given: string) => Item;

const LINK_LOCAL = "169.254.0.0/16 fe80::/10";
const PRIVATE = [
  "10.0.0.0/8 100.64.0.0/10 172.16.0.0/12 192.0.0.0/24 192.168.0.0/16 198.18.0.0/15 239.0.0.0/8",
  `fc00::/7 fec0::/10 ${LINK_LOCAL}`,
].join(" ");

/** An integer, with or without a prefix, stands for the address of that number. */
export function addressIn(item: Item, wantedVersion?: 4 | 6): Address | undefined {
  if (!isTruthy(item)) return undefined;
  const text = str(item);
  const [, digits, written] = /^(\d{1,39})(?:\/(\d+))?$/.exec(text) ?? [];
  if (digits === undefined) return readAddress(text);

  const [value, hasPrefix] = [BigInt(digits), written !== undefined];
  if (hasPrefix && value < 256n) {
    throw fault(`${text} is not supported as an address`, "Write all four parts, with dots.");
  }
  const isWide = value >> 32n > 0n || (hasPrefix ? Number(written) > 32 : wantedVersion === 6);
  const version = isWide ? 6 : 4;
  const prefix = Number(written ?? BITS[version]);
  return value >> 128n > 0n || prefix > 128 ? undefined : { version, value, prefix, hasPrefix };
}

function asWritten(address: Address): string {
  return address.hasPrefix ? withPrefix(address) : printHost(address);
}

export function isNetwork(address: Address): boolean {
  return sizeOf(address) > 1n && address.value === networkOf(address);
}

/** Both addresses of an IPv4 point-to-point link are hosts. */
function isHost(address: Address): boolean {
  return !isNetwork(address) || (address.version === 4 && sizeOf(address) === 2n);
}

/** The first and last address that a host can have. A network of one address has none. */
export function usableOf(address: Address): [bigint, bigint] | undefined {
  const margin = sizeOf(address) > 2n ? 1n : 0n;
  return sizeOf(address) > 1n ? [networkOf(address) + margin, lastOf(address) - margin] : undefined;
}

export function usableAt(address: Address, value: bigint): string | null {
  const [first = 1n, last = 0n] = usableOf(address) ?? [];
  return first <= value && value <= last ? printHost(address, value) : null;
}

function ofUsable(answer: (address: Address, first: bigint, last: bigint) => Item): Query {
  return (address, given) => {
    if (!address.hasPrefix) throw fault(`${given} is no network`, "Give its prefix, as in /24.");
    const usable = usableOf(address);
    return usable ? answer(address, ...usable) : null;
  };
}

function peerOf(address: Address, given: string): Item {
  const size = sizeOf(address);
  const isLink = size === 2n || (size === 4n && usableAt(address, address.value));
  if (isLink) return printHost(address, address.value ^ (size - 1n));
  throw fault(`${given} is no end of a point-to-point link`, "Give a host of a /30 or a /31.");
}

function reverseName(address: Address): string {
  if (address.version === 4)
    return `${printHost(address).split(".").reverse().join(".")}.in-addr.arpa.`;
  return `${Array.from(address.value.toString(16).padStart(32, "0")).reverse().join(".")}.ip6.arpa.`;
}

function isPublic(address: Address): boolean {
  const host = hostOf(address);
  const isMask = /^(?:1*0*|0*1*)$/.test(host.value.toString(2).padStart(host.prefix, "0"));
  return !isMask && !isInsideAny(host, `${MULTICAST} ${PRIVATE} ${LOOPBACK}`);
}

function toVersion4(address: Address, given: string): Item {
  if (address.version === 4) return given;
  const { value, prefix } = address;
  if (prefix < 96 || (value >> 32n !== 0n && value >> 32n !== 0xffffn)) return false;
  return withPrefix({ ...address, version: 4, prefix: prefix - 96 }, value & 0xffffffffn);
}

function toVersion6(address: Address, given: string): Item {
  if (address.version === 6) return given;
  const mapped = { ...address, version: 6, prefix: address.prefix + 96 } as const;
  return withPrefix(mapped, address.value | (0xffffn << 32n));
}

function wrap(address: Address, given: string): string {
  return address.version === 6 ? asWritten(address).replace(/^[^/]+/, "[$&]") : given;
}

function keeping(holds: (address: Address) => boolean): Query {
  return (address, given) => (holds(address) ? given : null);
}

const network = (it: Address): string => printHost(it, networkOf(it));
const netmask = (it: Address): string => printHost(it, netmaskOf(it));
const hostmask = (it: Address): string => printHost(it, sizeOf(it) - 1n);
const isAssigned = (it: Address): boolean => sizeOf(it) === 2n || it.value !== networkOf(it);

/** Names with a space between them mean the same. */
const QUERY_TABLE: Record<string, Query> = {
  "": asWritten,
  bool: () => true,
  type: (it) => (isNetwork(it) ? "network" : "address"),
  version: (it) => BigInt(it.version),
  "address ip": (it) => (isHost(it) || it.version === 6 ? printHost(it) : null),
  host: (it) => (isHost(it) ? withPrefix(it) : null),
  "address/prefix host/prefix hostnet gateway gw router": (it) =>
    (sizeOf(it) <= 2n || usableAt(it, it.value) !== null) && withPrefix(it),
  "ip/prefix": (it) => (isAssigned(it) ? withPrefix(it) : null),
  ip_netmask: (it) => (isAssigned(it) ? `${printHost(it)} ${netmask(it)}` : null),
  cidr: (it) => withPrefix(it),
  int: (it) => (it.hasPrefix ? `${it.value}/${it.prefix}` : it.value),
  net: (it) => (isNetwork(it) ? withPrefix(it) : null),
  "network network_id": network,
  "subnet network/prefix": (it) => withPrefix(it, networkOf(it)),
  netmask,
  "hostmask wildcard": hostmask,
  network_netmask: (it) => `${network(it)} ${netmask(it)}`,
  network_wildcard: (it) => `${network(it)} ${hostmask(it)}`,
  broadcast: (it) => (sizeOf(it) > 2n ? printHost(it, lastOf(it)) : null),
  prefix: (it) => BigInt(it.prefix),
  size: sizeOf,
  size_usable: (it) => usableOf(it)?.reduce((first, last) => last - first + 1n) ?? 0n,
  first_usable: ofUsable((it, first) => printHost(it, first)),
  last_usable: ofUsable((it, _, last) => printHost(it, last)),
  next_usable: ofUsable((it) => usableAt(it, it.value + 1n)),
  previous_usable: ofUsable((it) => usableAt(it, it.value - 1n)),
  range_usable: ofUsable((it, first, last) => `${printHost(it, first)}-${printHost(it, last)}`),
  peer: peerOf,
  revdns: reverseName,
  "ipv4 v4": toVersion4,
  "ipv6 v6": toVersion6,
  wrap,
  public: keeping(isPublic),
  private: keeping((it) => isInsideAny(it, PRIVATE)),
  "loopback lo": keeping((it) => isInsideAny(hostOf(it), LOOPBACK)),
  "link-local": keeping((it) => isInsideAny(hostOf(it), LINK_LOCAL)),
  multicast: keeping((it) => isInsideAny(it, MULTICAST)),
  unicast: keeping((it) => !isInsideAny(it, MULTICAST)),
};

export const ADDRESS_QUERIES = new Map(
  Object.entries(QUERY_TABLE).flatMap(([names, query]) =>
    names.split(" ").map((name) => [name, query]),
  ),
);

function nth(address: Address, index: bigint): Item {
  const size = sizeOf(address);
  if (size === 1n) return asWritten(address);
  if (index >= size || index < -size) return false;
  return withPrefix(address, networkOf(address) + ((index + size) % size));
}

function queryNamed(name: string): Query {
  const query = ADDRESS_QUERIES.get(name);
  if (query) return query;
  if (/^-?\d{1,39}$/.test(name)) return (address) => nth(address, BigInt(name));
  const outer = readAddress(name);
  if (outer) return keeping((address) => isInside(address, outer));
  throw fault(`unknown address query ${repr(name)}`, didYouMean(name, ADDRESS_QUERIES.keys()));
}

function ask(item: Item, query: Query, version?: 4 | 6): Item {
  const address = addressIn(item, version);
  if (!address || address.version !== (version ?? address.version)) return false;
  return query(address, /[.:]/.test(str(item)) ? str(item) : withPrefix(address));
}

/** What is not an address yields false, and is dropped from a list. */
function querying(version?: 4 | 6): Builtin {
  function answer(item: Item, query: Query): Item {
    if (!Array.isArray(item)) return ask(item, query, version);
    return asItems(item)
      .map((part) => answer(part, query))
      .filter(isTruthy);
  }
  return ["value, query?", (item, name = "") => answer(item, queryNamed(str(name)))];
}

/** Puts square brackets round an IPv6 address, and leaves anything else as it is. */
function wrapAny(item: Item): Item {
  if (Array.isArray(item)) return asItems(item).map((part) => ask(part, wrap) || part);
  return ask(item, (address) => wrap(address, asWritten(address))) || item;
}

export const ADDRESS_FILTERS: Builtins = {
  ipaddr: querying(),
  ipv4: querying(4),
  ipv6: querying(6),
  ipwrap: ["value", wrapAny],
};
