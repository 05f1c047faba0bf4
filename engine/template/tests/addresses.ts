// The address tests of Ansible's `ansible.utils` collection.
import {
  type Address,
  isInside,
  isInsideAny,
  LOOPBACK,
  MULTICAST,
  netmaskOf,
  networkOf,
  printHost,
  readAddress,
  sizeOf,
} from "../python/address.ts";
import { str } from "../python/print.ts";
import type { Builtin, Builtins } from "../runtime/builtin.ts";
import { asItems } from "../runtime/expect.ts";
import type { Item } from "../runtime/item.ts";

// IANA's special-purpose blocks that are not globally reachable, and the holes in them.
const LOCAL = [
  "0.0.0.0/8 10.0.0.0/8 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24",
  "192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4",
  "::/127 64:ff9b:1::/48 100::/64 2001::/23 2001:db8::/32 2002::/16 fc00::/7 fe80::/10",
].join(" ");
const GLOBAL_HOLES =
  "192.0.0.9 192.0.0.10 2001:1::1 2001:1::2 2001:3::/32 2001:4:112::/48 2001:20::/27";
const SHARED = "100.64.0.0/10";
const MAC = /^(?:(?:[\da-f]{2}[:-]){5}[\da-f]{2}|(?:[\da-f]{4}\.){2}[\da-f]{4}|[\da-f]{12})$/i;

/** A single address counts. One with a prefix does only if it is the first of its network. */
function networkIn(item: Item): Address | undefined {
  const address = readAddress(str(item));
  return address && address.value === networkOf(address) ? address : undefined;
}

function ofNetwork(holds: (network: Address) => boolean): Builtin {
  return [
    "ip",
    (item) => {
      const network = networkIn(item);
      return network !== undefined && holds(network);
    },
  ];
}

function ofAddress(holds: (address: Address) => boolean): Builtin {
  return ofNetwork((address) => !address.hasPrefix && holds(address));
}

function isMask(maskOf: (network: Address) => bigint): Builtin {
  return [
    "mask",
    (item) => {
      const network = readAddress(`0.0.0.0/${str(item)}`);
      return network !== undefined && printHost(network, maskOf(network)) === str(item);
    },
  ];
}

function isSubnet(part: Item, whole: Item): boolean {
  const [inner, outer] = [networkIn(part), networkIn(whole)];
  return inner !== undefined && outer !== undefined && isInside(inner, outer);
}

function countHolders(item: Item, networks: Item): number {
  return asItems(networks).filter((network) => isSubnet(item, network)).length;
}

function unmapped(address: Address): Address {
  if (address.value >> 32n !== 0xffffn) return address;
  return { ...address, version: 4, prefix: 32, value: address.value & 0xffffffffn };
}

function isPrivate(address: Address): boolean {
  return isInsideAny(unmapped(address), LOCAL) && !isInsideAny(unmapped(address), GLOBAL_HOLES);
}

export const ADDRESS_TESTS: Builtins = {
  ip: ofNetwork(() => true),
  ipv4: ofNetwork(({ version }) => version === 4),
  ipv6: ofNetwork(({ version }) => version === 6),
  ip_address: ofAddress(() => true),
  ipv4_address: ofAddress(({ version }) => version === 4),
  ipv6_address: ofAddress(({ version }) => version === 6),
  ipv4_netmask: isMask(netmaskOf),
  ipv4_hostmask: isMask((network) => sizeOf(network) - 1n),
  loopback: ofAddress((address) => isInsideAny(address, LOOPBACK)),
  multicast: ofAddress((address) => isInsideAny(address, MULTICAST)),
  unspecified: ofAddress(({ value }) => value === 0n),
  private: ofAddress(isPrivate),
  public: ofAddress((address) => !isPrivate(address) && !isInsideAny(unmapped(address), SHARED)),
  in_network: ["ip, network", isSubnet],
  subnet_of: ["network_a, network_b", isSubnet],
  supernet_of: ["network_a, network_b", (whole, part) => isSubnet(part, whole)],
  in_any_network: ["ip, networks", (item, networks) => countHolders(item, networks) > 0],
  in_one_network: ["ip, networks", (item, networks) => countHolders(item, networks) === 1],
  mac: ["mac", (item) => MAC.test(str(item))],
};
