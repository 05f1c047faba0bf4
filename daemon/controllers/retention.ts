import { Event } from "../../apis/kinds/event.ts";
import { Run } from "../../apis/kinds/run.ts";
import { isNeededByResource } from "../environments/phases.ts";
import { awaitedByBus } from "../bus/event-log.ts";
import { removeObject } from "../objects/edits.ts";
import { isFinished } from "../runs/run-records.ts";
import { referenceOf, type ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { groupOf, type Row } from "../state/table.ts";
import { specIn } from "../state/world.ts";
import type { Controller, Leadership } from "./controller.ts";

const CHECK_EVERY_MS = 60_000;
/** Changes are gathered for this long, which also lets a CLI finish reading a Run that ended. */
const GATHER_MS = 2000;
/** A Run takes several operations to remove, and an Event two. */
const AT_ONCE = { runs: 10, events: 50 };

/** Drops old Runs and Events. Keys are `Run/namespace` and `Event/namespace`. */
export function retentionController(leadership: Leadership): Controller {
  const { state } = leadership;
  const { cache } = state;
  const isHistory = (group: string): boolean => /^(Run|Event)\//.test(group);
  const keys = (): string[] => cache.objects.groupNames().filter(isHistory);
  /** For each key, what the last pass found to be surplus, and when the next is due. */
  const condemned = new Map<string, { ids: Set<string>; dueAt: number }>();

  return {
    name: "retention",
    keys,
    watch: (enqueue) => {
      const onChange = (id: string): void => {
        if (isHistory(id)) enqueue(groupOf(id));
        else if (id.startsWith("Config/")) keys().forEach(enqueue);
      };
      return [cache.objects.subscribe(onChange), cache.statuses.subscribe(onChange)];
    },
    reconcile: async (key) => {
      const earlier = condemned.get(key);
      if (earlier && earlier.dueAt > performance.now()) return earlier.dueAt - performance.now();
      condemned.delete(key);

      const surplus = surplusIn(state, key).map(({ id }) => id);
      const doomed = surplus.filter((id) => earlier?.ids.has(id));
      const spared = surplus.filter((id) => !earlier?.ids.has(id));
      while (doomed.length > 0) {
        const ids = doomed.splice(0, key.startsWith(Event.name) ? AT_ONCE.events : AT_ONCE.runs);
        await leadership.write(
          [],
          ids.flatMap((id) => removeObject(cache, referenceOf(id))),
        );
      }
      if (cache.objects.inGroup(key).length === 0) return undefined;
      condemned.set(key, { ids: new Set(spared), dueAt: performance.now() + GATHER_MS });
      return spared.length > 0 ? GATHER_MS : CHECK_EVERY_MS;
    },
  };
}

function surplusIn(state: State, group: string): Row<ObjectRecord>[] {
  const { cache, world } = state;
  const isAwaited = awaitedByBus(state);
  const isEvents = group.startsWith(Event.name);
  const { keep, maxAge } = isEvents ? world.settings.events : world.settings.runs;
  const oldest = new Date(Math.max(0, Date.now() - maxAge)).toISOString();
  const counts = new Map<string, number>();
  return cache.objects
    .inGroup(group)
    .filter(({ id }) => isEvents || isFinished(cache, referenceOf(id)))
    .sort((a, b) => b.createRevision - a.createRevision)
    .filter(({ value }) => {
      const series = isEvents ? "" : specIn(Run, value).taskBook;
      const count = (counts.get(series) ?? 0) + 1;
      counts.set(series, count);
      const isSurplus = count > keep || value.metadata.createdAt < oldest;
      return isSurplus && (isEvents || !isNeededByResource(cache, value));
    })
    .filter((row) => !(isEvents && isAwaited(row)));
}
