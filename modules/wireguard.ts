import { joinHostPort } from "../apis/address.ts";
import { because, duration, fields, listOf, matching, oneOrMany } from "../apis/schema/fields.ts";
import { absolutePath, defineResource, presence, type Claims } from "../engine/module/index.ts";
import { addressOfPeer, destination, deviceName, endpoint, mtu } from "./links/fields.ts";
import { NOT_AT_BOOT, ownAddresses, udpPort } from "./links/fields.ts";
import { inOrder } from "./links/ip.ts";
import { publicKeyIn, usualKeyFile, WIREGUARD_KEY } from "./links/wireguard-keys.ts";
import { inPeerOrder, WIREGUARD, type WireguardOptions } from "./links/wireguard-kind.ts";
import type { WireguardPeer, WireguardState } from "./links/wireguard-kind.ts";
import { ON_RECEIPTS } from "./system/receipts.ts";

type Wish = WireguardState | null;

const LONGEST_KEEPALIVE_MS = 65_535_000;

const PEER = fields({
  publicKey: matching(WIREGUARD_KEY, "a WireGuard key", 'Give what "wg pubkey" prints.', {
    also: [],
  }).describe("Its public key."),
  allowed: oneOrMany(destination()).describe("The addresses that it may send from and be sent."),
  endpoint: endpoint()
    .optional()
    .describe("Its host and UDP port, until it is heard from elsewhere."),
  keepalive: duration()
    .refine((ms) => ms <= LONGEST_KEEPALIVE_MS, because("it is too long", "Use 25s, as most do."))
    .optional()
    .describe("How often to send something, which keeps a way through NAT open."),
});

function areDistinct(items: string[]): boolean {
  return new Set(items).size === items.length;
}

export const wireguard = defineResource({
  name: "wireguard",
  summary: "An encrypted tunnel to exactly these peers.",
  example: `
    - wireguard:
        name: office
        addresses: 10.9.0.1/24
        peers:
          - publicKey: "{{ office_key }}"
            endpoint: vpn.example.com:51820
            allowed: [10.9.0.2, 192.168.7.0/24]
            keepalive: 25s
    - route: { to: 192.168.7.0/24, device: office }
  `,
  notes: [
    "It needs `wg`, and `wireguard-go` where the kernel has no WireGuard. It makes no routes.",
    "The private key is in no plan, journal or log. `wg show NAME public-key` prints the public " +
      "one. The key's file stays when the device is removed.",
    "A peer that is heard from another address is answered there, and that is not drift. " +
      ON_RECEIPTS,
    NOT_AT_BOOT,
  ],
  givesWay: true,
  kind: WIREGUARD,
  subject: ["name"],
  parameters: {
    name: deviceName().describe("The device's name."),
    state: presence(),
    keyFile: absolutePath()
      .optional()
      .describe(
        "Its private key, which is made if missing. The default is `/etc/wireguard/NAME.key`.",
      ),
    port: udpPort().default(51_820).describe("The UDP port that it listens on."),
    addresses: ownAddresses(),
    mtu: mtu(1420),
    peers: listOf(PEER)
      .refine(
        (peers) => areDistinct(peers.map(({ publicKey }) => publicKey)),
        because("two peers have one key", "Give each its own."),
      )
      .refine(
        (peers) => areDistinct(peers.flatMap(({ allowed }) => allowed)),
        because("a range is allowed twice", "Give each range to one peer."),
      )
      .default([])
      .describe("All of its other ends."),
  },
  reach: ({ name }) => (name === undefined ? [] : [{ kind: WIREGUARD, id: name }]),

  async claims(spec, host): Promise<Claims<Wish, WireguardOptions>> {
    const { name: id, keyFile = usualKeyFile(id) } = spec;
    const claim = { id, part: "whole", options: { keyFile } };
    if (spec.state === "absent") return [{ ...claim, wish: null }];

    const publicKey = publicKeyIn(keyFile) ?? "";
    const peers: WireguardPeer[] = [];
    // WireGuard ignores a peer with its own key, so one list can serve all of them.
    for (const peer of spec.peers.filter((it) => it.publicKey !== publicKey)) {
      const found = peer.endpoint && (await addressOfPeer(peer.endpoint.host, host));
      peers.push({
        publicKey: peer.publicKey,
        endpoint: peer.endpoint && found ? joinHostPort(found, peer.endpoint.port) : null,
        allowed: inOrder(peer.allowed),
        keepaliveSeconds: Math.ceil((peer.keepalive ?? 0) / 1000),
      });
    }
    const device = { addresses: inOrder(spec.addresses), mtu: spec.mtu, isUp: true };
    return [
      { ...claim, wish: { ...device, publicKey, port: spec.port, peers: inPeerOrder(peers) } },
    ];
  },

  want(wish: Wish, current): Wish {
    if (!wish || !current) return wish;
    // A wish from before the key was made takes the one that the device has by now.
    const isKeyless = wish.publicKey === "" && WIREGUARD_KEY.test(current.publicKey);
    // An endpoint cannot be taken away, and a name may resolve again soon.
    const known = new Map(current.peers.map((peer) => [peer.publicKey, peer.endpoint]));
    const peers = wish.peers.map((it) => ({
      ...it,
      endpoint: it.endpoint ?? known.get(it.publicKey) ?? null,
    }));
    return { ...wish, publicKey: (isKeyless ? current : wish).publicKey, peers };
  },
});
