import { askAddressing, netmaskOf, networkOf, readAddressing } from "./addresses.ts";
import type { Address, Addressing, Route } from "./addresses.ts";
import { describeDevice, describeLink, interfaceNames } from "./interfaces.ts";
import { slowTopic, type Fact, type Facts } from "./topic.ts";

type Summary = Record<`all_ipv${4 | 6}_addresses` | `default_ipv${4 | 6}`, Fact>;

/** Also gives each interface's own fact, under `interfaceKey`. */
export const network = slowTopic(
  ["interfaces", "all_ipv4_addresses", "all_ipv6_addresses", "default_ipv4", "default_ipv6"],
  async (probe) => {
    const addressing = await askAddressing(probe);
    const names = interfaceNames();
    const described = names.map((name): [string, Fact] => [
      interfaceKey(name),
      describeInterface(name, addressing.addresses),
    ]);
    return {
      interfaces: names.map((name) => name.replace(":", "_")),
      ...summarize(addressing),
      ...Object.fromEntries(described),
    };
  },
);

/** An interface may be called anything, even `interfaces`, but nothing with a slash. */
export function interfaceKey(name: string): string {
  return `/${name}`;
}

/** What can be told without a process. */
export function basicNetwork(): Summary {
  return summarize(readAddressing());
}

function summarize({ addresses, defaults }: Addressing): Summary {
  const inFamily = (family: number): Address[] => addresses.filter((it) => it.family === family);
  const outward = (family: number): string[] =>
    inFamily(family)
      .map(({ address }) => address)
      .filter((address) => !address.startsWith("127.") && address !== "::1");
  return {
    all_ipv4_addresses: outward(4),
    all_ipv6_addresses: outward(6),
    default_ipv4: describeRoute(defaults[4], inFamily(4)),
    default_ipv6: describeRoute(defaults[6], inFamily(6)),
  };
}

function describeRoute(route: Route | undefined, addresses: Address[]): Facts {
  if (!route) return {};
  const source = sourceOf(route, addresses);
  return {
    gateway: route.gateway,
    interface: route.device,
    ...(source && { ...describeAddress(source), ...describeLink(source.device) }),
    alias: source?.family === 4 ? source.label : undefined,
  };
}

/** The address that the kernel would send from. Earlier preferences weigh more. */
function sourceOf({ device, gateway, source }: Route, addresses: Address[]): Address | undefined {
  const preferences: ((it: Address) => boolean)[] = [
    (it) => it.address === source,
    (it) => it.scope === "global",
    (it) => !it.isSpare,
    (it) => it.device === device,
    (it) =>
      it.family === 4
        ? networkOf(it.address, it.prefix) === networkOf(gateway ?? "", it.prefix)
        : !/^f[cd]/.test(it.address),
  ];
  let candidates = addresses.filter(({ scope }) => scope !== "host");
  for (const isPreferred of preferences) {
    if (candidates.some(isPreferred)) candidates = candidates.filter(isPreferred);
  }
  return candidates[0];
}

function describeInterface(name: string, addresses: Address[]): Facts {
  const onIt = addresses.filter(({ label, device }) =>
    name.includes(":") ? label === name : device === name,
  );
  const ipv4 = onIt.find(({ family, label }) => family === 4 && label === name);
  const others = (family: number): Fact => {
    const rest = onIt.filter((it) => it.family === family && it !== ipv4);
    return rest.length > 0 ? rest.map(describeAddress) : undefined;
  };
  return {
    ...(!name.includes(":") && describeDevice(name)),
    ipv4: ipv4 && describeAddress(ipv4),
    ipv4_secondaries: others(4),
    ipv6: others(6),
  };
}

function describeAddress({ family, address, prefix, broadcast, scope }: Address): Facts {
  if (family === 6) return { address, prefix: String(prefix), scope };
  const [netmask, network] = [netmaskOf(prefix), networkOf(address, prefix)];
  return { address, broadcast, netmask, network, prefix: String(prefix) };
}
