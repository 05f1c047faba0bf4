import { ipAddress } from "../apis/ipv4.ts";
import { fields, listOf, wholeNumber } from "../apis/schema/fields.ts";
import { defineResource, presence, type Claims } from "../engine/module/index.ts";
import { addressOfPeer, deviceName, endpoint, mtu, NOT_AT_BOOT } from "./links/fields.ts";
import { ownAddresses, udpPort } from "./links/fields.ts";
import { inOrder } from "./links/ip.ts";
import { inPeerOrder, VXLAN, type VxlanPeer, type VxlanState } from "./links/vxlan-kind.ts";

type Wish = VxlanState | null;

export const vxlan = defineResource({
  name: "vxlan",
  summary: "A tunnel to these peers that wraps packets in UDP, and does not encrypt them.",
  example: `
    - vxlan:
        name: lan
        id: 42
        addresses: 10.9.0.1/24
        peers: [{ address: 10.9.0.2, endpoint: "192.0.2.12:4789" }]
  `,
  notes: [
    "Nothing is broadcast or learnt: a peer's hardware address follows from its `address`, as " +
      "this device's does from its first. So the other ends must be made by this module too.",
    "Whoever can reach its port can send packets into it. Use it only on a network that you trust.",
    NOT_AT_BOOT,
  ],
  givesWay: true,
  kind: VXLAN,
  subject: ["name"],
  parameters: {
    name: deviceName().describe("The device's name."),
    state: presence(),
    id: wholeNumber(1, 2 ** 24 - 1)
      .optional()
      .describe("The VXLAN network identifier, which all its ends share."),
    port: udpPort().default(4789).describe("The UDP port that it listens on."),
    addresses: ownAddresses(),
    mtu: mtu(1450),
    peers: listOf(
      fields({
        address: ipAddress().describe("The first address of its device."),
        endpoint: endpoint().describe("Its host, which needs an IPv4 address, and UDP port."),
      }),
    )
      .default([])
      .describe("All of its other ends."),
  },
  needs: [{ anyOf: ["id"], state: "present" }],
  reach: ({ name }) => (name === undefined ? [] : [{ kind: VXLAN, id: name }]),

  async claims(spec, host): Promise<Claims<Wish>> {
    if (spec.state === "absent") return [{ id: spec.name, part: "whole", wish: null }];
    const peers: VxlanPeer[] = [];
    for (const { address, endpoint: far } of spec.peers) {
      const found = await addressOfPeer(far.host, host, 4);
      peers.push({ address, host: found ?? "", port: far.port });
    }
    const wish = {
      id: spec.id ?? 1,
      port: spec.port,
      peers: inPeerOrder(peers),
      addresses: inOrder(spec.addresses),
      mtu: spec.mtu,
      isUp: true,
    };
    return [{ id: spec.name, part: "whole", wish }];
  },

  want(wish: Wish, current): Wish {
    // One whose name does not resolve just now stays where it is.
    const known = new Map(current?.peers.filter(({ host }) => host).map((it) => [it.address, it]));
    const peers = wish?.peers.flatMap((peer) =>
      peer.host ? peer : (known.get(peer.address) ?? []),
    );
    return wish && { ...wish, peers: peers ?? [] };
  },
});
