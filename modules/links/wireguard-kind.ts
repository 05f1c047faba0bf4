// A WireGuard device: the kernel's, or else wireguard-go's behind a TUN device.
import { existsSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { compareText } from "../../apis/fleet.ts";
import { Problem } from "../../apis/problem.ts";
import { pause } from "../../apis/waiting.ts";
import type { Host } from "../../engine/module/index.ts";
import { Receipts } from "../system/receipts.ts";
import { failureOfTool, hasTool, runTool, tryTool } from "../system/tools.ts";
import { deviceKind, type Device, type Reconfiguration } from "./device.ts";
import { inOrder, type Link } from "./ip.ts";
import { ensureKey } from "./wireguard-keys.ts";

const NONE = "(none)";
const EXIT_POLL_MS = 10;
const EXIT_PATIENCE_MS = 3000;
/** So that a command line stays far below the kernel's limit. */
const PEERS_A_COMMAND = 500;

export interface WireguardPeer {
  publicKey: string;
  /** The one that it was given. Where the peer has been heard from since is no part of the state. */
  endpoint: string | null;
  allowed: string[];
  keepaliveSeconds: number;
}

interface Own {
  /** Empty for a key that is yet to be made. */
  publicKey: string;
  port: number;
  peers: WireguardPeer[];
}

export type WireguardState = Own & Device;

export interface WireguardOptions {
  keyFile: string;
}

/** For each device, the endpoints that its peers were given, by their keys. */
const receipts = new Receipts<Record<string, string | null>>("wireguard");

export const WIREGUARD = deviceKind<Own, unknown, WireguardOptions>({
  name: "wireguard",
  listedAs: ["wireguard", "tun"],
  read,
  create,
  configure,
  afterRemoval,
  describe: ({ publicKey, port, peers }) => [
    `public key ${publicKey || "(new)"}`,
    `port ${port}`,
    ...peers.map(
      (peer) =>
        `peer ${peer.publicKey} at ${peer.endpoint ?? "any address"} for ${peer.allowed.join(", ")}` +
        (peer.keepaliveSeconds > 0 ? `, kept alive every ${peer.keepaliveSeconds}s` : ""),
    ),
  ],
});

export function inPeerOrder(peers: readonly WireguardPeer[]): WireguardPeer[] {
  return peers.toSorted((a, b) => compareText(a.publicKey, b.publicKey));
}

async function read({ ifname }: Link, host: Host): Promise<Own> {
  const result = await tryTool(["wg", "show", ifname, "dump"], host);
  // What it prints starts with the private key.
  if (result.rc !== 0) throw new Problem(failureOfTool("wg", { ...result, stdout: "" }));
  const [own = [], ...rows] = result.stdout
    .trimEnd()
    .split("\n")
    .map((line) => line.split("\t"));
  const given = receipts.read(ifname) ?? {};
  const peers = rows.map(([publicKey = "", , heardFrom, allowed = NONE, , , , keepalive]) => ({
    publicKey,
    endpoint: heardFrom === NONE ? null : (given[publicKey] ?? null),
    allowed: allowed === NONE ? [] : inOrder(allowed.split(",")),
    keepaliveSeconds: Number(keepalive) || 0,
  }));
  return { publicKey: own[1] ?? NONE, port: Number(own[2]), peers: inPeerOrder(peers) };
}

async function create(name: string, _: WireguardState, host: Host): Promise<void> {
  const result = await tryTool(["ip", "link", "add", "name", name, "type", "wireguard"], host);
  if (result.rc === 0) return;
  if (!/Unknown device type|not supported/.test(result.stderr)) {
    throw new Problem(failureOfTool("ip", result));
  }
  if (!hasTool("wireguard-go")) {
    throw new Problem({
      code: "NotFound",
      message: 'this kernel has no WireGuard, and there is no program "wireguard-go"',
      remedy: "Install the package wireguard-go.",
    });
  }
  // Given a LOG_LEVEL, it would keep the step's output open for as long as it runs.
  await runTool(["env", "-u", "LOG_LEVEL", "wireguard-go", name], host);
}

/** Peers that stay as they are keep their sessions. */
async function configure(
  { id: name, before, after }: Reconfiguration<WireguardState>,
  host: Host,
  options?: WireguardOptions,
): Promise<void> {
  const set = (words: string[]): Promise<string> => runTool(["wg", "set", name, ...words], host);
  if (options && before?.publicKey !== after.publicKey) {
    ensureKey(options.keyFile);
    await set(["private-key", options.keyFile]);
  }
  if (before?.port !== after.port) await set(["listen-port", `${after.port}`]);

  const old = new Map(before?.peers.map((peer) => [peer.publicKey, peer]));
  const changed = after.peers.filter((peer) => !isDeepStrictEqual(peer, old.get(peer.publicKey)));
  for (const { publicKey } of after.peers) old.delete(publicKey);
  const edits = [...[...old.keys()].map((key) => ["peer", key, "remove"]), ...changed.map(wordsOf)];
  while (edits.length > 0) await set(edits.splice(0, PEERS_A_COMMAND).flat());
  receipts.write(name, Object.fromEntries(after.peers.map((it) => [it.publicKey, it.endpoint])));
}

function wordsOf({ publicKey, endpoint, allowed, keepaliveSeconds }: WireguardPeer): string[] {
  return [
    ...["peer", publicKey],
    ...(endpoint === null ? [] : ["endpoint", endpoint]),
    ...["allowed-ips", allowed.join(",")],
    ...["persistent-keepalive", `${keepaliveSeconds}`],
  ];
}

/** wireguard-go ends by itself when its device goes, and holds the name until it has. */
async function afterRemoval(name: string, host: Host): Promise<void> {
  receipts.remove(name);
  const giveUpAt = performance.now() + EXIT_PATIENCE_MS;
  while (existsSync(`/var/run/wireguard/${name}.sock`) && performance.now() < giveUpAt) {
    await pause(EXIT_POLL_MS, host.signal);
  }
}
