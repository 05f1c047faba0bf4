// Units' names, and their files as a plan's earlier steps would leave them.
import { parsedText, type Schema } from "../../apis/schema/fields.ts";
import type { Host } from "../../engine/module/index.ts";
import { namesOnHost, PATH } from "../paths/kind.ts";
import { locate } from "../paths/locate.ts";
import { readPath } from "../paths/state.ts";

export const SETTINGS_FOLDER = "/etc/systemd/system";
/** Where operators put units and drop-ins. */
export const LOCAL_FOLDERS = [SETTINGS_FOLDER, "/run/systemd/system"];
/** In the order in which systemd looks. */
export const UNIT_FOLDERS = [
  ...LOCAL_FOLDERS,
  "/usr/local/lib/systemd/system",
  "/lib/systemd/system",
  "/usr/lib/systemd/system",
];

const NAME = /^[\w:.\\-]+(@[\w:.\\@-]*)?(\.[a-z]+)?$/;
const SUFFIX = /\.(service|socket|timer|target|path|mount|automount|swap|slice|scope|device)$/;

/** Gives the name with its suffix. */
export function unitName(): Schema<string> {
  const parse = (name: string): string | undefined => {
    if (!NAME.test(name)) return undefined;
    return SUFFIX.test(name) ? name : `${name}.service`;
  };
  const remedy = "Write it like nginx, backup.timer or getty@tty2.";
  return parsedText("a unit's name", remedy, parse, { pattern: NAME });
}

/** Such as `getty@.service`, of which only instances can run. */
export function isTemplate(unit: string): boolean {
  return /^[^@]+@\.[a-z]+$/.test(unit);
}

/** Whether the links that enable a unit are there. */
export function isLinked(unit: string): boolean {
  return namesOnHost(SETTINGS_FOLDER)
    .filter((name) => /\.(wants|requires)$/.test(name))
    .some((name) => namesOnHost(`${SETTINGS_FOLDER}/${name}`).includes(unit));
}

export interface UnitFile {
  /** Whether it is not yet on the host as it is given here. */
  isPlanned: boolean;
  canBeEnabled: boolean;
  runsOnce: boolean;
}

export function findUnitFile(unit: string, host: Host): UnitFile | undefined {
  for (const name of new Set([unit, unit.replace(/@.*\./, "@.")])) {
    for (const folder of UNIT_FOLDERS) {
      const { id, exists } = locate(`${folder}/${name}`, host, { follow: true });
      if (!exists) continue;
      const planned = host.overlay(PATH).get(id);
      const state = planned ?? readPath(id, { withContent: true });
      if (state?.type !== "file") return undefined;
      const text = state.content?.toString() ?? "";
      return {
        isPlanned: planned !== undefined,
        canBeEnabled: /^\s*((Wanted|Required|Upheld)By|Alias|Also)\s*=\s*\S/m.test(text),
        runsOnce:
          /^\s*Type\s*=\s*oneshot\s*$/m.test(text) &&
          !/^\s*RemainAfterExit\s*=\s*(yes|true|on|1)\s*$/im.test(text),
      };
    }
  }
  return undefined;
}

export function hasPlannedUnitFiles(host: Host): boolean {
  const planned = host.overlay(PATH).ids();
  return planned.some((id) => UNIT_FOLDERS.some((folder) => id.startsWith(`${folder}/`)));
}
