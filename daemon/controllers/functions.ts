import { FunctionKind } from "../../apis/kinds/function.ts";
import { Runtime, type RuntimeStatus } from "../../apis/kinds/runtime.ts";
import { Service } from "../../apis/kinds/service.ts";
import { referenceTo } from "../../apis/object.ts";
import { becomingOf } from "../functions/becoming.ts";
import { planBuilds } from "../functions/building.ts";
import { buildIdOf } from "../functions/recipes.ts";
import { signingKeyOf } from "../functions/signing.ts";
import { functionStatus } from "../functions/status.ts";
import { putObject, removeObject } from "../objects/edits.ts";
import { holdOf } from "../runs/hold.ts";
import { inAllNamespaces } from "../services/catalog.ts";
import { Hosts } from "../services/hosts.ts";
import { objectId, referenceOf, type ObjectRecord } from "../state/records.ts";
import { specIn } from "../state/world.ts";
import type { Operation } from "../store/store.ts";
import type { Controller, Leadership } from "./controller.ts";

/** The key of all that is not one Function's status. Each change set has every controller look again. */
const ALL = "all";
const FUNCTIONS_A_WRITE = 200;
const BUILDS_A_WRITE = 50;

/** Has Functions built, makes their Services and Components, and writes status. Keys are their ids. */
export function functionsController(leadership: Leadership): Controller {
  const { state, peer, term, gossip } = leadership;
  const { cache } = state;
  const hosts = new Hosts(state, gossip);
  const functions = (): ObjectRecord[] => inAllNamespaces(state.world, FunctionKind);
  const idOf = (record: ObjectRecord): string => objectId(referenceTo(record));
  const keys = (): string[] => [ALL, ...functions().map(idOf)];

  async function objectWrites(): Promise<Operation[]> {
    const changes = functions()
      .flatMap((fn) => becomingOf(state, fn) ?? [])
      .slice(0, FUNCTIONS_A_WRITE);
    const written = changes.flatMap((it) => it.written);
    const removed = changes.flatMap((it) => it.removed);
    return [
      ...(await Promise.all(written.map((record) => putObject(state, record)))),
      ...removed.flatMap((record) => removeObject(cache, referenceTo(record))),
    ];
  }

  /** One that nothing has used has no status, so that a cluster without Functions is left alone. */
  async function showRuntimes(): Promise<void> {
    const used = functions().map((fn) => specIn(FunctionKind, fn).runtime);
    for (const runtime of state.world.list(Runtime)) {
      const { name } = runtime.metadata;
      const count = used.filter((it) => it === name).length;
      if (count === 0 && !cache.statuses.row(idOf(runtime))) continue;
      const failing = hosts.failuresOf(name);
      const status: RuntimeStatus = {
        signingKey: signingKeyOf(await peer.keys.current()),
        functions: count,
        failing: failing.length > 0 ? Object.fromEntries(failing) : undefined,
      };
      if (cache.objects.row(idOf(runtime))) await leadership.setStatus(idOf(runtime), status);
    }
  }

  async function reconcileAll(): Promise<number | undefined> {
    if (holdOf(cache)) return undefined;
    await showRuntimes();
    if ((await objectWrites()).length > 0) {
      await peer.writer.write("", async () => {
        return { guards: [term.fence], operations: await objectWrites(), answer: {} };
      });
    }
    const { changes, againInMs } = planBuilds(state, hosts, Date.now());
    const some = [...changes].slice(0, BUILDS_A_WRITE);
    if (some.length === 0) return againInMs;
    await leadership.write(
      some.map(([id]) => cache.builds.unchanged(id)),
      some.map(([id, build]) => (build ? cache.builds.put(id, build) : cache.builds.remove(id))),
    );
    return 0;
  }

  return {
    name: "functions",
    keys,
    watch: (enqueue) => [
      ...[cache.head, cache.pauses, cache.capacities, cache.drains, gossip].map((source) =>
        source.subscribe(() => keys().forEach(enqueue)),
      ),
      cache.builds.subscribe((id) => {
        enqueue(ALL);
        for (const fn of functions()) if (buildIdOf(state.world, fn) === id) enqueue(idOf(fn));
      }),
      cache.statuses.subscribe((id) => {
        const reference = referenceOf(id);
        if (reference.kind === Service.name)
          enqueue(objectId({ ...reference, kind: FunctionKind.name }));
      }),
    ],
    reconcile: async (id) => {
      if (id === ALL) return reconcileAll();
      const fn = cache.objects.get(id);
      if (fn) await leadership.setStatus(id, functionStatus(state, hosts, fn));
      return undefined;
    },
  };
}
