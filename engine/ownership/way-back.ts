// Works out what a resource would be without the claims that have been dropped. It is pure.
import type { Catalog } from "./catalog.ts";
import { withoutChange } from "./merge.ts";
import type { Move, Stake, Stakes } from "./model.ts";
import { isSame } from "./same.ts";

interface Situation {
  dropped: Stakes;
  /** The claims on it that still stand, of any TaskBook. */
  kept: Stake[];
  now: unknown;
}

/** The move that takes back as many of the dropped claims as can be, and why not the others. */
export function wayBack(
  { dropped, kept, now }: Situation,
  catalog: Catalog,
): { move?: Move; refusals: Map<Stake, string> } {
  const refusals = new Map<Stake, string>();
  let after = now;
  for (const stake of dropped.toReversed()) {
    const way = without(stake, { kept, now: after }, catalog);
    if ("reason" in way) refusals.set(stake, way.reason);
    else after = way.state;
  }

  const [earliest, ...rest] = dropped.filter((stake) => !refusals.has(stake));
  if (!earliest) return { refusals };
  const original = catalog.contents.fetch(earliest.original);
  const isExact = original && "state" in original && isSame(original.state, after);
  const change = { id: earliest.id, before: now, after };
  const undoing = isExact ? "exactly" : "merged";
  return { move: { stakes: [earliest, ...rest], change, undoing }, refusals };
}

function without(
  stake: Stake,
  { kept, now }: Omit<Situation, "dropped">,
  catalog: Catalog,
): { state: unknown } | { reason: string } {
  const withKept = (state: unknown): unknown =>
    state === undefined ? undefined : catalog.tryFold(kept, state);
  const insisted = catalog.tryFold([stake], now);
  const kind = catalog.kindOf(stake);
  const hasLapsed = insisted !== undefined && kind.undo?.hasLapsed?.(insisted, now) === true;
  const holds = hasLapsed || isSame(insisted, now);
  // Nothing is left of a claim whose resource is gone, or that the kept ones override.
  const isOverridden = kept.length > 0 && isSame(withKept(insisted), now);
  const isMoot = !holds && (now === null || isOverridden);

  const original = catalog.contents.fetch(stake.original);
  if (!original) return { state: now };
  if ("obstacle" in original) return isMoot ? { state: now } : { reason: original.obstacle };

  const before = original.state;
  const change = { id: stake.id, before, after: catalog.tryFold([stake], before) };
  const isUntouched = isSame(withKept(change.after), now);
  if (!isUntouched && isMoot) return { state: now };
  const merged = isUntouched ? before : withoutChange(kind, change, stake.part, now);
  if (isSame(merged, now)) return { state: now };
  if (merged === undefined || !(isUntouched || holds))
    return { reason: "it has been changed since" };
  const state = withKept(merged);
  return state === undefined ? { reason: "other steps still need it" } : { state };
}
