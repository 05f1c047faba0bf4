// What a node finds when it looks itself over. It only measures; `findings.ts` judges.
import { once } from "node:events";
import { statfs } from "node:fs/promises";
import { connect, createServer } from "node:net";
import { PORT_OFFSETS } from "../../apis/kinds/node.ts";
import { splitHostPort } from "../../apis/address.ts";
import type { Home } from "../home/home.ts";
import { requireEtcd } from "../home/store.ts";
import { holderOf } from "../identity/holder.ts";
import { findOnPath } from "../store/etcd/binary-sources.ts";

const CONNECT_TIMEOUT_MS = 2000;
const PROGRAMS = ["systemctl", "apt-get", "dnf", "pkcon", "git", "ssh"];

export interface Checkup {
  /** Its clock, when it had finished. */
  now: number;
  isControl: boolean;
  /** When it began, so that ports which its own control peer still held can be told from others. */
  hadControlKeys: boolean;
  certificateExpiresAt: number;
  disk: { folder: string; freeBytes: number; totalBytes: number };
  missingPrograms: string[];
  /** Of the endpoints that it was asked to try. */
  unreachable: string[];
  /** Of the TCP ports that a control peer needs, if it runs none. */
  takenPorts: number[];
}

export async function checkUp(
  home: Home,
  endpoints: string[],
  isServing = home.isControl,
): Promise<Checkup> {
  const hadControlKeys = home.hasControlKeys;
  const { bavail, blocks, bsize } = await statfs(home.folder);
  const hasEtcd = await requireEtcd(home.path("bin")).then(Boolean, () => false);
  const ports = Array.from({ length: PORT_OFFSETS.http + 1 }, (_, it) => home.settings.port + it);
  const [unreachable, takenPorts] = await Promise.all([
    failing(endpoints, isListening),
    isServing ? [] : failing(ports, (port) => isFree(home.listenHost, port)),
  ]);
  return {
    isControl: home.isControl,
    hadControlKeys,
    certificateExpiresAt: holderOf(home.credentials.cert).expiresAt,
    disk: { folder: home.folder, freeBytes: bavail * bsize, totalBytes: blocks * bsize },
    missingPrograms: [...PROGRAMS.filter((it) => !findOnPath(it)), ...(hasEtcd ? [] : ["etcd"])],
    unreachable,
    takenPorts,
    now: Date.now(),
  };
}

async function failing<Item>(
  items: Item[],
  test: (item: Item) => Promise<boolean>,
): Promise<Item[]> {
  const passed = await Promise.all(items.map(test));
  return items.filter((_, index) => !passed[index]);
}

async function isListening(endpoint: string): Promise<boolean> {
  const address = splitHostPort(endpoint);
  if (!address) return false;
  const socket = connect(address).on("error", () => undefined);
  const signal = AbortSignal.timeout(CONNECT_TIMEOUT_MS);
  const isConnected = await once(socket, "connect", { signal }).then(Boolean, () => false);
  socket.destroy();
  return isConnected;
}

async function isFree(host: string, port: number): Promise<boolean> {
  const server = createServer((socket) => socket.destroy());
  const isBound = await once(server.listen(port, host), "listening").then(Boolean, () => false);
  if (isBound) await once(server.close(), "close");
  return isBound;
}
