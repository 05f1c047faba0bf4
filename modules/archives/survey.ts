// Compares an archive's members with what is in their places.
import { join } from "node:path";
import type { Host } from "../../engine/module/index.ts";
import { localAccount } from "../accounts/lookup.ts";
import { lookPlanned } from "../paths/kind.ts";
import { isAmong } from "../paths/members.ts";
import { applyFileMode, applyMode, type Mode } from "../paths/mode.ts";
import { wrongType, type Attributes, type PathState } from "../paths/state.ts";
import { ownOwners, type Owners } from "../paths/user-paths.ts";
import { pacing } from "../queries/pace.ts";
import type { Listed, Listing, Selection } from "./listing.ts";
import { holdsSame, type Member, type Receipts } from "./receipt.ts";

export interface Unpacking extends Selection {
  keep: string[];
  asked: { mode?: Mode; fileMode?: Mode; uid?: number; gid?: number };
  /** Whether `fileMode` is all that counts, also for a program. */
  ignoresPrograms?: boolean;
  maker?: Owners;
}

/** One member, and what is in its place now. */
export interface Spot {
  name: string;
  path: string;
  listed: Listed;
  member: Member;
  /** Whose it is when it is written, where the step does not say. */
  owners: Partial<Owners>;
  found: PathState | null;
  isThere: boolean;
}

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
    const noted = receipts.get(unpacking.source.name)?.members.get(name);
    const known = noted?.type === listed.type && noted.holds === holds ? noted : wanted;
    const isThere = isKept ? found !== null : await holdsSame(path, found, known, host);
    const history = historyOf(name, unpacking.source.name, receipts, { found, isThere });
    const owners = ownersOf(listed, unpacking, host);
    spots.push({ name, path, listed, member: { ...wanted, ...history }, owners, found, isThere });
    await breathe();
  }
  return spots;
}

/** As with tar, a name that the host knows beats the number, and only root gives files away. */
function ownersOf({ owners = {} }: Listed, { maker }: Unpacking, host: Host): Partial<Owners> {
  if (maker ?? ownOwners().uid !== 0) return {};
  const { uname, gname } = owners;
  return {
    uid: (uname ? localAccount("passwd", uname, host)?.id : undefined) ?? owners.uid,
    gid: (gname ? localAccount("group", gname, host)?.id : undefined) ?? owners.gid,
  };
}

function askedOf(listed: Listed, { asked, ignoresPrograms }: Unpacking): Partial<Attributes> {
  const { mode, fileMode, uid, gid } = asked;
  if (listed.type === "link") return { uid };
  if (listed.type === "file") {
    if (ignoresPrograms && fileMode !== undefined) {
      return { uid, gid, mode: applyMode(fileMode, listed.mode, false) };
    }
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
): Pick<Member, "origin" | "displaces"> {
  if (!found) return { origin: "new" };
  const holder = [archive, ...receipts.keys()].find((it) => receipts.get(it)?.members.has(name));
  const earlier = holder === undefined ? undefined : receipts.get(holder)?.members.get(name);
  if (!earlier) return { origin: isThere ? "found" : "replaced" };
  if (isThere) return { origin: earlier.origin, displaces: earlier.displaces };
  const origin = earlier.origin === "new" ? "new" : "replaced";
  return { origin, displaces: holder !== archive || earlier.displaces };
}
