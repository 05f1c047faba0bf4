// The mode, owner and group that a step asks for.
import { matching, type Fields } from "../../apis/schema/fields.ts";
import type { Claim, Facet, Host } from "../../engine/module/index.ts";
import { findId } from "../accounts/lookup.ts";
import { PATH } from "./kind.ts";
import { containerOf, type Place } from "./locate.ts";
import { applyMode, mode, type Mode } from "./mode.ts";
import { wrongType, type Attributes, type PathState, type WriteOptions } from "./state.ts";
import { ownOwners } from "./user-paths.ts";

const SET_GROUP_ID = 0o2000;
const account = matching(/^[^\0\n:]+$/, "a name or an id", "Write it like www-data or 33.");

export const ATTRIBUTE_PARAMETERS = {
  mode: mode().optional().describe("Its permissions, such as `0644` or `u=rw,go=r`."),
  owner: account.optional().describe("A user's name or id."),
  group: account.optional().describe("A group's name or id."),
};

export interface AttributeWish {
  mode?: Mode;
  uid?: number;
  gid?: number;
  /** What it starts from if it has to be made. */
  initial: Attributes;
}

export async function wishForAttributes(
  { mode, owner, group }: Fields<typeof ATTRIBUTE_PARAMETERS>,
  initial: Attributes,
  host: Host,
): Promise<AttributeWish> {
  const uid = owner === undefined ? undefined : await findId("passwd", owner, host);
  const gid = group === undefined ? undefined : await findId("group", group, host);
  return { mode, uid, gid, initial };
}

/**
 * A directory with the set-group-id bit hands down its group, and to directories that bit. What
 * exists starts from what it has, so that a repair makes a private file private again.
 */
export function initialAttributes(place: Place, type: "file" | "directory"): Attributes {
  const { state } = place.nearest;
  if (place.exists && state.type === type)
    return { mode: state.mode, uid: state.uid, gid: state.gid };
  const container = place.exists ? undefined : containerOf(place);
  const inherited = (container?.mode ?? 0) & SET_GROUP_ID;
  const { uid, gid } = place.maker ?? ownOwners();
  return {
    mode: type === "file" ? 0o644 : 0o755 | inherited,
    uid,
    gid: container && inherited ? container.gid : gid,
  };
}

/** As `initialAttributes`, but a new file is private if a secret is in what is written to it. */
export function initialOfFile(place: Place, written: string, host: Host): Attributes {
  const initial = initialAttributes(place, "file");
  const isNew = !place.exists || place.nearest.state.type !== "file";
  return isNew && host.holdsSecret(written) ? { ...initial, mode: 0o600 } : initial;
}

/** Sets the attributes of a directory that may exist already. */
export function wantDirectory(
  wish: AttributeWish,
  current: PathState | null,
  id: string,
): PathState {
  if (current && current.type !== "directory") throw wrongType(id, current, "directory");
  return { type: "directory", ...wantAttributes(wish, current, "directory") };
}

/** The claims that make the parents of a place, if it lacks any. */
export function claimParents(
  place: Place,
  asked: Omit<AttributeWish, "initial"> = {},
): Claim<AttributeWish, never>[] {
  const initial = initialAttributes(place, "directory");
  const wish = { initial: wantAttributes({ ...asked, initial }, null, "directory") };
  return place.missing.map((id) => ({ id, part: "existence", wish, isImplied: true }));
}

export const DIRECTORY: Facet<PathState, AttributeWish, WriteOptions> = {
  kind: PATH,
  want: wantDirectory,
};

/**
 * The claims that make the directory which a module fills, for its facet `directory`. One that
 * exists is left as it is.
 */
export function claimDirectory(place: Place, wish: AttributeWish): (Claim & { facet: string })[] {
  const { id, exists, nearest } = place;
  if (exists && nearest.state.type !== "directory") throw wrongType(id, nearest.state, "directory");
  const initial = wantAttributes(wish, null, "directory");
  const own = { id, part: "existence", wish: { initial } };
  return [...claimParents(place), own].map((claim) => ({ ...claim, facet: "directory" }));
}

export function wantAttributes(
  wish: AttributeWish,
  current: Attributes | null,
  type: "file" | "directory",
): Attributes {
  const base = current ?? wish.initial;
  return {
    mode: applyMode(wish.mode ?? base.mode, base.mode, type === "directory"),
    uid: wish.uid ?? base.uid,
    gid: wish.gid ?? base.gid,
  };
}
