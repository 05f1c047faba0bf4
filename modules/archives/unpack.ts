// Makes a directory hold an archive's members, writing only those that differ.
import { dirname, join } from "node:path";
import type { Host } from "../../engine/module/index.ts";
import { lookPlanned } from "../paths/kind.ts";
import { isAmong } from "../paths/members.ts";
import { applyFileMode, applyMode, type Mode } from "../paths/mode.ts";
import { readPath, wrongType, type Attributes, type PathState } from "../paths/state.ts";
import { changeAttributes, changing, writePath } from "../paths/write.ts";
import { pacing } from "../queries/pace.ts";
import type { Listed, Listing, Selection } from "./listing.ts";
import { hasAttributes, holdsSame, stampOf } from "./receipt.ts";
import type { Member, Receipts } from "./receipt.ts";
import { removeIfEmpty } from "./remove.ts";
import { Staging, type Placement } from "./staging.ts";

export interface Unpacking extends Selection {
  keep: string[];
  asked: { mode?: Mode; fileMode?: Mode; uid?: number; gid?: number };
}

/** One member, and what is in its place now. */
export interface Spot {
  name: string;
  path: string;
  listed: Listed;
  member: Member;
  found: PathState | null;
  isThere: boolean;
}

const SET_GROUP_ID = 0o2000;

/** Changes nothing. It throws if something is in a member's way, such as a link for a directory. */
export async function survey(
  { root, listing, receipts }: { root: string; listing: Listing; receipts: Receipts },
  unpacking: Unpacking,
  host: Host,
): Promise<Spot[]> {
  const breathe = pacing("the unpacking", host);
  const spots: Spot[] = [];
  for (const [name, listed] of listing) {
    const path = join(root, name);
    const found = lookPlanned(path, host);
    const isKept = listed.type !== "directory" && isAmong(name, unpacking.keep);
    const isInTheWay = found?.type === "directory" || found?.type === "special file";
    if (found && found.type !== listed.type && (listed.type === "directory" || isInTheWay)) {
      throw wrongType(path, found, listed.type, `Move it away, or list ${name} under "exclude".`);
    }

    const holds = "digest" in listed ? listed.digest : "target" in listed ? listed.target : "";
    const wanted = { type: listed.type, holds, isKept, attributes: askedOf(listed, unpacking) };
    const isThere = isKept ? found !== null : await holdsSame(path, found, wanted, host);
    const history = historyOf(name, unpacking.source.name, receipts, { found, isThere });
    spots.push({ name, path, listed, member: { ...wanted, ...history }, found, isThere });
    await breathe();
  }
  return spots;
}

function askedOf(listed: Listed, { asked }: Unpacking): Partial<Attributes> {
  const { mode, fileMode, uid, gid } = asked;
  if (listed.type === "link") return { uid };
  if (listed.type === "file") {
    return {
      uid,
      gid,
      mode: fileMode === undefined ? undefined : applyFileMode(fileMode, listed.mode),
    };
  }
  return { uid, gid, mode: mode === undefined ? undefined : applyMode(mode, listed.mode, true) };
}

function historyOf(
  name: string,
  archive: string,
  receipts: Receipts,
  { found, isThere }: Pick<Spot, "found" | "isThere">,
): Pick<Member, "origin" | "displaced"> {
  if (!found) return { origin: "new" };
  const holder = [archive, ...receipts.keys()].find((it) => receipts.get(it)?.members.has(name));
  const earlier = holder === undefined ? undefined : receipts.get(holder)?.members.get(name);
  if (!earlier) return { origin: isThere ? "found" : "replaced" };
  if (isThere) return { origin: earlier.origin, displaced: earlier.displaced };
  const origin = earlier.origin === "new" ? "new" : "replaced";
  return { origin, displaced: holder === archive ? earlier.displaced : holder };
}

/** Until all files are ready nothing is replaced, and a failure removes what was made for them. */
export async function unpack(spots: Spot[], unpacking: Unpacking, host: Host): Promise<void> {
  const staging = new Staging(host);
  const breathe = pacing("the unpacking", host);
  const missing = spots.filter(({ isThere }) => !isThere);
  const made: string[] = [];
  try {
    for (const spot of missing.filter(({ listed }) => listed.type === "directory")) {
      const after = { type: "directory", ...attributesOf(spot) } as const;
      await writePath({ id: spot.path, before: null, after }, host, {});
      made.push(spot.path);
      await breathe();
    }
    await staging.prepare(missing.flatMap(placementOf), unpacking);
    await staging.commit();
  } catch (error) {
    staging.discard();
    for (const path of made.reverse()) await removeIfEmpty(path);
    throw error;
  }

  for (const spot of spots) {
    await settle(spot, host);
    if (spot.member.type === "file" && !spot.member.isKept) spot.member.stamp = stampOf(spot.path);
  }
}

function placementOf(spot: Spot): Placement[] {
  const { path, listed, found } = spot;
  const old = found?.type === "file" ? found : null;
  return listed.type === "file" ? [{ path, listed, old, attributes: attributesOf(spot) }] : [];
}

/** Makes a link, or sets the attributes of what was there already. */
async function settle(spot: Spot, host: Host): Promise<void> {
  const { path, listed, member, found, isThere } = spot;
  if (isThere && (member.isKept || hasAttributes(found, member))) return;
  if (listed.type === "link") {
    const after = { ...listed, uid: attributesOf(spot).uid };
    await writePath({ id: path, before: found, after }, host, { keepsLinkOwner: true });
  } else if (isThere) await changing(path, () => changeAttributes(path, attributesOf(spot)));
}

/** What was there keeps its owner and mode, unless the step says otherwise. A program is one still. */
function attributesOf({ path, listed, member, found }: Spot): Attributes {
  const own = "mode" in listed ? listed.mode : 0;
  const base = found && "mode" in found ? found : newIn(dirname(path), listed.type, own);
  const isNewProgram = listed.type === "file" && own & 0o100 && !(base.mode & 0o100);
  const usual = isNewProgram ? applyFileMode(base.mode, own) : base.mode;
  const { mode = usual, uid = base.uid, gid = base.gid } = member.attributes;
  return { mode, uid, gid };
}

function newIn(directory: string, type: Listed["type"], mode: number): Attributes {
  const container = readPath(directory, { withContent: false });
  const uid = process.geteuid?.() ?? 0;
  if (container?.type !== "directory" || !(container.mode & SET_GROUP_ID)) {
    return { mode, uid, gid: process.getegid?.() ?? 0 };
  }
  return { mode: type === "directory" ? mode | SET_GROUP_ID : mode, uid, gid: container.gid };
}
