import { Problem } from "../../apis/problem.ts";
import type { Change, Claim, Host } from "../../engine/module/index.ts";
import { Catalogue } from "./catalogue.ts";
import { noteSideEffects, statesOf } from "./effects.ts";
import { HOUR_MS } from "./lists.ts";
import { chooseManager } from "./managers.ts";
import type { Database, Manager, PackageState } from "./model.ts";
import { plainNames } from "./names.ts";
import { mannerOf, type PackageSpec } from "./parameters.ts";
import { requestOf, resolve, type Request, type Resolved } from "./resolve.ts";
import { wantPackage, type Wish } from "./wish.ts";
import type { WriteOptions } from "./writing.ts";

type PackageClaim = Claim<Wish, WriteOptions> & { facet: string };

export async function claimPackages(
  spec: PackageSpec,
  host: Host,
): Promise<(Claim & { facet: string })[]> {
  const manager = chooseManager(spec);
  const { database } = manager;
  const wantsLatest = spec.state === "latest";
  await refreshIfAsked(spec, manager, host);
  const cacheAgeMs = spec.cacheAge ?? (wantsLatest ? HOUR_MS : 24 * HOUR_MS);
  const catalogue = new Catalogue(manager, host, { cacheAgeMs, isEssential: wantsLatest });
  let requests: Request[] = [];
  for (const name of await plainNames(spec, { database, catalogue, host })) {
    requests.push(await requestOf(name, spec.version, database, host));
  }
  if (spec.onlyInstalled) {
    const states = await statesOf(
      database,
      requests.map(({ id }) => id),
      host,
    );
    requests = requests.filter((_, index) => states[index]);
  }
  refuseContradictions(spec, requests);
  if (spec.hold) database.requireHolds?.();
  if (requests.length === 0) return [];

  const options: WriteOptions = { ...mannerOf(spec), recommends: spec.recommends };
  let wishes: [id: string, wish: Wish][];
  if (spec.state === "absent") {
    options.removesDependents = true;
    wishes = requests.map(({ id }) => [id, { type: "absent" }]);
  } else {
    const endsHolds = spec.hold === false;
    const resolved = await resolve(requests, { database, catalogue, host, wantsLatest, endsHolds });
    options.pinned = resolved.filter(({ pattern }) => pattern !== undefined).map(({ id }) => id);
    options.files = Object.fromEntries(
      resolved.flatMap(({ id, file, version }) => (file ? [[id, { path: file, version }]] : [])),
    );
    if (spec.manual)
      await database.markManual?.(
        resolved.map(({ id }) => id),
        host,
      );
    wishes = resolved.map((it) => [it.id, wishFor(it, spec)]);
  }

  const claims = wishes.flatMap(([id, wish]): PackageClaim[] => {
    const common = { id, options, facet: database.name };
    const main = { ...common, part: "installation", wish };
    if (spec.hold === undefined) return [main];
    const hold = { ...common, part: "hold", wish: { type: "hold" as const, isHeld: spec.hold } };
    return spec.hold ? [main, hold] : [hold, main];
  });
  await noteSideEffects(manager, await changesOf(claims, database, host), host, options);

  const purged = spec.purge && spec.state === "absent" && database.name === "deb" ? requests : [];
  return [
    ...claims,
    ...purged.map(({ id }) => ({ id, part: "whole", wish: null, facet: "remains" })),
  ];
}

async function refreshIfAsked(spec: PackageSpec, manager: Manager, host: Host): Promise<void> {
  const freshness = { cacheAgeMs: spec.cacheAge ?? 0, isEssential: true };
  if (spec.refresh) await new Catalogue(manager, host, freshness).freshen();
}

function wishFor({ version, pattern }: Resolved, spec: PackageSpec): Wish {
  const type = spec.state === "latest" ? "atLeast" : "present";
  if (pattern === undefined) return { type, version };
  const movesHeld = spec.hold !== undefined;
  return { type: "pinned", version, pattern, mayDowngrade: spec.allowDowngrade, movesHeld };
}

async function changesOf(
  claims: PackageClaim[],
  database: Database,
  host: Host,
): Promise<Change<PackageState>[]> {
  const ids = [...new Set(claims.map(({ id }) => id))];
  const states = await statesOf(database, ids, host);
  return ids.map((id, index) => {
    const before = states[index] ?? null;
    const own = claims.filter((claim) => claim.id === id);
    const after = own.reduce((state, { wish }) => wantPackage(database, wish, state, id), before);
    return { id, before, after };
  });
}

function refuseContradictions(spec: PackageSpec, requests: Request[]): void {
  const refuse = (message: string, remedy: string): never => {
    throw new Problem({ code: "InvalidValue", message, remedy });
  };
  const { state, purge, hold } = spec;
  if (state !== "present" && requests.some((it) => it.pattern !== undefined && !it.file)) {
    refuse(`a version makes no sense with "state: ${state}"`, "Leave out one or the other.");
  }
  if (purge && state !== "absent" && !spec.autoremove)
    refuse("only a removal can purge", 'Add "state: absent".');
  if (hold && state === "absent") refuse("an absent package cannot be held", 'Leave out "hold".');
}
