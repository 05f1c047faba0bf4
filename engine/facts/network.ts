import { networkInterfaces } from "node:os";
import { defineTopic, readIfThere } from "./topic.ts";

export const network = defineTopic(
  ["all_ipv4_addresses", "all_ipv6_addresses", "default_ipv4"],
  () => {
    const interfaces = networkInterfaces();
    const outward = Object.values(interfaces)
      .flatMap((addresses) => addresses ?? [])
      .filter(({ internal }) => !internal);
    const addressesOf = (family: string): string[] =>
      outward.filter((it) => it.family === family).map(({ address }) => address);

    const route = defaultRoute();
    const own = route && interfaces[route.interface]?.find(({ family }) => family === "IPv4");
    const details = own && { address: own.address, netmask: own.netmask, macaddress: own.mac };
    return {
      all_ipv4_addresses: addressesOf("IPv4"),
      all_ipv6_addresses: addressesOf("IPv6"),
      default_ipv4: { ...route, ...details },
    };
  },
);

/** The kernel lists routes best first, with addresses in little-endian hex. */
function defaultRoute(): { interface: string; gateway: string } | undefined {
  const routes = readIfThere("/proc/net/route");
  const [, name, gateway] = /^(\S+)\t0{8}\t(\w{8})(?:\t\w+){4}\t0{8}/m.exec(routes) ?? [];
  if (name === undefined || gateway === undefined) return undefined;
  return { interface: name, gateway: Buffer.from(gateway, "hex").reverse().join(".") };
}
