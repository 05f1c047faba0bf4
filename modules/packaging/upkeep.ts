// The actions of a `package` step: upgrading, and removing what nothing needs any more.
import { Problem } from "../../apis/problem.ts";
import { Unknowable, type Finding, type Host } from "../../engine/module/index.ts";
import type { ResourceModule } from "../../engine/module/index.ts";
import { listEffects, overlayOf } from "./effects.ts";
import { HOUR_MS } from "./lists.ts";
import { chooseManager } from "./managers.ts";
import { UNFORESEEN, type Manager } from "./model.ts";
import type { PACKAGE_PARAMETERS, PackageSpec } from "./parameters.ts";
import { guardUpgrade, performUpgrade, resumeUpgrade } from "./upgrading.ts";

const UPGRADES = {
  all: "upgrade all packages",
  full: "upgrade all packages, and remove any that are in the way",
  security: "install security fixes",
};

export const UPKEEP: ResourceModule<typeof PACKAGE_PARAMETERS>["action"] = {
  isAsked: ({ upgrade, autoremove }) => upgrade !== undefined || autoremove === true,
  followsClaims: ({ name, refresh }) => name !== undefined || refresh === true,
  isQuery: () => false,
  describe: ({ upgrade }) => (upgrade ? UPGRADES[upgrade] : "remove packages that nothing needs"),

  async guard(spec, host) {
    const { upgrade, cacheAge = HOUR_MS } = spec;
    const manager = chooseManager(spec);
    const needless = upgrade
      ? await guardUpgrade(manager, upgrade, cacheAge, host)
      : { values: new Map() };
    return needless && spec.autoremove && (await hasUnneeded(manager, host)) ? undefined : needless;
  },

  async perform(spec, host) {
    const { upgrade } = spec;
    const finding = upgrade && (await performUpgrade(chooseManager(spec), upgrade, host));
    return finish(spec, finding, host);
  },

  async resume(spec, keepsake, host) {
    const { upgrade = "all" } = spec;
    return finish(spec, await resumeUpgrade(chooseManager(spec), upgrade, keepsake, host), host);
  },
};

async function finish(spec: PackageSpec, found: Finding | undefined, host: Host): Promise<Finding> {
  if (spec.autoremove) await unneededOf(chooseManager(spec)).remove(spec.purge, host);
  return found ?? { values: new Map() };
}

async function hasUnneeded(manager: Manager, host: Host): Promise<boolean> {
  if (!overlayOf(manager.database, host).isEmpty) {
    throw new Unknowable(
      "what is unneeded depends on changes that a plan does not make",
      UNFORESEEN,
    );
  }
  const found = await unneededOf(manager).find(host);
  if (found.length > 0) host.note(`removes ${listEffects(found, Infinity)}`);
  return found.length > 0;
}

function unneededOf({ name, unneeded }: Manager): NonNullable<Manager["unneeded"]> {
  if (unneeded) return unneeded;
  throw new Problem({
    code: "Refused",
    message: `${name} cannot tell which packages nothing needs`,
    remedy: 'Leave out "autoremove".',
  });
}
