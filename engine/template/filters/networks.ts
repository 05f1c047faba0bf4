// Arithmetic on addresses and networks, from Ansible's `ansible.utils` collection.
import {
  type Address,
  BITS,
  isInside,
  lastOf,
  networkOf,
  printHost,
  readAddress,
  sizeOf,
  withPrefix,
} from "../python/address.ts";
import { sortBy } from "../python/compare.ts";
import { bitLength } from "../python/exact.ts";
import { repr, str } from "../python/print.ts";
import type { Builtin, Builtins } from "../runtime/builtin.ts";
import { asInteger, asItems, asText } from "../runtime/expect.ts";
import type { Item } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";
import { addressIn, isNetwork, usableAt, usableOf } from "./addresses.ts";
import { readInteger } from "./numbers.ts";

function requireAddress(item: Item): Address {
  const address = readAddress(asText(item));
  if (address) return address;
  throw fault(`${repr(item)} is not an address`, "Write it like 192.0.2.1 or 2001:db8::/64.");
}

/** These filters also take a number that is written as text. */
function integerIn(item: Item): bigint {
  return readInteger(str(item), 10) ?? asInteger(item);
}

/** A filter that yields false for what is not an address. */
function ofAddress(signature: string, run: (address: Address, ...args: Item[]) => Item): Builtin {
  return [
    signature,
    (item, ...args) => {
      const address = addressIn(item);
      return address ? run(address, ...args) : false;
    },
  ];
}

function add(item: Item, amount: Item): string {
  const address = requireAddress(item);
  const sum = address.value + integerIn(amount);
  if (sum >> BigInt(BITS[address.version]) === 0n) return printHost(address, sum);
  throw fault("the sum is beyond all addresses", "Add less.");
}

function nthHost(address: Address, position: Item = ""): Item {
  const index = readInteger(str(position), 10);
  const size = sizeOf(address);
  if (index === undefined || index >= size) return false;
  if (index < -size) throw fault(`the network has no host ${index}`, "Check its size.");
  return printHost(address, networkOf(address) + ((index + size) % size));
}

function networkWith(address: Address, prefix: number, index = 0n): string {
  const resized = { ...address, prefix };
  return withPrefix(resized, networkOf(resized) + index * sizeOf(resized));
}

/** The count of a network's subnets of that prefix, or one of them. */
function divide(network: Address, prefix: number, index: bigint | undefined): Item {
  if (prefix < network.prefix) {
    if (index !== undefined) return index === 0n && withPrefix({ ...network, prefix });
    throw fault(`a /${network.prefix} has no subnets of /${prefix}`, "Use a longer prefix.");
  }
  const count = 1n << BigInt(prefix - network.prefix);
  if (index === undefined) return String(count);
  return index < count && index >= -count && networkWith(network, prefix, (index + count) % count);
}

/** One of the networks round a single address, counted from the widest. */
function enclose(host: Address, widest: number, index: number): Item {
  const bits = BITS[host.version];
  if (2 * index > bits + 1 || index < widest - bits) return false;
  const prefix = index < 0 ? bits + index : widest + index;
  if (prefix < bits) return networkWith(host, prefix);
  throw fault(`no network of /${prefix} is round that address`, "Use a shorter prefix.");
}

function subnet(address: Address, query: Item = "", index: Item = null): Item {
  const network = { ...address, value: networkOf(address) };
  const text = str(query);
  if (text === "") return withPrefix(network);
  if (!/^\d+$/.test(text)) {
    const outer = requireAddress(text);
    if (!isInside(network, outer)) {
      throw fault(`${withPrefix(network)} is not in ${text}`, "Check both networks.");
    }
    return String((network.value - networkOf(outer)) / sizeOf(network) + 1n);
  }

  const prefix = Number(text);
  if (prefix > BITS[address.version]) return false;
  const position = index === null ? undefined : integerIn(index);
  if (isNetwork(network)) return divide(network, prefix, position);
  return enclose(network, prefix, Number(position ?? 0n));
}

function isInUsable(item: Item, test: Item): boolean {
  const [outer, inner] = [requireAddress(item), requireAddress(test)];
  const [first, last] = usableOf(outer) ?? [outer.value, outer.value];
  return isInside(inner, outer) && first <= networkOf(inner) && lastOf(inner) <= last;
}

/** The fewest networks that cover just the addresses from `first` to `last`. */
function networksOver(version: 4 | 6, first: bigint, last: bigint): string[] {
  const networks: string[] = [];
  for (let value = first; value <= last;) {
    const alignment = value === 0n ? Infinity : bitLength(value & -value);
    const bits = Math.min(alignment, bitLength(last - value + 1n)) - 1;
    networks.push(withPrefix({ version, value, prefix: BITS[version] - bits, hasPrefix: true }));
    value += 1n << BigInt(bits);
  }
  return networks;
}

function mergeNetworks(list: Item): Item {
  const networks = sortBy(asItems(list).map(requireAddress), (it) => [it.version, networkOf(it)]);
  const spans: { lowest: Address; last: bigint; isMerged: boolean }[] = [];
  for (const network of networks) {
    const [span, last] = [spans.at(-1), lastOf(network)];
    if (span?.lowest.version !== network.version || networkOf(network) > span.last + 1n) {
      spans.push({ lowest: network, last, isMerged: false });
    } else {
      span.last = last > span.last ? last : span.last;
      span.isMerged = true;
    }
  }
  return spans.flatMap(({ lowest, last, isMerged }) =>
    isMerged ? networksOver(lowest.version, networkOf(lowest), last) : [withPrefix(lowest)],
  );
}

export const NETWORK_FILTERS: Builtins = {
  cidr_merge: ["value", mergeNetworks],
  ipmath: ["value, amount", add],
  nthhost: ofAddress("value, query?", nthHost),
  ipsubnet: ofAddress("value, query?, index?", subnet),
  next_nth_usable: ofAddress("value, offset", (it, by) => usableAt(it, it.value + integerIn(by))),
  previous_nth_usable: ofAddress("value, offset", (it, by) =>
    usableAt(it, it.value - integerIn(by)),
  ),
  network_in_network: [
    "value, test",
    (outer, inner) => isInside(requireAddress(inner), requireAddress(outer)),
  ],
  network_in_usable: ["value, test", isInUsable],
};
