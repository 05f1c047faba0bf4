import { ipAddress, spanOf, addressAt } from "../apis/ipv4.ts";
import { Problem } from "../apis/problem.ts";
import { flag, matching, oneOrMany, wholeNumber } from "../apis/schema/fields.ts";
import { defineResource, presence, type Claims } from "../engine/module/index.ts";
import { destination, deviceName, EVERYWHERE, mtu } from "./links/fields.ts";
import { NOT_AT_BOOT, ownAddresses } from "./links/fields.ts";
import { inOrder } from "./links/ip.ts";
import { NAMESPACE, type NamespaceOptions, type NamespaceState } from "./links/namespace-kind.ts";
import { namespaceOfProcess } from "./links/process-namespace.ts";

type Wish = NamespaceState | null;

export const netns = defineResource({
  name: "netns",
  summary: "A named network namespace, plugged into a bridge.",
  example: `
    - bridge: { name: lab, addresses: 10.9.0.1/24 }
    - netns: { name: web, bridge: lab, addresses: 10.9.0.2/24, gateway: 10.9.0.1 }
    - command: ip netns exec web ping -c 1 10.9.0.1
  `,
  notes: [
    "Its routes have the metric 1000, so a default route that it has already stays in use.",
    "Removing it unplugs it and takes its name away. Processes in it go on.",
    NOT_AT_BOOT,
  ],
  givesWay: true,
  kind: NAMESPACE,
  subject: ["name"],
  parameters: {
    name: matching(
      /^[A-Za-z\d][\w.-]{0,127}$/,
      "a namespace's name",
      'Use letters, digits, ".", "_" and "-".',
    ).describe("Its name, as `ip netns` shows it."),
    state: presence(),
    pid: wholeNumber(1)
      .optional()
      .describe("Gives the name to this process's namespace, instead of making one."),
    bridge: deviceName().optional().describe("The host's bridge to plug it into."),
    device: deviceName().default("eth0").describe("The name of its end of that link."),
    addresses: ownAddresses(),
    mtu: mtu(1500),
    gateway: ipAddress().optional().describe("Its router."),
    routes: oneOrMany(destination())
      .default([EVERYWHERE])
      .describe("What it sends to its `gateway`."),
    routed: flag()
      .default(false)
      .describe("Sends even what is for its own subnet to the `gateway`, whose rules then see it."),
  },
  reach: ({ name }) => (name === undefined ? [] : [{ kind: NAMESPACE, id: name }]),

  claims(spec): Claims<Wish, NamespaceOptions> {
    const { name: id, pid, bridge, device, gateway } = spec;
    if (spec.state === "absent") return [{ id, part: "whole", wish: null }];
    if (bridge === undefined && (spec.addresses.length > 0 || gateway)) throw lacking("bridge");
    if (spec.addresses.length === 0 && gateway) throw lacking("addresses");
    if (spec.routed && !gateway) throw lacking("gateway");

    const subnets = spec.routed ? spec.addresses.map(subnetOf) : [];
    const routes = gateway ? inOrder([...spec.routes, ...subnets]) : [];
    const plug = bridge && {
      bridge,
      device,
      addresses: inOrder(spec.addresses),
      gateway: (routes.length > 0 && gateway) || null,
      routes,
      isRouted: spec.routed,
      mtu: spec.mtu,
      isSound: true,
    };
    const wish = { inode: pid === undefined ? null : namespaceToName(pid), plug: plug || null };
    return [{ id, part: "whole", wish, options: { pid } }];
  },

  want: (wish: Wish, current) => wish && { ...wish, inode: wish.inode ?? current?.inode ?? null },
});

function subnetOf(address: string): string {
  const { first, prefix } = spanOf(address);
  return `${addressAt(first)}/${prefix}`;
}

function namespaceToName(pid: number): number {
  const inode = namespaceOfProcess(pid);
  if (inode !== undefined && inode !== namespaceOfProcess("self")) return inode;
  throw new Problem({
    code: inode === undefined ? "NotFound" : "Refused",
    message:
      inode === undefined
        ? `there is no process ${pid}`
        : `process ${pid} is on the host's network`,
    remedy: "Name a process that has a network namespace of its own.",
  });
}

function lacking(parameter: string): Problem {
  const message = `netns needs a value for "${parameter}" to go with the others`;
  return new Problem({ code: "InvalidValue", message, remedy: `Add "${parameter}: ...".` });
}
