import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { afterAll } from "vitest";
import type { TendObject } from "../../apis/object.ts";
import { toPlain } from "../../apis/values/plain.ts";
import { readIfAny, type TestCluster } from "./cluster.ts";
import { EVERYWHERE, object } from "./manifests.ts";
import { makeFolder, removeFolder } from "./temporary.ts";

/** A value that each encoding spells differently, around a core that none but base64 and hex alters. */
export function newMarker() {
  const core = randomBytes(9).toString("hex");
  const value = `"${core}/ ü`;
  const base64 = [0, 1, 2].map((skip) =>
    Buffer.from(core.slice(skip, skip + 15)).toString("base64"),
  );
  const forms = [core, core.toUpperCase(), Buffer.from(core).toString("hex"), ...base64];
  return { value, isIn: (text: string | Buffer) => forms.some((form) => text.includes(form)) };
}

export type Marker = ReturnType<typeof newMarker>;

/** The files under a folder that hold it. One that goes away meanwhile holds nothing. */
export function filesWith(marker: Marker, folder: string) {
  const holds = (path: string) => {
    try {
      return marker.isIn(readFileSync(path));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ENOENT") return false;
      throw error;
    }
  };
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter(holds)
    .map((path) => relative(folder, path));
}

/** Gives each test a namespace and a folder of its own. Call it before the cluster is declared. */
export function useSpaces(clusterOf: () => TestCluster) {
  const root = makeFolder();
  afterAll(() => removeFolder(root));

  return async (namespace: string) => {
    const { api } = clusterOf();
    await api.create(object("Namespace", namespace, EVERYWHERE));
    const make = (kind: string) => (name: string, spec: object) =>
      object(kind, name, { target: { nodes: ["n1"] }, ...spec }, { namespace });
    const path = (name: string) => join(root, `${namespace}-${name}`);
    return {
      namespace,
      path,
      read: (name: string) => readIfAny(path(name)),
      secret: make("Secret"),
      variable: make("Variable"),
      book: make("TaskBook"),
      write: (name: string, content: string) => ({ file: { path: path(name), content } }),
      async apply(...objects: TendObject[]) {
        const outcome = await api.apply({ objects });
        const reports = await Promise.all(outcome.runs.map((run) => api.follow(run)));
        return { ...outcome, run: reports[0] };
      },
      async run(spec: object) {
        const name = `run-${randomBytes(3).toString("hex")}`;
        await api.create(object("Run", name, spec, { namespace }));
        return api.follow({ namespace, name });
      },
      /** As `TASKBOOK NODES`, of those that a change of inputs started. */
      async unbiddenRuns() {
        const { items } = await api.list({ kind: "Run", namespace });
        const specs = items.map(({ spec }) => toPlain(spec) as Record<string, string>);
        const unbidden = specs.filter(({ reason }) => reason === "inputsChanged");
        return unbidden.map(({ taskBook, nodes }) => `${taskBook} ${String(nodes)}`).sort();
      },
      async readiness(kind: string, name: string) {
        const { status } = await api.get({ kind, namespace, name });
        const { conditions = [] } = toPlain(status ?? new Map()) as {
          conditions?: { reason: string; message: string }[];
        };
        return conditions[0];
      },
    };
  };
}
