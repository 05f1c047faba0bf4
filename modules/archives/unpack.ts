// Makes a directory hold an archive's members, writing only those that differ.
import { dirname } from "node:path";
import type { Host } from "../../engine/module/index.ts";
import { requireEntitled } from "../paths/entitlement.ts";
import { applyFileMode } from "../paths/mode.ts";
import { readPath, type Attributes } from "../paths/state.ts";
import { ownOwners } from "../paths/user-paths.ts";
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
  await requireAllEntitled(missing, host);
  try {
    for (const spot of missing.filter(({ listed }) => listed.type === "directory")) {
      const after = { type: "directory", ...attributesOf(spot, unpacking) } as const;
      await writePath({ id: spot.path, before: null, after }, host, {});
      made.push(spot.path);
      await breathe();
    }
    await staging.prepare(
      missing.flatMap((it) => placementOf(it, unpacking)),
      unpacking,
    );
    await staging.commit();
  } catch (error) {
    staging.discard();
    for (const path of made.reverse()) await removeIfEmpty(path);
    throw error;
  }

  for (const spot of spots) {
    await settle(spot, unpacking, host);
    if (spot.member.type === "file" && !spot.member.isKept) spot.member.stamp = stampOf(spot.path);
  }
}

/** One new file stands for all in its directory, and a directory that is new is the user's own. */
async function requireAllEntitled(missing: Spot[], host: Host): Promise<void> {
  if (host.surroundings?.runAs === undefined) return;
  const cleared = new Set(missing.filter(({ found }) => !found).map(({ path }) => path));
  for (const { path, found } of missing) {
    if (!cleared.has(dirname(path)) || found) await requireEntitled(path, "entry", host);
    if (!found) cleared.add(dirname(path));
  }
}

function placementOf(spot: Spot, unpacking: Unpacking): Placement[] {
  const { path, listed, found } = spot;
  const old = found?.type === "file" ? found : null;
  return listed.type === "file"
    ? [{ path, listed, old, attributes: attributesOf(spot, unpacking) }]
    : [];
}

/** Makes a link, or sets the attributes of what was there already. */
async function settle(spot: Spot, unpacking: Unpacking, host: Host): Promise<void> {
  const { path, listed, member, found, isThere } = spot;
  if (isThere && (member.isKept || hasAttributes(found, member))) return;
  const attributes = attributesOf(spot, unpacking);
  if (listed.type === "link") {
    const after = { type: listed.type, target: listed.target, uid: attributes.uid };
    const options = { keepsLinkOwner: true, linkGroup: unpacking.asked.gid ?? attributes.gid };
    await writePath({ id: path, before: found, after }, host, options);
  } else if (isThere) {
    await requireEntitled(path, "attributes", host);
    await changing(path, () => changeAttributes(path, attributes));
  }
}

/** What was there keeps its owner and mode, unless the step says otherwise. A program is one still. */
function attributesOf(
  { path, listed, member, owners, found }: Spot,
  unpacking: Unpacking,
): Attributes {
  const own = "mode" in listed ? listed.mode : 0;
  const isAsStored = unpacking.isTrusted && listed.type === "file";
  const fresh = newIn(dirname(path), listed.type, own, unpacking);
  const stored = { ...fresh, uid: owners.uid ?? fresh.uid, gid: owners.gid ?? fresh.gid };
  const base = found && "mode" in found && !isAsStored ? found : stored;
  const isNewProgram = listed.type === "file" && own & 0o100 && !(base.mode & 0o100);
  const usual = isNewProgram ? applyFileMode(base.mode, own) : base.mode;
  const { mode = usual, uid = base.uid, gid = base.gid } = member.attributes;
  return { mode, uid, gid };
}

function newIn(
  directory: string,
  type: Listed["type"],
  mode: number,
  { maker }: Unpacking,
): Attributes {
  const container = readPath(directory, { withContent: false });
  const { uid, gid } = maker ?? ownOwners();
  if (container?.type !== "directory" || !(container.mode & SET_GROUP_ID)) {
    return { mode, uid, gid };
  }
  return { mode: type === "directory" ? mode | SET_GROUP_ID : mode, uid, gid: container.gid };
}
