// The TaskBooks that set a Network up on a node, and that attach one workload to it.
import { spanOf } from "../../apis/ipv4.ts";
import type { Layout, Member } from "./layout.ts";
import { namesOf, RUN_FOLDER } from "./naming.ts";
import { rulesOf } from "./rules.ts";
import { gatewayOf, tunnelAddressOf } from "./subnets.ts";

/** NAT routers commonly forget a quiet UDP flow after 30 seconds. */
const KEEPALIVE = "25s";
/** The routes that discard packets give way to all others. */
const LAST_RESORT = 4_000_000_000;
const FORWARDING = "/proc/sys/net/ipv4/ip_forward";

export interface Book {
  name: string;
  spec: object;
}

export function nameOfBook(network: string): string {
  return `network-${network}`;
}

/** The same for all members. */
export function networkBook(layout: Layout): Book {
  const { cidr, serviceCidr, mtu } = layout;
  const { bridge, tunnel, rules, resolvConf } = namesOf(layout);
  const steps = [
    ...[cidr, serviceCidr].map((to) => ({
      name: `reserve ${to}`,
      route: { to, discard: "unreachable", metric: LAST_RESORT, reservedFor: [bridge, tunnel] },
    })),
    { nftables: { table: rules, rules: rulesOf(layout), atBoot: false } },
    {
      // A command is never undone, and others may have come to count on this.
      name: "forward packets",
      shell: { run: `echo 1 > ${FORWARDING}`, unless: `grep -qx 1 ${FORWARDING}` },
    },
    { bridge: { name: bridge, addresses: "{{ own.bridgeAddress }}", mtu } },
    { route: { to: serviceCidr, device: bridge, source: "{{ own.gateway }}" } },
    ...(layout.tunnel === "vxlan" ? vxlanSteps(layout) : wireguardSteps(layout)),
    // Docker has the host drop all that it forwards, but for what this chain lets through.
    ...["-i", "-o"].map((way) => ({
      name: `let Docker forward ${way === "-i" ? "from" : "to"} ${bridge}`,
      iptables: { chain: "DOCKER-USER", rule: `${way} ${bridge} -j ACCEPT`, optional: true },
    })),
    { directory: { path: RUN_FOLDER } },
    { file: { path: resolvConf, content: "nameserver {{ own.gateway }}\n", inPlace: true } },
  ];
  const members = Object.fromEntries(layout.members.map((it) => [it.node, variablesOf(it)]));
  const vars = { members, own: "{{ members[node.name] }}" };
  return { name: nameOfBook(layout.name), spec: { prune: "all", vars, steps } };
}

export function nameOfWorkload(address: string): string {
  return `tend-${address}`;
}

export function workloadBook(
  layout: Layout,
  { subnet, address, pid }: { subnet: string; address: string; pid: number | undefined },
): Book {
  const name = nameOfWorkload(address);
  const netns = {
    name,
    pid,
    bridge: namesOf(layout).bridge,
    device: "tend0",
    addresses: `${address}/${spanOf(subnet).prefix}`,
    mtu: layout.mtu,
    gateway: gatewayOf(subnet),
    routes: ["default", layout.cidr, layout.serviceCidr],
    // An answer from a neighbour has to pass the host, which gives it the service's address back.
    routed: true,
  };
  return { name, spec: { prune: "all", steps: [{ netns }] } };
}

function variablesOf({ subnet, listenPort }: Member): object {
  const gateway = gatewayOf(subnet);
  const bridgeAddress = `${gateway}/${spanOf(subnet).prefix}`;
  return { subnet, gateway, bridgeAddress, tunnelAddress: tunnelAddressOf(subnet), listenPort };
}

function wireguardSteps(layout: Layout): object[] {
  const { tunnel: name } = namesOf(layout);
  const peers = layout.members.flatMap(({ publicKey, endpoint, subnet }) =>
    publicKey === undefined ? [] : { publicKey, endpoint, allowed: subnet, keepalive: KEEPALIVE },
  );
  return [
    { wireguard: { name, port: "{{ own.listenPort }}", mtu: layout.mtu, peers } },
    { route: { to: layout.cidr, device: name, source: "{{ own.gateway }}" } },
  ];
}

function vxlanSteps(layout: Layout): object[] {
  const { tunnel: name } = namesOf(layout);
  const peers = layout.members.map(({ subnet, endpoint }) => ({
    address: tunnelAddressOf(subnet),
    endpoint,
  }));
  const vxlan = {
    name,
    id: layout.port,
    port: "{{ own.listenPort }}",
    addresses: "{{ own.tunnelAddress }}/32",
    mtu: layout.mtu,
    peers: '{{ peers | rejectattr("address", "==", own.tunnelAddress) | list }}',
  };
  const route = {
    to: "{{ item.subnet }}",
    via: "{{ item.tunnelAddress }}",
    device: name,
    source: "{{ own.gateway }}",
    onLink: true,
  };
  const others = '{{ members.values() | rejectattr("subnet", "==", own.subnet) | list }}';
  return [
    { vxlan, vars: { peers } },
    { name: "route to {{ item.subnet }}", route, loop: others },
  ];
}
