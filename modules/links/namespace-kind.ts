// A named network namespace. Its id is its name.
import { existsSync, statfsSync, statSync } from "node:fs";
import { Problem } from "../../apis/problem.ts";
import type { Change, Host, ResourceKind } from "../../engine/module/index.ts";
import { runBatch } from "./ip.ts";
import { removingWhatWasMade, viewAsLines } from "./device.ts";
import { pathOf, plugIn, readPlug, unplug, type Plug } from "./plug.ts";

const NSFS_MAGIC = 0x6e736673;

export interface NamespaceState {
  /** Tells it from every other that exists. Null for one that is yet to be made. */
  inode: number | null;
  plug: Plug | null;
}

export interface NamespaceOptions {
  pid?: number;
}

export const NAMESPACE: ResourceKind<NamespaceState, NamespaceOptions> = {
  name: "netns",
  read,
  write,
  view: (change) => viewAsLines("network namespace", change, describe),
  undo: { merge: removingWhatWasMade },
};

/** A bare file is what an interrupted `ip netns add` leaves. */
export function isNamespace(path: string): boolean {
  return existsSync(path) && statfsSync(path).type === NSFS_MAGIC;
}

async function read(name: string, host: Host): Promise<NamespaceState | null> {
  const path = pathOf(name);
  if (!isNamespace(path)) return null;
  return { inode: statSync(path).ino, plug: await readPlug(name, host) };
}

async function write(
  { id: name, before, after }: Change<NamespaceState>,
  host: Host,
  options?: NamespaceOptions,
): Promise<void> {
  const isKept = before !== null && before.inode === after?.inode;
  if (!isKept) await remove(name, host);
  if (!after) return;
  try {
    if (!isKept) await create(name, after, host, options);
    if (!after.plug) await unplug(name, host);
    else await plugIn(name, { before: isKept ? before.plug : null, after: after.plug }, host);
  } catch (error) {
    if (!isKept) await remove(name, host);
    throw error;
  }
}

async function create(
  name: string,
  { inode }: NamespaceState,
  host: Host,
  { pid }: NamespaceOptions = {},
): Promise<void> {
  if (pid === undefined) return runBatch(["ip"], [`netns add ${name}`], host);
  await runBatch(["ip"], [`netns attach ${name} ${pid}`], host);
  // A repair may come long after the process has ended, and another has taken its id.
  if (statSync(pathOf(name)).ino === inode) return;
  throw new Problem({
    code: "NotFound",
    message: `process ${pid} is no longer in the namespace that it was in`,
    remedy: "Run the TaskBook again.",
  });
}

async function remove(name: string, host: Host): Promise<void> {
  await unplug(name, host);
  if (existsSync(pathOf(name))) await runBatch(["ip"], [`netns delete ${name}`], host);
}

function describe({ plug }: NamespaceState): string[] {
  if (!plug) return ["not plugged in"];
  const { device, bridge, addresses, mtu, routes, gateway } = plug;
  return [
    `${device} on ${bridge || "no bridge"}${plug.isSound ? "" : ", out of order"}`,
    ...addresses.map((address) => `address ${address}${plug.isRouted ? ", routed" : ""}`),
    `mtu ${mtu}`,
    ...routes.map((to) => `route ${to} via ${gateway}`),
  ];
}
