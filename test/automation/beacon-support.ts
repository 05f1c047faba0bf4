import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, vi } from "vitest";
import { toPlain } from "../../apis/values/plain.ts";
import { readIfAny, type TestCluster } from "../support/cluster.ts";
import { EVERYWHERE, object } from "../support/manifests.ts";

const PATIENCE = { timeout: 20_000, interval: 50 };

/** A namespace and a folder for one test. What it puts there targets n2 unless it says otherwise. */
export async function site(cluster: TestCluster, namespace: string) {
  const { api } = cluster;
  const folder = join(cluster.folder, "sites", namespace);
  mkdirSync(folder, { recursive: true });
  await api.create(object("Namespace", namespace, EVERYWHERE));

  const status = async (name: string, kind = "Beacon") =>
    toPlain((await api.get({ kind, namespace, name })).status ?? null);
  /** Those of its Beacons, in the order in which they were raised. */
  const events = async () =>
    (await api.list({ kind: "Event", namespace })).items
      .sort((a, b) => revisionOf(a) - revisionOf(b))
      .map(({ metadata, spec }) => ({ ...metadata, ...toPlain(spec) }))
      .filter(({ data }) => data?.beacon);

  return {
    status,
    events,
    types: async () => (await events()).map(({ type }) => type),
    changed: async () =>
      (await events()).flatMap(({ data }) => data.result.changes.map(({ path }) => path)),
    runs: async () =>
      (await api.list({ kind: "Run", namespace })).items.map((it) => it.status?.get("phase")),
    path: (name: string) => join(folder, name),
    async put(kind: string, name: string, spec: object, labels = {}) {
      const target = kind === "Trigger" ? undefined : { nodes: ["n2"] };
      const objects = [object(kind, name, { target, ...spec }, { namespace, labels })];
      await api.apply({ objects, contents: new Map() });
    },
    running: (name: string) =>
      vi.waitFor(
        async () => expect(await status(name)).toMatchObject({ conditions: [{ status: "True" }] }),
        PATIENCE,
      ),
    /** Counts how often a check has run. */
    counter() {
      const path = join(folder, "rounds");
      const count = () => readIfAny(path)?.length ?? 0;
      const more = (rounds: number, from = count()) =>
        vi.waitUntil(() => count() >= from + rounds, PATIENCE);
      return { note: `echo >> ${path}`, more };
    },
  };
}

function revisionOf({ metadata }) {
  return Number(/\d+$/.exec(metadata.resourceVersion)?.[0]);
}
