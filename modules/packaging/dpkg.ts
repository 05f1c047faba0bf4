import { Problem } from "../../apis/problem.ts";
import type { ResourceKind } from "../../engine/module/index.ts";
import { findDependents } from "./dpkg-dependents.ts";
import {
  fieldOf,
  idIn,
  isInstalled,
  plainName,
  readAutomatic,
  readStatus,
  STATUS,
} from "./dpkg-status.ts";
import type { Database, PackageState } from "./model.ts";
import { output } from "./running.ts";
import { compareDebian } from "./versions.ts";

/** Triggers are another package's business, and the next transaction runs them. */
const WHOLE = ["installed", "triggers-awaited", "triggers-pending"];

export const DPKG: Database = {
  name: "deb",
  files: [STATUS],
  compare: compareDebian,
  idOf: (name) => plainName(name, readStatus().architecture),
  read: (ids) => Promise.resolve(ids.map(stateOf)),
  list: () => Promise.resolve([...readStatus().entries.keys()].filter((id) => stateOf(id))),

  async inspect(file, host) {
    const control = await output(["dpkg-deb", "--field", file], host);
    return { id: idIn(control, readStatus().architecture), version: fieldOf(control, "Version") };
  },

  dependents: (ids) => Promise.resolve(findDependents(ids).others),

  async removeAlone(ids, host) {
    const { companions } = findDependents(ids);
    await output(["dpkg", "--remove", "--", ...[...ids, ...companions].map(exactName)], host);
    if (companions.length > 0) host.note(`also removes ${companions.join(", ")}`);
  },

  async markManual(ids, host) {
    const automatic = readAutomatic();
    const found = ids.filter((id) => automatic.has(id) && stateOf(id));
    if (found.length === 0) return;
    host.note(`marks ${found.join(", ")} as manually installed`);
    await host.fillCache(async () => {
      await output(["apt-mark", "manual", "--", ...found], host);
    });
  },

  async hold(ids, isHeld, host) {
    await output(["apt-mark", isHeld ? "hold" : "unhold", "--", ...ids], host);
  },
};

function stateOf(id: string): PackageState | null {
  const entry = readStatus().entries.get(id);
  if (!isInstalled(entry)) return null;
  const { version, selection, status } = entry;
  return { version, isHeld: selection === "hold", isBroken: !WHOLE.includes(status) };
}

/** dpkg refuses a bare name that is installed for two architectures. */
function exactName(id: string): string {
  const entry = readStatus().entries.get(id);
  return entry ? `${entry.name}:${fieldOf(entry.paragraph, "Architecture")}` : id;
}

/** The settings and data that a package leaves behind when it is removed, until it is purged. */
export const REMAINS: ResourceKind<true> = {
  name: "debRemains",
  read(id, host) {
    const planned = host.overlay<PackageState>({ name: DPKG.name, read: stateOf }).get(id);
    return planned || readStatus().entries.has(id) ? true : null;
  },
  async write({ id, after }, host) {
    if (after) {
      throw new Problem({
        code: "Refused",
        message: `what was purged with ${id} cannot be brought back`,
        remedy: "Restore it from a backup.",
      });
    }
    await output(["dpkg", "--purge", "--", exactName(id)], host);
  },
  view: ({ id }) => ({ lines: [`purge ${id}`] }),
  watched: () => [STATUS],
  undo: { obstacle: () => "its settings and data are deleted" },
};
