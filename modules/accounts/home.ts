// A home folder: made once from the skeleton, and its user's from then on.
import { cpSync, existsSync, lchownSync, mkdirSync, readdirSync } from "node:fs";
import { renameSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { Problem } from "../../apis/problem.ts";
import type { Change, Facet, Host, ResourceKind } from "../../engine/module/index.ts";
import { PATH } from "../paths/kind.ts";
import { look } from "../paths/locate.ts";
import { formatMode } from "../paths/mode.ts";
import { readPath, withOpen, type Attributes, type PathState } from "../paths/state.ts";
import { setAttributes, temporaryBeside } from "../paths/write-file.ts";
import { changing } from "../paths/write.ts";
import { runTool } from "../system/tools.ts";
import { readPolicy } from "./policy.ts";
import { objectIfBusy } from "./processes.ts";

const NOT_PRISTINE = "it holds more than the skeleton";

const HOME: ResourceKind<Attributes> = {
  name: "home",
  read(id, host) {
    const found = look(id, host);
    if (!found) return null;
    const { mode = 0, uid, gid = 0 }: Partial<Attributes> & { uid: number } = found;
    return { mode, uid, gid };
  },
  write,
  view: ({ id, after }) => ({
    lines: [after ? `new home ${id} (mode ${formatMode(after.mode)})` : `remove home ${id}`],
  }),
  foresee({ id, after }, _, host) {
    const paths = host.overlay<PathState>(PATH);
    paths.set(id, after && { type: "directory", ...after });
    if (!after) return;
    for (const [name, state] of skeletonFor(after)) paths.set(join(id, name), state);
  },
  watched: (id) => [id],
  undo: {
    merge: ({ before }) => before,
    objection({ id, before, after }, host) {
      if (!before || after) return undefined;
      return isPristine(id, host) ? objectIfBusy(before.uid) : NOT_PRISTINE;
    },
  },
};

export const HOME_FACET: Facet<Attributes, Attributes> = {
  kind: HOME,
  want: (initial, current) => current ?? initial,
};

/** Removes a home with all that is in it, for as long as it belongs to the removed user. */
export const OLD_HOME_FACET: Facet<PathState, { uid: number }> = {
  kind: PATH,
  want: ({ uid }, current) =>
    current?.type === "directory" && current.uid === uid ? null : current,
};

async function write({ id, after }: Change<Attributes>, host: Host): Promise<void> {
  await changing(id, () => {
    if (after) makeHome(id, after);
    else if (isPristine(id, host)) rmSync(id, { recursive: true, force: true });
    else throw notPristine(id);
  });
  if (after && existsSync("/sys/fs/selinux/enforce")) await runTool(["restorecon", "-R", id], host);
}

/** It is filled while only root can enter it, and appears whole. */
function makeHome(path: string, attributes: Attributes): void {
  const draft = temporaryBeside(path);
  const { skeleton } = readPolicy();
  mkdirSync(draft, 0o700);
  try {
    for (const name of existsSync(skeleton) ? readdirSync(skeleton) : []) {
      cpSync(join(skeleton, name), join(draft, name), { recursive: true, verbatimSymlinks: true });
    }
    for (const name of namesUnder(draft)) {
      lchownSync(join(draft, name), attributes.uid, attributes.gid);
    }
    withOpen(draft, (descriptor) => setAttributes(descriptor, attributes));
    renameSync(draft, path);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

function skeletonFor({ uid, gid }: Pick<Attributes, "uid" | "gid">): Map<string, PathState> {
  const { skeleton } = readPolicy();
  const copies = new Map<string, PathState>();
  for (const name of existsSync(skeleton) ? namesUnder(skeleton) : []) {
    const state = readPath(join(skeleton, name), { withContent: true });
    if (state) copies.set(name, "gid" in state ? { ...state, uid, gid } : { ...state, uid });
  }
  return copies;
}

/** Whether removing it would lose nothing. What a plan has removed already does not count. */
function isPristine(home: string, host: Host): boolean {
  const found = readPath(home, { withContent: false });
  if (found?.type !== "directory") return !found;
  if (statSync(home).dev !== statSync(dirname(home)).dev) return false;
  const skeleton = skeletonFor(found);
  for (const name of namesUnder(home)) {
    const planned = host.overlay(PATH).get(join(home, name));
    if (planned === null) continue;
    if (!skeleton.has(name)) return false;
    const state = planned ?? readPath(join(home, name), { withContent: true });
    if (!isDeepStrictEqual(state, skeleton.get(name))) return false;
  }
  return true;
}

/** Follows no link. */
function* namesUnder(folder: string, prefix = ""): Generator<string> {
  for (const entry of readdirSync(join(folder, prefix), { withFileTypes: true })) {
    const name = join(prefix, entry.name);
    yield name;
    if (entry.isDirectory()) yield* namesUnder(folder, name);
  }
}

function notPristine(home: string): Problem {
  return new Problem({
    code: "Refused",
    message: `${home} was left as it is: ${NOT_PRISTINE}`,
    remedy: "Look at that path on the node.",
  });
}
