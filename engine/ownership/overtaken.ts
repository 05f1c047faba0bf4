// Repair must not work against a run's own later steps. These are the claims that they overtook.
import type { Host } from "../module/host.ts";
import { readState, type Catalog } from "./catalog.ts";
import { isHeld, isRemoval, resourceOf, type Stake } from "./model.ts";
import { isSame } from "./same.ts";

/** Those inside something that was removed later, and removals of what has been made again. */
export async function overtakenByRemovals(
  made: readonly Stake[],
  catalog: Catalog,
  host: Host,
): Promise<Stake[]> {
  const overtaken: Stake[] = [];
  const removed = new Set<string>();
  for (const stake of made.some(isRemoval) ? made.toReversed() : []) {
    const isRemoved = (id: string): boolean => removed.has(resourceOf({ ...stake, id }));
    if (enclosing(stake, catalog).some(isRemoved)) overtaken.push(stake);
    if (!isRemoval(stake) || !isHeld(stake) || !catalog.kindOf(stake).isInert) continue;
    removed.add(resourceOf(stake));
    if (!(await holds(stake, catalog, host))) overtaken.push(stake);
  }
  return overtaken;
}

/** Those that a step of another kind has edited, as a `line` does a file of an archive. */
export async function overtakenByEdits(
  made: readonly Stake[],
  catalog: Catalog,
  host: Host,
): Promise<Stake[]> {
  const isNested = (stake: Stake): boolean => catalog.kindOf(stake).parentOf !== undefined;
  const overtaken: Stake[] = [];
  const edited = new Set<string>();
  for (const stake of made.every(isNested) ? [] : made.toReversed()) {
    if (isNested(stake)) for (const id of [stake.id, ...enclosing(stake, catalog)]) edited.add(id);
    else if (edited.has(stake.id) && !(await holds(stake, catalog, host))) overtaken.push(stake);
  }
  return overtaken;
}

function enclosing(stake: Stake, catalog: Catalog): string[] {
  const kind = catalog.kindOf(stake);
  const ids: string[] = [];
  for (let id = kind.parentOf?.(stake.id); id !== undefined; id = kind.parentOf?.(id)) ids.push(id);
  return ids;
}

/** What cannot be read is taken to hold, so that repair says what is wrong with it. */
async function holds(stake: Stake, catalog: Catalog, host: Host): Promise<boolean> {
  try {
    const now = await readState(catalog.kindOf(stake), stake.id, host);
    return isSame(catalog.tryFold([stake], now), now);
  } catch {
    return true;
  }
}
