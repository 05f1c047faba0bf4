// The address filters of Ansible's `ansible.utils` collection.
import {
  type Address,
  netmaskOf,
  networkOf,
  printHost,
  readAddress,
  sizeOf,
} from "../python/address.ts";
import { str } from "../python/print.ts";
import { spend } from "../runtime/budget.ts";
import type { Builtin, Builtins } from "../runtime/builtin.ts";
import { isTruthy, type Item } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";

type Query = (address: Address) => Item;

function addressIn(item: Item): Address | undefined {
  spend(10);
  const text = str(item);
  if (/^\d+(\/\d+)?$/.test(text)) {
    throw fault(`a number such as ${text} is not supported as an address`, "Write it with dots.");
  }
  return readAddress(text);
}

function withPrefix(address: Address, value = address.value): string {
  return `${printHost(address, value)}/${address.prefix}`;
}

function asWritten(address: Address): string {
  return address.hasPrefix ? withPrefix(address) : printHost(address);
}

function isNetwork(address: Address): boolean {
  return sizeOf(address) > 1n && address.value === networkOf(address);
}

/** Both addresses of an IPv4 point-to-point link are hosts. */
function isHost(address: Address): boolean {
  return !isNetwork(address) || (address.version === 4 && sizeOf(address) === 2n);
}

function broadcastOf(address: Address): Item {
  const size = sizeOf(address);
  return size > 2n ? printHost(address, networkOf(address) + size - 1n) : null;
}

const QUERIES = new Map<string, Query>([
  ["", asWritten],
  ["bool", () => true],
  ["address", (address) => (isHost(address) || address.version === 6 ? printHost(address) : null)],
  ["host", (address) => (isHost(address) ? withPrefix(address) : null)],
  ["net", (address) => (isNetwork(address) ? withPrefix(address) : null)],
  ["network", (address) => printHost(address, networkOf(address))],
  ["subnet", (address) => withPrefix(address, networkOf(address))],
  ["netmask", (address) => printHost(address, netmaskOf(address))],
  ["broadcast", broadcastOf],
  ["prefix", (address) => BigInt(address.prefix)],
  ["size", sizeOf],
  ["version", (address) => BigInt(address.version)],
]);

function nth(address: Address, index: bigint): Item {
  const size = sizeOf(address);
  if (size === 1n) return asWritten(address);
  if (index >= size || index < -size) return false;
  return withPrefix(address, networkOf(address) + ((index + size) % size));
}

function queryNamed(name: string): Query {
  const query = QUERIES.get(name);
  if (query) return query;
  if (/^-?\d+$/.test(name)) return (address) => nth(address, BigInt(name));
  const known = [...QUERIES.keys()].filter(Boolean).join(", ");
  throw fault(`the address query "${name}" is not supported`, `Use an index, or one of: ${known}.`);
}

/** What is not an address yields false, and is dropped from a list. */
function querying(version?: 4 | 6): Builtin {
  function answer(item: Item, query: Query): Item {
    if (Array.isArray(item)) return item.map((part) => answer(part, query)).filter(isTruthy);
    const address = addressIn(item);
    return address && address.version === (version ?? address.version) ? query(address) : false;
  }
  return ["value, query?", (item, name = "") => answer(item, queryNamed(str(name)))];
}

/** Puts square brackets round an IPv6 address, and leaves anything else as it is. */
function wrap(item: Item): Item {
  if (Array.isArray(item)) return item.map(wrap);
  const address = addressIn(item);
  if (address?.version !== 6) return item;
  const wrapped = `[${printHost(address)}]`;
  return address.hasPrefix ? `${wrapped}/${address.prefix}` : wrapped;
}

export const ADDRESS_FILTERS: Builtins = {
  ipaddr: querying(),
  ipv4: querying(4),
  ipv6: querying(6),
  ipwrap: ["value", wrap],
};
