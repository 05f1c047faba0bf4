// Makes a directory hold an archive's members, writing only those that differ.
import { dirname } from "node:path";
import type { Host } from "../../engine/module/index.ts";
import { applyFileMode } from "../paths/mode.ts";
import { readPath, type Attributes } from "../paths/state.ts";
import { changeAttributes, changing, writePath } from "../paths/write.ts";
import { pacing } from "../queries/pace.ts";
import type { Listed } from "./listing.ts";
import { hasAttributes, stampOf } from "./receipt.ts";
import { removeIfEmpty } from "./remove.ts";
import { Staging, type Placement } from "./staging.ts";
import type { Spot, Unpacking } from "./survey.ts";

const SET_GROUP_ID = 0o2000;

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
