import { Service } from "../../apis/kinds/service.ts";
import type { Load } from "../ingress/orders.ts";
import { holdOf } from "../runs/hold.ts";
import { decide, startingAt, type Memory, type Sample } from "../services/autoscaler.ts";
import { canvass } from "../services/canvass.ts";
import { findService } from "../services/catalog.ts";
import { rosterOf } from "../services/entry-making.ts";
import { reportOf } from "../services/hosts.ts";
import { sizeOf } from "../services/sizing.ts";
import { parseRecord } from "../state/records.ts";
import { groupOf } from "../state/table.ts";
import { specIn } from "../state/world.ts";
import type { Controller, Leadership } from "./controller.ts";

const ALL = "all";
const SAMPLE_EVERY_MS = 1000;
const NO_LOAD: Load = { arrivals: 0, departures: 0, turnaroundMs: 0, presenceMs: 0, backlog: 0 };

interface Reading {
  atMs: number;
  loads: Map<string, Load>;
}

/** Asks the ingress nodes for their loads each second, while any Service that may scale is awake. */
export function scalingController(leadership: Leadership): Controller {
  const { state } = leadership;
  const { cache } = state;
  const watched = new Map<string, Memory | undefined>();
  /** The last two of each ingress node. */
  let readings = new Map<string, [now: Reading, before: Reading | undefined]>();
  let sampledAt = -Infinity;

  function readyOf(id: string): number {
    const { instances = [] } = rosterOf(state, id) ?? {};
    return instances.filter((it) => reportOf(cache, id, it)?.phase === "ready").length;
  }

  function isWorthWatching(id: string): boolean {
    const [service, roster] = [findService(state.world, id), rosterOf(state, id)];
    const scale = service && specIn(Service, service).scale;
    if (!scale || !roster || scale.min === scale.max) return false;
    return sizeOf(roster, scale) > 0 || readyOf(id) > 0;
  }

  async function read(): Promise<void> {
    const answers = await canvass(leadership, ["ingress"], { kind: "loads" });
    const atMs = performance.now();
    readings = new Map(
      answers.map(([node, text]) => {
        const loads = new Map(Object.entries(parseRecord<Record<string, Load>>(text)));
        return [node, [{ atMs, loads }, readings.get(node)?.[0]]];
      }),
    );
  }

  function sampleOf(id: string): Sample {
    const sum = { perSecond: 0, present: 0, backlog: 0, ended: 0, turnaroundMs: 0 };
    for (const [now, before] of readings.values()) {
      const load = now.loads.get(id) ?? NO_LOAD;
      sum.backlog += load.backlog;
      if (!before) continue;
      const last = before.loads.get(id) ?? NO_LOAD;
      // A node that has restarted counts from 0 again.
      const earlier = last.arrivals > load.arrivals ? NO_LOAD : last;
      const elapsedMs = now.atMs - before.atMs;
      sum.perSecond += (1000 * (load.arrivals - earlier.arrivals)) / elapsedMs;
      sum.present += (load.presenceMs - earlier.presenceMs) / elapsedMs;
      sum.ended += load.departures - earlier.departures;
      sum.turnaroundMs += load.turnaroundMs - earlier.turnaroundMs;
    }
    const turnaroundMs = sum.turnaroundMs / Math.max(sum.ended, 1);
    return { ...sum, turnaroundMs, atMs: performance.now(), ready: readyOf(id) };
  }

  async function scale(id: string): Promise<void> {
    const [service, roster] = [findService(state.world, id), rosterOf(state, id)];
    if (!service || !roster || !isWorthWatching(id)) return void watched.delete(id);
    const { scale, concurrency } = specIn(Service, service);
    const size = sizeOf(roster, scale);
    const before = { ...(watched.get(id) ?? startingAt(size, performance.now())), size };
    const { memory, reason } = decide(before, sampleOf(id), { ...scale, concurrency });
    watched.set(id, memory);
    if (reason === undefined) return;
    const scaling = { size: memory.size, reason, at: new Date().toISOString() };
    // If the roster has changed meanwhile, the next sample decides again.
    await state.commit({
      guards: [leadership.term.fence, cache.rosters.unchanged(id)],
      operations: [cache.rosters.put(id, { ...roster, scaling })],
    });
  }

  return {
    name: "scaling",
    keys: () => [ALL],
    watch: (enqueue) => {
      const consider = (id: string): void => {
        if (watched.has(id) || !isWorthWatching(id)) return;
        watched.set(id, undefined);
        enqueue(ALL);
      };
      const considerAll = (): void => cache.rosters.rows().forEach(({ id }) => consider(id));
      considerAll();
      return [
        cache.head.subscribe(considerAll),
        cache.rosters.subscribe(consider),
        cache.hostings.subscribe((id) => consider(groupOf(id))),
      ];
    },
    reconcile: async () => {
      if (watched.size === 0) return undefined;
      const waitMs = sampledAt + SAMPLE_EVERY_MS - performance.now();
      if (waitMs > 0) return waitMs;
      sampledAt = performance.now();
      await read();
      // Silence is not idleness.
      if (readings.size === 0 || holdOf(cache)) return SAMPLE_EVERY_MS;
      for (const id of [...watched.keys()]) await scale(id);
      return 0;
    },
  };
}
