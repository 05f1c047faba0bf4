import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { systemCodeOf } from "../../apis/problem.ts";
import type { Change, ChangeView, Host, Overlay, ResourceKind } from "../../engine/module/index.ts";
import { foreseeNames, nameOfId, namesOf } from "../accounts/names.ts";
import { mergePath } from "./merge.ts";
import { formatMode } from "./mode.ts";
import { clearAway, PathPreparation } from "./preparation.ts";
import { obstacleToRestoring, restorePath } from "./restore.ts";
import { isStillCanonical, readPath, type PathState, type WriteOptions } from "./state.ts";
import { writePath } from "./write.ts";

/** Its ids are absolute paths with no link among their parents; `locate` gives them. */
export const PATH: ResourceKind<PathState, WriteOptions> = {
  name: "path",
  read: (id, host) =>
    isUnderRemoved(id, host.overlay(PATH)) || !isStillCanonical(dirname(id), host)
      ? null
      : readPath(id, { withContent: true }),
  write: (change, host, options = {}) => writePath(change, host, options),
  ahead: { begin: (stateFolder) => new PathPreparation(stateFolder), clearAway },
  undo: {
    obstacle: obstacleToRestoring,
    merge: mergePath,
    objection,
    restore: restorePath,
  },
  view,
  foresee,
  mayBeBrought: ({ before, after }) => before === null && after?.type !== "file",
  parentOf: (id) => (id === "/" ? undefined : dirname(id)),
  watched: (id) => [id],
  isInert: true,
  // Where a link leads, or whether a path exists, decides what later steps claim.
  canFold: (state) => state?.type === "file" || state?.type === "directory",
};

/** What is at a path once a plan's earlier changes are made. */
export function readPlanned(id: string, host: Host): PathState | null {
  const planned = plannedAt(id, host);
  return planned === undefined ? readPath(id, { withContent: true }) : planned;
}

/** The same, without the content of a file on the host. */
export function lookPlanned(id: string, host: Host): PathState | null {
  const planned = plannedAt(id, host);
  return planned === undefined ? readPath(id, { withContent: false }) : planned;
}

/** Undefined where the host itself has the answer. */
export function plannedAt(id: string, host: Host): PathState | null | undefined {
  const overlay = host.overlay(PATH);
  const planned = overlay.get(id);
  return planned === undefined && isUnderRemoved(id, overlay) ? null : planned;
}

function isUnderRemoved(id: string, overlay: Overlay<PathState>): boolean {
  if (overlay.isEmpty || id === "/") return false;
  const parent = overlay.get(dirname(id));
  return parent === undefined ? isUnderRemoved(dirname(id), overlay) : parent?.type !== "directory";
}

/** What others have put into a directory is not tend's to remove. */
function objection({ id, before, after }: Change<PathState>, host: Host): string | undefined {
  const isThere = (path: string): boolean => lookPlanned(path, host) !== null;
  if (!before) return isThere(dirname(id)) ? undefined : "its directory is gone";
  if (before.type !== "directory" || after?.type === "directory") return undefined;
  const planned = host.overlay(PATH).idsIn(id);
  const entries = [...namesOnHost(id).map((name) => join(id, name)), ...planned];
  return entries.some(isThere) ? "it is not empty" : undefined;
}

/** A new directory is empty, whatever the host has under that name now. */
function foresee(
  { id, before, after }: Change<PathState>,
  overlay: Overlay<PathState>,
  host: Host,
): void {
  for (const state of [before, after]) if (state && "gid" in state) foreseeNames(state, host);
  if (before?.type === "directory" && after === null) {
    for (const other of overlay.idsBeneath(id)) overlay.set(other, null);
  }
  if (before === null && after?.type === "directory") {
    for (const name of namesOnHost(id)) overlay.set(join(id, name), null);
  }
}

export function namesOnHost(path: string): string[] {
  try {
    return readdirSync(path);
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "ELOOP"].includes(systemCodeOf(error) ?? "")) return [];
    throw error;
  }
}

function view({ id, before, after }: Change<PathState>): ChangeView {
  const lines: string[] = [];
  const [old, next] = [propertiesOf(before), propertiesOf(after)];
  if (before?.type === after?.type) {
    for (const [name, value] of next) {
      if (old.get(name) !== value)
        lines.push(`${name} of ${id}: ${old.get(name) ?? ""} -> ${value}`);
    }
    if (before?.type === "link" && after?.type === "link" && lines.length === 0) {
      const owners = [before, after].map(({ uid }) => nameOfId("passwd", uid));
      lines.push(`owner of ${id}: ${owners.join(" -> ")}`);
    }
  } else {
    const details = Array.from(next, (property) => property.join(" ")).join(", ");
    if (before) lines.push(`remove ${before.type} ${id}`);
    if (after) lines.push(`new ${after.type} ${id} (${details})`);
  }

  const contents = { before: contentOf(before), after: contentOf(after) };
  if (contents.before === contents.after) return { lines };
  if (before?.type !== "file" || before.content) return { lines, contents };
  return { lines: [...lines, `content of ${id}: too much to compare`] };
}

function propertiesOf(state: PathState | null): Map<string, string> {
  if (state?.type === "link") return new Map([["target", state.target]]);
  if (!state || state.type === "special file") return new Map();
  return new Map([["mode", formatMode(state.mode)], ...Object.entries(namesOf(state))]);
}

function contentOf(state: PathState | null): Buffer | null {
  return state?.type === "file" ? state.content : null;
}
