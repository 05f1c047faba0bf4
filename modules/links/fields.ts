// The parameters that the modules for network devices share.
import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import { splitHostPort, type Endpoint } from "../../apis/address.ts";
import { isAddress, isRange, prefixedAddress } from "../../apis/ipv4.ts";
import { matching, oneOrMany, parsedText, wholeNumber } from "../../apis/schema/fields.ts";
import type { Schema } from "../../apis/schema/fields.ts";
import type { Host } from "../../engine/module/index.ts";

export const EVERYWHERE = "0.0.0.0/0";

export const NOT_AT_BOOT =
  "It is IPv4 only, and lasts until the host boots. A daemon then makes it again, as it repairs drift.";

export function deviceName(): Schema<string> {
  return matching(
    /^[A-Za-z\d][\w.-]{0,14}$/,
    "a device's name",
    'Use up to 15 letters, digits, ".", "_" and "-".',
  );
}

export function ownAddresses(): Schema<string[]> {
  return oneOrMany(prefixedAddress()).default([]).describe("All of its addresses, with prefixes.");
}

export function mtu(usual: number): Schema<number> {
  return wholeNumber(576, 65_535).default(usual).describe("Its largest packet, in bytes.");
}

export function udpPort(): Schema<number> {
  return wholeNumber(1, 65_535);
}

/** As a range, however it is written. */
export function destination(): Schema<string> {
  const remedy = "Write a range like 10.42.0.0/16, one address, or default.";
  return parsedText("a destination", remedy, asRange, { also: [] });
}

export function asRange(text: string): string | undefined {
  if (text === "default") return EVERYWHERE;
  if (isAddress(text)) return `${text}/32`;
  return isRange(text) ? text : undefined;
}

export function endpoint(): Schema<Endpoint> {
  return parsedText("a host and a port", "Write it like 192.0.2.7:51820.", splitHostPort, {
    also: [],
  });
}

/** One peer whose name does not resolve must not cut a host off from the others. */
export async function addressOfPeer(
  name: string,
  host: Host,
  family: 0 | 4 = 0,
): Promise<string | undefined> {
  const isUsable = (address: string): boolean => family === 0 || isIP(address) === family;
  const found = isIP(name)
    ? [name]
    : (await lookup(name, { all: true }).catch(() => [])).map(({ address }) => address);
  // Always the same one of several, or it would look like a change.
  const [address] = found.filter(isUsable).sort((a, b) => isIP(a) - isIP(b) || a.localeCompare(b));
  if (address === undefined) host.note(`found no address for ${name}`);
  return address;
}
