// A VXLAN device whose peers are fixed entries in its neighbour and forwarding tables.
import { isDeepStrictEqual } from "node:util";
import { byAddress } from "../../apis/ipv4.ts";
import type { Host } from "../../engine/module/index.ts";
import { deviceKind, type Device, type Reconfiguration } from "./device.ts";
import { listed, macFor, runBatch, type Link } from "./ip.ts";

export interface VxlanPeer {
  address: string;
  /** Empty if only half of it is there. */
  host: string;
  port: number;
}

interface Own {
  id: number;
  port: number;
  peers: VxlanPeer[];
}

type Details = Pick<Own, "id" | "port">;
export type VxlanState = Own & Device;

export const VXLAN = deviceKind<Own, Details, unknown>({
  name: "vxlan",
  listedAs: ["vxlan"],
  read,
  create(name, { id, port, addresses: [first] }, host) {
    const mac = first === undefined ? "" : ` address ${macFor(first)}`;
    const line = `link add name ${name}${mac} type vxlan id ${id} dstport ${port} nolearning`;
    return runBatch(["ip"], [line], host);
  },
  configure,
  needsReplacing: (before, after) =>
    before.id !== after.id ||
    before.port !== after.port ||
    before.addresses[0] !== after.addresses[0],
  describe: ({ id, port, peers }) => [
    `id ${id}`,
    `port ${port}`,
    ...peers.map((peer) => `peer ${peer.address} at ${peer.host}:${peer.port}`),
  ],
});

export function inPeerOrder(peers: readonly VxlanPeer[]): VxlanPeer[] {
  const distinct = new Map(peers.map((peer) => [peer.address, peer]));
  return [...distinct.values()].sort((a, b) => byAddress(a.address, b.address));
}

async function read({ ifname, linkinfo }: Link<Details>, host: Host): Promise<Own> {
  const { id = 0, port = 0 } = linkinfo?.info_data ?? {};
  const neighbours = await listed<{ dst: string; lladdr?: string }>(
    ["ip", "-json", "-4", "neighbour", "show", "dev", ifname, "nud", "permanent"],
    host,
  );
  const entries = await listed<{ mac: string; dst?: string; port?: number }>(
    ["bridge", "-json", "fdb", "show", "dev", ifname],
    host,
  );
  const byMac = new Map(entries.map((entry) => [entry.mac, entry]));
  const peers = neighbours.map(({ dst: address, lladdr }) => {
    const entry = lladdr === macFor(address) ? byMac.get(lladdr) : undefined;
    return { address, host: entry?.dst ?? "", port: entry?.port ?? port };
  });
  return { id, port, peers: inPeerOrder(peers) };
}

async function configure(
  { id: name, before, after }: Reconfiguration<VxlanState>,
  host: Host,
): Promise<void> {
  const old = new Map(before?.peers.map((peer) => [peer.address, peer]));
  const changed = after.peers.filter((peer) => !isDeepStrictEqual(peer, old.get(peer.address)));
  for (const { address } of after.peers) old.delete(address);
  const dropped = [...old.values()];

  const entries = [
    ...dropped
      .filter((peer) => peer.host !== "")
      .map(({ address }) => `fdb delete ${macFor(address)} dev ${name}`),
    ...changed.map(
      (peer) =>
        `fdb replace ${macFor(peer.address)} dev ${name} dst ${peer.host} port ${peer.port}`,
    ),
  ];
  const neighbours = [
    ...dropped.map(({ address }) => `neighbour flush to ${address} dev ${name} nud permanent`),
    ...after.peers.map(
      ({ address }) => `neighbour replace ${address} lladdr ${macFor(address)} dev ${name}`,
    ),
  ];
  await runBatch(["bridge"], entries, host);
  await runBatch(["ip"], neighbours, host);
}
