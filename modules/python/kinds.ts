// Python's packages, and the virtual environments that hold them.
import { existsSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import type { Change, Facet, Host, ResourceKind } from "../../engine/module/index.ts";
import { listInstalled, runPip, runPython, type Pip } from "./running.ts";

export interface Release {
  /** Null for whichever pip will choose. */
  version: string | null;
}

export interface PipOptions {
  words: string[];
}

/** Its id is the JSON text of the program, the user and the package's name. */
export const PYTHON_PACKAGE: ResourceKind<Release, PipOptions> = {
  name: "pip",
  read: async (id, host) => (await read([id], host))[0] ?? null,
  write: (change, host, options) => write([change], host, options),
  batch: { read, write },
  view({ id, before, after }) {
    const [, name] = partsOf(id);
    if (!after) return { lines: [`uninstall ${name} ${before?.version ?? ""}`.trimEnd()] };
    return { lines: [`install ${name} ${after.version ?? ""}`.trimEnd()] };
  },
  doubtOf: ({ id }) =>
    `depends on the Python package ${partsOf(id)[1]}, which a plan does not change`,
  undo: { merge: ({ before }) => before },
};

/** Its id is its folder, and its options are the command that makes one. */
const ENVIRONMENT: ResourceKind<true, { argv: string[] }> = {
  name: "virtualenv",
  read: (id) => existsSync(`${id}/bin/activate`) || null,
  async write({ id, after }, host, options) {
    if (after && options) await runPython(undefined, { argv: [...options.argv, id] }, host);
  },
  view: ({ id }) => ({ lines: [`new virtual environment ${id}`] }),
  doubtOf: ({ id }) => `depends on the virtual environment ${id}, which a plan does not make`,
  undo: { obstacle: () => "others may have put files in it" },
};

export const ENVIRONMENT_FACET: Facet<true, true, { argv: string[] }> = {
  kind: ENVIRONMENT,
  want: (wish) => wish,
};

export function idOf({ program, user }: Pip, name: string): string {
  return JSON.stringify([program, user ?? null, name.toLowerCase().replace(/[-_.]+/g, "-")]);
}

function partsOf(id: string): [pip: Pip, name: string] {
  const [program, user, name] = JSON.parse(id) as [string, string | null, string];
  return [{ program, user: user ?? undefined }, name];
}

async function read(ids: string[], host: Host): Promise<(Release | null)[]> {
  const installed = new Map<string, Release>();
  for (const pip of pipsOf(ids)) {
    for (const [name, version] of await listInstalled(pip, host))
      installed.set(idOf(pip, name), { version });
  }
  return ids.map((id) => installed.get(id) ?? null);
}

async function write(changes: Change<Release>[], host: Host, options?: PipOptions): Promise<void> {
  const words = options?.words ?? [];
  for (const pip of pipsOf(changes.map(({ id }) => id))) {
    const own = changes.filter(({ id }) => isDeepStrictEqual(partsOf(id)[0], pip));
    const removed = own.flatMap(({ id, after }) => (after ? [] : partsOf(id)[1]));
    const added = own.flatMap(({ id, after }) =>
      after ? `${partsOf(id)[1]}${after.version === null ? "" : `==${after.version}`}` : [],
    );
    const consent = words.filter((word) => word === "--break-system-packages");
    if (removed.length > 0)
      await runPip(pip, { argv: ["uninstall", "--yes", ...consent, ...removed] }, host);
    if (added.length > 0) await runPip(pip, { argv: ["install", ...words, ...added] }, host);
  }
}

function pipsOf(ids: string[]): Pip[] {
  const all = ids.map((id) => partsOf(id)[0]);
  return [...new Map(all.map((pip) => [JSON.stringify(pip), pip])).values()];
}
