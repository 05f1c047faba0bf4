// What a `user` step asks of the user, of its own group and of its home.
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Claim, Claims, Host } from "../../engine/module/index.ts";
import { locate, locateToChange } from "../paths/locate.ts";
import { claimFolders, type FacetClaim } from "../system/files.ts";
import { NO_HOME, type UserState } from "./database.ts";
import { claimKeyPair } from "./key-pair.ts";
import { findId, localAccount, notLocal, outsideEntry, requireOutside, userOf } from "./lookup.ts";
import { freeId, isSystemUid, readPolicy, refuseTakenId } from "./policy.ts";
import type { UserWish } from "./user-kind.ts";
import type { UserSpec } from "./user-parameters.ts";

const NO_AGEING = {
  expires: null,
  passwordMinDays: null,
  passwordMaxDays: null,
  passwordWarnDays: null,
};

export async function claimUser(spec: UserSpec, host: Host): Promise<Claims<UserWish>> {
  const { name } = spec;
  const current = userOf(name, host);
  const given = await givenFields(spec, host);
  const settings = await claimSettings(spec, given, host);
  if (!current && (await outsideEntry("passwd", name, host))) {
    if (settings.length > 0) throw notLocal("passwd", name);
    return [];
  }
  if (spec.uid !== undefined) refuseTakenId("passwd", name, spec.uid, host);
  if (spec.shell !== undefined && spec.shell !== current?.shell) noteMissingShell(spec.shell, host);

  const initial = await initialState(spec, { ...current, ...given }, host);
  const group = await claimOwnGroup(spec, initial, host);
  const claims: Claims<UserWish> = group ? [group] : [];
  const options = spec.moveHome ? { movesHome: true } : undefined;
  claims.push({ id: name, part: "existence", wish: { type: "existence", initial }, options });
  const findGid = async (): Promise<number> =>
    group?.wish.initial.gid ?? findId("group", initial.group, host);

  const isHomeAsked = spec.createHome ?? spec.home !== undefined;
  const isHomeMade = isHomeAsked || (spec.createHome === undefined && !current);
  const isHomeMoved =
    spec.moveHome && current && current.home !== initial.home && existsSync(current.home);
  if (isHomeMade && !isHomeMoved && initial.home !== NO_HOME) {
    const place = locateToChange(initial.home, host, { follow: true });
    const wish = { mode: readPolicy().homeMode, uid: initial.uid, gid: await findGid() };
    const home = { facet: "home", id: place.id, part: "existence", wish, isImplied: !isHomeAsked };
    claims.push(...claimFolders(place), home);
  }
  const key = spec.generateKey ? claimKey(spec, initial, await findGid(), host) : [];
  return [...claims, ...settings, ...key];
}

export function keyPathOf({ keyPath, keyType }: UserSpec, home: string): string {
  return resolve(home, keyPath ?? `.ssh/id_${keyType}`);
}

function claimKey(spec: UserSpec, { uid, home }: UserState, gid: number, host: Host): FacetClaim[] {
  const path = keyPathOf(spec, home);
  const { id } = locateToChange(dirname(path), host, { follow: true });
  const wish = { type: spec.keyType, bits: spec.keyBits ?? null, replaces: false };
  const making = { comment: spec.keyComment, attributes: { mode: 0o600, uid, gid } };
  return [
    { facet: "folder", id, part: "existence", wish: { initial: { mode: 0o700, uid, gid } } },
    claimKeyPair(path, wish, making, host),
  ];
}

/** It is no error, as a later step may install it. */
function noteMissingShell(shell: string, host: Host): void {
  if (host.forecast.doubt !== undefined || locate(shell, host, { follow: true }).exists) return;
  host.note(`there is no ${shell}, so this user cannot log in`);
}

async function givenFields(spec: UserSpec, host: Host): Promise<Partial<UserState>> {
  const { uid, comment, shell, home, expires } = spec;
  const { passwordMinDays, passwordMaxDays, passwordWarnDays } = spec;
  const group = spec.group === undefined ? undefined : await primaryGroup(spec.group, host);
  const ageing = { expires, passwordMinDays, passwordMaxDays, passwordWarnDays };
  const fields = Object.entries({ uid, group, comment, shell, home, ...ageing });
  return Object.fromEntries(fields.filter(([, value]) => value !== undefined));
}

/** Spelled as a user's state spells it: by the first name that its id has here. */
async function primaryGroup(key: string, host: Host): Promise<string> {
  const local = localAccount("group", key, host);
  const gid = String(local?.id ?? (await requireOutside("group", key, host))[2]);
  return localAccount("group", gid, host)?.name ?? gid;
}

async function claimSettings(
  spec: UserSpec,
  given: Partial<UserState>,
  host: Host,
): Promise<Claim<UserWish>[]> {
  const wishes = new Map<string, UserWish>();
  for (const [field, value] of Object.entries(given)) {
    wishes.set(field, { type: "fields", fields: { [field]: value } });
  }
  const groups: string[] = [];
  for (const key of spec.groups ?? []) {
    const group = localAccount("group", key, host)?.name;
    if (group === undefined) {
      await requireOutside("group", key, host);
      throw notLocal("group", key);
    }
    groups.push(group);
    wishes.set(`member of ${group}`, { type: "membership", group });
  }
  if (spec.exactGroups) wishes.set("other groups", { type: "no other groups", groups });
  if (spec.password !== undefined && spec.updatePassword === "always") {
    wishes.set("password", { type: "password", hash: spec.password });
  }
  if (spec.passwordLocked !== undefined) {
    wishes.set("passwordLocked", { type: "lock", isLocked: spec.passwordLocked });
  }
  return Array.from(wishes, ([part, wish]) => ({ id: spec.name, part, wish }));
}

/** It holds the identity that the user has now, so that repair brings back the same account. */
async function initialState(
  spec: UserSpec,
  known: Partial<UserState>,
  host: Host,
): Promise<UserState> {
  const { name, system: isSystem } = spec;
  const { homes, shell, ageing, ...policy } = readPolicy();
  const isNameTaken = !spec.reuseGroup && localAccount("group", name, host) !== undefined;
  const sharedGroup = isNameTaken ? policy.defaultGroup : policy.sharedGroup;
  const uid = known.uid ?? (await freeId("passwd", { isSystem }, host));
  return {
    uid,
    group: known.group ?? (sharedGroup ? await primaryGroup(sharedGroup, host) : name),
    groups: [],
    comment: known.comment ?? "",
    home: known.home ?? join(homes, name),
    shell: known.shell ?? shell,
    password: spec.password ?? "!",
    ...(isSystemUid(uid) ? NO_AGEING : ageing),
  };
}

async function claimOwnGroup(
  { name, group }: UserSpec,
  { uid, group: primary }: UserState,
  host: Host,
): Promise<(FacetClaim & { wish: { initial: { gid: number } } }) | undefined> {
  if (group !== undefined || primary !== name) return undefined;
  const gid =
    localAccount("group", name, host)?.id ??
    (await freeId("group", { isSystem: isSystemUid(uid), preferred: uid }, host));
  const wish = { initial: { gid } };
  return { facet: "group", id: name, part: "existence", wish, isImplied: true };
}
