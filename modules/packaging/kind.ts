import type { Change, Facet, Host, Overlay, ResourceKind } from "../../engine/module/index.ts";
import { DPKG } from "./dpkg.ts";
import { sideEffectsOf } from "./effects.ts";
import type { Database, PackageState } from "./model.ts";
import { RPM } from "./rpm.ts";
import { wantPackage, type Wish } from "./wish.ts";
import { writePackages, type WriteOptions } from "./writing.ts";

/** One kind for each database, whichever manager writes to it. Its ids are packages' names. */
export const PACKAGES = { deb: facetOver(DPKG), rpm: facetOver(RPM) };

function facetOver(database: Database): Facet<PackageState, Wish, WriteOptions> {
  const kind: ResourceKind<PackageState, WriteOptions> = {
    name: database.name,
    read: async (id, host) => (await database.read([id], host))[0] ?? null,
    write: (change, host, options = {}) => writePackages(database, [change], host, options),
    batch: {
      read: (ids, host) => database.read(ids, host),
      write: (changes, host, options = {}) => writePackages(database, changes, host, options),
    },
    view: (change) => ({ lines: describe(database, change) }),
    foresee,
    doubtOf: ({ id, before, after }) =>
      before?.version === after?.version && !before?.isBroken
        ? undefined
        : `depends on the package ${id}, which a plan does not ${after ? "install" : "remove"}`,
    bringsPaths: true,
    watched: () => database.files,
    undo: {
      obstacle: ({ before, after }) => objectToDowngrade(database, after, before),
      merge,
      objection: (way, host) => objectTo(database, way, host),
    },
  };
  return { kind, want: (wish, current, id) => wantPackage(database, wish, current, id) };
}

function describe({ compare }: Database, { id, before, after }: Change<PackageState>): string[] {
  if (!after) return [`remove ${id} ${before?.version}`];
  const lines: string[] = [];
  if (!before) lines.push(`install ${id} ${after.version}`);
  else if (before.version !== after.version) {
    const verb = compare(before.version, after.version) < 0 ? "upgrade" : "downgrade";
    lines.push(`${verb} ${id} ${before.version} -> ${after.version}`);
  } else if (before.isBroken) lines.push(`finish installing ${id} ${after.version}`);
  const wasHeld = before?.isHeld ?? false;
  if (after.isHeld !== wasHeld) lines.push(`${wasHeld ? "unhold" : "hold"} ${id}`);
  return lines;
}

function foresee(_: Change<PackageState>, overlay: Overlay<PackageState>, host: Host): void {
  for (const { id, version } of sideEffectsOf(host)) {
    overlay.set(id, version === undefined ? null : { version, isHeld: false, isBroken: false });
  }
}

/** An upgrade since does not make a package someone else's, but a hold does. */
function merge(
  { before, after }: Change<PackageState>,
  current: PackageState | null,
): PackageState | null | undefined {
  if (!after) return current ?? (before && { ...before, isBroken: false });
  if (!current) return null;
  if (!before) return current.isHeld && !after.isHeld ? undefined : null;

  const isHeld = before.isHeld === after.isHeld ? current.isHeld : before.isHeld;
  if (before.version === after.version) return { ...current, isHeld };
  const isKnown = [before.version, after.version].includes(current.version);
  return isKnown ? { ...current, isHeld, version: before.version } : undefined;
}

/** The newer version may have migrated its data, or closed a hole. */
function objectToDowngrade(
  { compare }: Database,
  from: PackageState | null,
  to: PackageState | null,
): string | undefined {
  const isDowngrade = from && to && compare(to.version, from.version) < 0;
  return isDowngrade ? `that would be a downgrade to ${to.version}` : undefined;
}

async function objectTo(
  database: Database,
  { id, before, after }: Change<PackageState>,
  host: Host,
): Promise<string | undefined> {
  if (!before || after) return objectToDowngrade(database, before, after);
  const dependents = await database.dependents([id], host);
  return dependents.length > 0 ? `it is needed by ${dependents.join(", ")}` : undefined;
}
