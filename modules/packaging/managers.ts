import { existsSync } from "node:fs";
import { Problem } from "../../apis/problem.ts";
import { hasTool } from "../system/tools.ts";
import { APT } from "./apt.ts";
import { DNF } from "./dnf.ts";
import { readStatus, STATUS } from "./dpkg-status.ts";
import { DPKG } from "./dpkg.ts";
import type { Database, Manager, ManagerName } from "./model.ts";
import { packageKitOver } from "./package-kit.ts";
import { RPM } from "./rpm.ts";

/** In order of preference. */
const MANAGERS = [APT, DNF, packageKitOver(DPKG), packageKitOver(RPM)];
const PROGRAMS = { apt: "apt-get", dnf: "dnf", packageKit: "pkcon" };

/** A host that builds Debian's packages may have apt, with nothing installed by it. */
function hasDatabase({ name }: Database): boolean {
  return name === "deb" ? existsSync(STATUS) && readStatus().entries.has("dpkg") : hasTool("rpm");
}

export function chooseManager(name: ManagerName | undefined, database?: Database): Manager {
  const manager = MANAGERS.find((it) => {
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
