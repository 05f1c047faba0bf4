import { Environment } from "../../apis/kinds/environment.ts";
import { Node, type NodeStatus } from "../../apis/kinds/node.ts";
import { Resource } from "../../apis/kinds/resource.ts";
import { Run } from "../../apis/kinds/run.ts";
import { concludeDiscovery, discoveryDueAt, startDiscovery } from "../environments/discovery.ts";
import { expiryOf } from "../environments/expiry.ts";
import { checkUp } from "../environments/health/checkup.ts";
import { verdictOnNode, type Verdict } from "../environments/health/probes.ts";
import { Renderings } from "../environments/health/renderings.ts";
import { Sentries } from "../environments/health/sentries.ts";
import { memberOf } from "../environments/layout.ts";
import { operate } from "../environments/operating.ts";
import { environmentId } from "../environments/phases.ts";
import { statusWrites } from "../environments/status.ts";
import { HOLD } from "../runs/hold.ts";
import { PinReader } from "../runs/jobs.ts";
import { isFinished } from "../runs/run-records.ts";
import { objectId, referenceOf, type ObjectRecord } from "../state/records.ts";
import type { Controller, Leadership } from "./controller.ts";

/** What hinders an expiry is in other Environments. */
const HINDERED_RETRY_MS = 2000;

/** Brings Environments up and down, and keeps their record true. Keys are their ids. */
export function environmentsController(leadership: Leadership): Controller {
  const { state, peer } = leadership;
  const { cache } = state;
  const keys = (): string[] => cache.objects.rows(`${Environment.name}/`).map(({ id }) => id);
  const pins = new PinReader(state.blobs);
  const renderings = new Map<string, Renderings>();
  let wake: ((id: string) => void) | undefined;
  const lookAtNode = (name: string): Verdict => {
    const status = cache.statuses.get(objectId({ kind: Node.name, namespace: "", name }));
    return verdictOnNode((status as NodeStatus | undefined)?.health);
  };
  const sentries = new Sentries(peer.secrets, lookAtNode, (id) => wake?.(id));

  async function reconcile(id: string, environment: ObjectRecord): Promise<number | undefined> {
    const progress = await operate(leadership, pins, environment);
    const unchanged = cache.objects.unchanged(id);
    const expiry = expiryOf(state, environment);
    const dueAt = discoveryDueAt(state, environment) ?? Infinity;
    const chore =
      expiry.write ??
      (await concludeDiscovery(state, environment)) ??
      (dueAt <= Date.now() ? await startDiscovery(state, environment) : undefined);
    if (chore) {
      await leadership.write([unchanged, ...chore.guards], chore.operations);
      return 0;
    }

    const own = renderings.get(id) ?? new Renderings(peer.sifter);
    renderings.set(id, own);
    const checkup = await checkUp(state, environment, { sentries, renderings: own });
    await leadership.writeAll(statusWrites(state, environment, { checkup, expiry, progress }));

    const { at = Infinity, hindrance } = expiry;
    const expiresInMs = hindrance === undefined ? at - Date.now() : HINDERED_RETRY_MS;
    const againInMs = Math.min(dueAt - Date.now(), progress ? Infinity : expiresInMs);
    return againInMs === Infinity ? undefined : Math.max(0, againInMs);
  }

  return {
    name: "environments",
    keys,
    watch: (enqueue) => {
      wake = enqueue;
      return [...watchFor(leadership, enqueue, keys), () => sentries.stop()];
    },
    reconcile: async (id) => {
      const environment = cache.objects.get(id);
      if (environment) return reconcile(id, environment);
      sentries.keep(id, []);
      renderings.delete(id);
      return undefined;
    },
  };
}

function watchFor(
  { state: { cache } }: Leadership,
  enqueue: (id: string) => void,
  keys: () => string[],
): (() => void)[] {
  /** The Environment that each Resource was last in, which hears of it when that leaves. */
  const homes = new Map<string, string>();
  const onResource = (id: string): void => {
    const record = cache.objects.get(id);
    const before = homes.get(id);
    if (before !== undefined) enqueue(before);
    if (!record) return void homes.delete(id);
    const home = environmentId(referenceOf(id).namespace, memberOf(record).spec.environment);
    homes.set(id, home);
    enqueue(home);
  };
  const onRun = (id: string): void => {
    const run = referenceOf(id);
    const name = run.kind === Run.name && cache.objects.get(id)?.metadata.labels["environment"];
    if (name && isFinished(cache, run)) enqueue(environmentId(run.namespace, name));
  };
  for (const { id } of cache.objects.rows(`${Resource.name}/`)) onResource(id);
  return [
    cache.objects.subscribe((id) => {
      if (id.startsWith(`${Environment.name}/`)) enqueue(id);
      if (id.startsWith(`${Resource.name}/`)) onResource(id);
    }),
    cache.statuses.subscribe(onRun),
    cache.operations.subscribe((id) => {
      // Its outputs may be in the endpoints of others.
      const neighbours = cache.objects.inGroup(`${Environment.name}/${referenceOf(id).namespace}`);
      const hasEnded = cache.operations.get(id)?.recent[0]?.phase !== "running";
      for (const key of hasEnded ? neighbours.map((it) => it.id) : [id]) enqueue(key);
    }),
    cache.discoveries.subscribe(enqueue),
    cache.pauses.subscribe((id) => id === HOLD && keys().forEach(enqueue)),
  ];
}
