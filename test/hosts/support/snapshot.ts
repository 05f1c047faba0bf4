import { lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Disk } from "../../../cli/dev/host/disk.ts";

/**
 * systemd makes and removes the first for services that start on demand, such as PackageKit. SQLite
 * touches the second for whoever reads rpm's database.
 */
const NOISE = /^(\/var)?\/tmp\/systemd-private-|\/rpmdb\.sqlite-(shm|wal)$/;

/** Every path in a disk's upper layers, with what any write to it would change. */
export function snapshot(disk: Disk) {
  const found = new Map<string, string>();
  const visit = (place: string, path: string) => {
    const stat = lstatSync(place, { bigint: true, throwIfNoEntry: false });
    if (!stat || NOISE.test(path)) return;
    const owned = `${stat.mode} ${stat.uid} ${stat.gid}`;
    if (!stat.isDirectory()) return void found.set(path, `${owned} ${stat.ino} ${stat.ctimeNs}`);
    found.set(path, owned);
    for (const name of readdirSync(place)) visit(join(place, name), join(path, name));
  };
  disk.layers.forEach(({ point }, index) => visit(disk.uppers[index]!, point));
  return found;
}

export function changesBetween(before: Map<string, string>, after: Map<string, string>) {
  const paths = new Set([...before.keys(), ...after.keys()]);
  return [...paths].filter((path) => before.get(path) !== after.get(path)).sort();
}
