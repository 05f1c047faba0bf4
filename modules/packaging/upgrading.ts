// The action that upgrades whatever can be.
import { hasCode } from "../../apis/problem.ts";
import { acrossRestart, endOfHandedOver } from "../../engine/module/index.ts";
import { Unknowable, type Finding, type Host } from "../../engine/module/index.ts";
import { Catalogue } from "./catalogue.ts";
import { listEffects, overlayOf } from "./effects.ts";
import { refreshLists } from "./lists.ts";
import { UNFORESEEN, type Effect, type Manager, type UpgradeScope } from "./model.ts";
import { toolFailure } from "./running.ts";

export async function guardUpgrade(
  manager: Manager,
  scope: UpgradeScope,
  cacheAgeMs: number,
  host: Host,
): Promise<Finding | undefined> {
  await new Catalogue(manager, host, { cacheAgeMs, isEssential: true }).open();
  const planned = overlayOf(manager.database, host).ids();
  const found = await manager.findUpgrades(scope, host);
  if (found.length === 0) return { ...findingOf([]), note: "there is nothing to upgrade" };
  if (found.every(({ id }) => planned.includes(id))) {
    throw new Unknowable("earlier steps change all the packages that it would upgrade", UNFORESEEN);
  }
  host.note(`installs ${listEffects(found)}`);
  return undefined;
}

export async function performUpgrade(
  manager: Manager,
  scope: UpgradeScope,
  host: Host,
): Promise<Finding> {
  const upgrade = async (): Promise<Finding> => {
    const found = await manager.findUpgrades(scope, host);
    const keepsake = JSON.stringify(found.map(({ id, version }) => ({ id, version })));
    if (found.length > 0) {
      await acrossRestart(host, keepsake, () => manager.upgrade(scope, found, host));
    }
    return findingOf(found);
  };
  return upgrade().catch(async (error: unknown) => {
    if (!hasCode(error, "Expired")) throw error;
    await refreshLists(manager, host);
    return upgrade();
  });
}

/** A package's script has restarted tend, and the package manager has gone on meanwhile. */
export async function resumeUpgrade(
  manager: Manager,
  scope: UpgradeScope,
  keepsake: string,
  host: Host,
): Promise<Finding> {
  const result = await endOfHandedOver(host);
  if (result.rc !== 0) throw toolFailure(manager.name, result);
  // That command may have been only the repair of an earlier, interrupted one.
  await performUpgrade(manager, scope, host);
  return findingOf(JSON.parse(keepsake) as Upgrade[]);
}

type Upgrade = Pick<Effect, "id" | "version">;

function findingOf(effects: Upgrade[]): Finding {
  const upgraded = new Map(effects.map(({ id, version }) => [id, version ?? null]));
  return { values: new Map([["upgraded", upgraded]]) };
}
