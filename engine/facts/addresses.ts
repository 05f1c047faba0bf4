// Addresses and default routes, as ip(8) prints them or, without a process, as Node sees them.
import { networkInterfaces } from "node:os";
import { addressAt, numberOf } from "../../apis/ipv4.ts";
import type { Probe } from "./probe.ts";
import { readIfThere, rowsOf } from "./reading.ts";

export interface Address {
  family: 4 | 6;
  device: string;
  /** The device's name, or an alias such as `eth0:1`. */
  label: string;
  address: string;
  prefix: number;
  broadcast: string;
  scope: string;
  /** Whether the kernel avoids it as a source, being secondary or deprecated. */
  isSpare: boolean;
}

export interface Route {
  device: string;
  gateway: string | undefined;
  source?: string | undefined;
}

export interface Addressing {
  addresses: Address[];
  defaults: Record<Address["family"], Route | undefined>;
}

export async function askAddressing(probe: Probe): Promise<Addressing> {
  const [addresses, routes4, routes6] = await Promise.all([
    probe.outputIfInstalled(["ip", "-o", "addr", "show"]),
    // These fail where the kernel lacks the family, and then there is no route.
    probe.run(["ip", "-o", "-4", "route", "show", "0.0.0.0/0"]),
    probe.run(["ip", "-o", "-6", "route", "show", "::/0"]),
  ]);
  if (addresses === undefined) return readAddressing();
  return {
    addresses: rowsOf(addresses.replace(/\\.*/g, "")).flatMap(addressIn),
    defaults: { 4: bestRouteIn(routes4.stdout), 6: bestRouteIn(routes6.stdout) },
  };
}

/** Such as `2: eth0 inet 192.0.2.2/24 brd 192.0.2.255 scope global secondary eth0:1`. */
function addressIn([, device = "", kind, local = "", ...words]: string[]): Address[] {
  if (kind !== "inet" && kind !== "inet6") return [];
  const [address = "", prefix] = local.split("/");
  const peerPrefix = kind === "inet6" ? after("peer", words)?.split("/")[1] : undefined;
  return [
    {
      family: kind === "inet" ? 4 : 6,
      device,
      label: (kind === "inet" && words.at(-1)) || device,
      address,
      prefix: Number(prefix ?? peerPrefix ?? 32),
      broadcast: after("brd", words) ?? "",
      scope: after("scope", words) ?? "global",
      isSpare: words.includes("secondary") || words.includes("deprecated"),
    },
  ];
}

/** The kernel lists routes best first. */
function bestRouteIn(routes: string): Route | undefined {
  const words = rowsOf(routes).find(([first]) => first === "default") ?? [];
  const device = after("dev", words);
  const gateway = after(
    "via",
    words.filter((word) => word !== "inet6"),
  );
  return device === undefined ? undefined : { device, gateway, source: after("src", words) };
}

function after(keyword: string, words: string[]): string | undefined {
  return words.includes(keyword) ? words[words.indexOf(keyword) + 1] : undefined;
}

/** Misses the addresses of interfaces that are down, and takes broadcast addresses to be usual. */
export function readAddressing(): Addressing {
  const addresses = Object.entries(networkInterfaces()).flatMap(([label, all = []]) =>
    all.map(({ family, address, cidr, internal, scopeid }): Address => {
      const prefix = Number(cidr?.split("/")[1]);
      const hasBroadcast = family === "IPv4" && !internal && prefix < 31;
      return {
        family: family === "IPv4" ? 4 : 6,
        device: label.replace(/:.*/, ""),
        label,
        address,
        prefix,
        broadcast: hasBroadcast ? addressAt(numberOf(address) | ~maskOf(prefix)) : "",
        scope: internal ? "host" : scopeid ? "link" : "global",
        isSpare: false,
      };
    }),
  );
  return { addresses, defaults: { 4: kernelRoute4(), 6: kernelRoute6() } };
}

/** Addresses there are in little-endian hex. */
function kernelRoute4(): Route | undefined {
  const routes = readIfThere("/proc/net/route");
  const [, device, hex] = /^([^\s*]+)\t0{8}\t(\w{8})(?:\t\w+){4}\t0{8}/m.exec(routes) ?? [];
  if (device === undefined || hex === undefined) return undefined;
  const gateway = Buffer.from(hex, "hex").readUInt32LE();
  return { device, gateway: gateway === 0 ? undefined : addressAt(gateway) };
}

function kernelRoute6(): Route | undefined {
  const routes = readIfThere("/proc/net/ipv6_route");
  const [, hex, device] =
    /^0{32} 00 0{32} 00 (\w{32})(?: \w+){4} +(?!lo$)(\S+)$/m.exec(routes) ?? [];
  if (device === undefined || hex === undefined) return undefined;
  const gateway = new URL(`http://[${hex.replace(/.{4}(?!$)/g, "$&:")}]`).hostname.slice(1, -1);
  return { device, gateway: gateway === "::" ? undefined : gateway };
}

export function netmaskOf(prefix: number): string {
  return addressAt(maskOf(prefix));
}

export function networkOf(address: string, prefix: number): string {
  return addressAt(numberOf(address) & maskOf(prefix));
}

function maskOf(prefix: number): number {
  return 2 ** 32 - 2 ** (32 - prefix);
}
