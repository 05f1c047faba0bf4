import { randomBytes } from "node:crypto";
import { expect } from "vitest";
import { toPlain } from "../../apis/values/plain.ts";
import type { Value } from "../../apis/values/value.ts";
import type { Client, NewEvent } from "../../client/client.ts";
import { EVERYWHERE, object } from "./manifests.ts";

/** As a JSON client sees them, so that a test can read any field. */
const fieldsOf = (value: Value) => JSON.parse(JSON.stringify(toPlain(value)));

/** A namespace of a test's own, seen through the client library. */
export async function namespaceIn(api: Client, spec: object = {}) {
  const namespace = `t${randomBytes(4).toString("hex")}`;
  await api.create(object("Namespace", namespace, { ...EVERYWHERE, ...spec }));

  const list = async (kind: string, selector?: string) => {
    const { items } = await api.list({ kind, namespace, selector });
    const plain = items.map(({ metadata, spec, status }) => ({
      name: metadata.name,
      createdAt: Date.parse(metadata.createdAt ?? ""),
      labels: metadata.labels,
      spec: fieldsOf(spec),
      status: fieldsOf(status ?? null),
    }));
    return plain.sort((a, b) => a.createdAt - b.createdAt);
  };
  const status = async (kind: string, name: string) =>
    (await list(kind)).find((it) => it.name === name)?.status;

  return {
    namespace,
    list,
    status,
    apply: (...objects: [kind: string, name: string, spec: object, metadata?: object][]) =>
      api.apply({
        objects: objects.map(([kind, name, spec, metadata]) =>
          object(kind, name, spec, { namespace, ...metadata }),
        ),
      }),
    emit: (type: string, more: Partial<NewEvent> = {}) => api.emit({ namespace, type, ...more }),
    events: async (type: string) => (await list("Event")).filter((it) => it.spec.type === type),
    state: async (kind: string, name: string) => (await status(kind, name))?.conditions[0].reason,
    /** Waits until at least this many Runs have ended, and returns all that there are. */
    async ended(count: number, selector?: string) {
      const endings = async () => (await list("Run", selector)).filter((it) => it.status?.endedAt);
      await expect.poll(async () => (await endings()).length).toBeGreaterThanOrEqual(count);
      return list("Run", selector);
    },
  };
}
