// A live mount. Its id is its mount point.
import { existsSync, mkdirSync, rmdirSync } from "node:fs";
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { Unknowable } from "../../engine/module/index.ts";
import type { Change, ChangeView, Host, ResourceKind } from "../../engine/module/index.ts";
import { namesOnHost, PATH } from "../paths/kind.ts";
import { Receipts } from "../system/receipts.ts";
import { runTool } from "../system/tools.ts";
import { covers, isBind, remountOptions } from "./options.ts";
import { mountedAt, type Mounted } from "./table.ts";

/** As it was asked for, if the mount is as tend made it. Otherwise as the kernel lists it. */
export interface MountState extends Mounted {
  /** Only in the kernel's spelling: the other names of its source. */
  aliases?: string[];
}

interface Receipt {
  asked: MountState;
  listed: Mounted;
  /** The outermost folder that was made to mount on. */
  made: string | undefined;
}

const IN_MEMORY = ["tmpfs", "ramfs"];
const receipts = new Receipts<Receipt>("mount");

export const MOUNT: ResourceKind<MountState> = {
  name: "mount",
  read,
  write,
  view,
  foresee(change, _, host) {
    if (isRemount(change)) return;
    const doubt = new Unknowable(`depends on what is mounted at ${change.id}`);
    host.overlay(PATH).set(change.id, doubt);
  },
  undo: {
    obstacle: (change) => (losesFiles(change) ? "its files are only in memory" : undefined),
    objection: (way) => (losesFiles(way) ? "it holds files that are only in memory" : undefined),
  },
};

export function wantMount(wish: Mounted | null, current: MountState | null): MountState | null {
  if (!wish || !current?.aliases || !isSameSource(current, wish)) return wish;
  return covers(current.options, wish.options) ? current : wish;
}

function isSameSource(one: MountState, other: MountState): boolean {
  const namesOf = ({ source, aliases = [] }: MountState): string[] =>
    [source, ...aliases].map((name) => name.replace(/(?<=[^:])\/+$|"/g, ""));
  // A file system without a device takes any word as its source.
  const isWord = ({ source }: MountState): boolean => !/[/=:]/.test(source);
  if (isWord(one) && isWord(other)) return one.type === other.type;
  return namesOf(one).some((name) => namesOf(other).includes(name));
}

function isRemount({ before, after }: Change<MountState>): boolean {
  return before !== null && after !== null && isSameSource(before, after);
}

function losesFiles(change: Change<MountState>): boolean {
  const isInMemory = IN_MEMORY.includes(change.before?.type ?? "");
  return isInMemory && !isRemount(change) && namesOnHost(change.id).length > 0;
}

function read(id: string): MountState | null {
  const found = mountedAt(id);
  if (!found) return null;
  const { mounted, aliases } = found;
  const receipt = receipts.read(id);
  if (receipt && isDeepStrictEqual(receipt.listed, mounted)) return receipt.asked;
  const isOurs = receipt?.listed.source === mounted.source;
  return { ...mounted, aliases: isOurs ? [...aliases, receipt.asked.source] : aliases };
}

async function write(change: Change<MountState>, host: Host): Promise<void> {
  const { id, before, after } = change;
  let made = receipts.read(id)?.made;
  if (before && after && isRemount(change)) {
    const options = remountOptions(before.options, after.options);
    await mount(id, { ...after, options }, host);
  } else {
    if (before) await runTool(["umount", "--", id], host);
    if (after && !existsSync(id)) made = mkdirSync(id, { recursive: true, mode: 0o755 });
    try {
      if (after) await mount(id, after, host);
    } catch (error) {
      if (before) await mount(id, before, host);
      else removeFolders(id, made);
      throw error;
    }
  }
  const listed = mountedAt(id)?.mounted;
  const readsAsItIs = after?.aliases !== undefined && made === undefined;
  if (after && listed && !readsAsItIs) {
    receipts.write(id, { asked: after, listed, made });
    return;
  }
  if (!listed) removeFolders(id, made);
  receipts.remove(id);
}

/** Given both source and target, mount does not consult fstab. */
async function mount(path: string, { source, type, options }: Mounted, host: Host): Promise<void> {
  const how = ["--types", isBind(options) ? "none" : type];
  if (options.length > 0) how.push("--options", options.join(","));
  await runTool(["mount", ...how, "--source", source, "--target", path], host);
}

function removeFolders(path: string, outermost: string | undefined): void {
  if (outermost === undefined || path.length < outermost.length) return;
  if (!existsSync(path) || namesOnHost(path).length > 0) return;
  rmdirSync(path);
  removeFolders(dirname(path), outermost);
}

function view(change: Change<MountState>): ChangeView {
  const { id, before, after } = change;
  const optionsOf = ({ options }: Mounted): string => options.join(",") || "defaults";
  if (before && after && isRemount(change)) {
    return { lines: [`remount ${id}: ${optionsOf(before)} -> ${optionsOf(after)}`] };
  }
  const lines = before ? [`unmount ${before.source} from ${id}`] : [];
  if (after) lines.push(`mount ${after.source} at ${id} (${after.type}, ${optionsOf(after)})`);
  return { lines };
}
