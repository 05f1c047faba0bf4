import { existsSync } from "node:fs";
import { Problem } from "../../apis/problem.ts";
import { hasTool } from "../system/tools.ts";
import { aptIn } from "./apt.ts";
import { dnfIn } from "./dnf.ts";
import { readStatus, STATUS } from "./dpkg-status.ts";
import { DPKG } from "./dpkg.ts";
import type { Database, Manager, Manner } from "./model.ts";
import { packageKitOver } from "./package-kit.ts";
import { RPM } from "./rpm.ts";

const PACKAGE_KITS = [packageKitOver(DPKG), packageKitOver(RPM)];
const PROGRAMS = { apt: "apt-get", dnf: "dnf", packageKit: "pkcon" };

/** A host that builds Debian's packages may have apt, with nothing installed by it. */
function hasDatabase({ name }: Database): boolean {
  return name === "deb" ? existsSync(STATUS) && readStatus().entries.has("dpkg") : hasTool("rpm");
}

export function chooseManager(manner: Manner, database?: Database): Manager {
  const name = manner.manager;
  const byPreference = [aptIn(manner), dnfIn(manner), ...PACKAGE_KITS];
  const manager = byPreference.find((it) => {
    const isMeant = (name ?? it.name) === it.name && (database ?? it.database) === it.database;
    return isMeant && hasTool(PROGRAMS[it.name]) && hasDatabase(it.database);
  });
  if (manager) return manager;
  throw new Problem({
    code: "NotFound",
    message: `this host has no ${name ?? "apt, dnf or PackageKit"} with dpkg or rpm beneath it`,
    remedy: name ? 'Install it, or leave out "manager".' : 'Use "command" steps for its packages.',
  });
}
