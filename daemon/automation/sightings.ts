// The Events that a Trigger sees, and what it sees of them.
import { typeMatcher } from "../../apis/events.ts";
import { compareText } from "../../apis/fleet.ts";
import { Event } from "../../apis/kinds/event.ts";
import { Namespace } from "../../apis/kinds/namespace.ts";
import { Run } from "../../apis/kinds/run.ts";
import { Trigger } from "../../apis/kinds/trigger.ts";
import { referenceTo, SYSTEM_NAMESPACE } from "../../apis/object.ts";
import { selects } from "../../apis/selector.ts";
import { encodeValue } from "../../apis/values/codec.ts";
import { mapFromPlain } from "../../apis/values/plain.ts";
import { isMap, textOf } from "../../apis/values/value.ts";
import type { Cache } from "../state/cache.ts";
import { objectId, type Body, type ObjectRecord } from "../state/records.ts";
import type { Row } from "../state/table.ts";
import { specIn } from "../state/world.ts";
import type { CursorRecord, Sighting } from "./records.ts";

export type Position = Pick<CursorRecord, "revision" | "id">;

const matchers = new WeakMap<Body, (type: string) => boolean>();

export function positionOf({ createRevision, id }: Row<ObjectRecord>): Position {
  return { revision: createRevision, id };
}

export function comparePositions(a: Position, b: Position): number {
  return a.revision - b.revision || compareText(a.id, b.id);
}

/** By all that needs no expression. */
export function mayMatch(cache: Cache, trigger: ObjectRecord, event: Row<ObjectRecord>): boolean {
  const { event: globs, selector } = specIn(Trigger, trigger);
  const matcher = matchers.get(trigger.body) ?? typeMatcher(globs);
  matchers.set(trigger.body, matcher);
  const { namespace, labels } = event.value.metadata;
  const isVisible =
    namespace === trigger.metadata.namespace ||
    (namespace === SYSTEM_NAMESPACE && event.createRevision >= seesSystemFrom(cache, trigger));
  return (
    isVisible &&
    matcher(specIn(Event, event.value).type) &&
    (!selector || selects(selector, labels))
  );
}

/** The revision of the permission, which does not reach back to older Events. */
export function seesSystemFrom({ objects }: Cache, trigger: ObjectRecord): number {
  const name = referenceTo(trigger).namespace;
  if (name === SYSTEM_NAMESPACE) return 0;
  const home = objects.row(objectId({ kind: Namespace.name, namespace: "", name }));
  return home && specIn(Namespace, home.value).systemEvents ? home.editRevision : Infinity;
}

/** In the order in which they were stored. */
export function eventsAfter(
  cache: Cache,
  trigger: ObjectRecord,
  position: Position,
): Row<ObjectRecord>[] {
  return [...new Set([referenceTo(trigger).namespace, SYSTEM_NAMESPACE])]
    .flatMap((namespace) => cache.objects.inGroup(`${Event.name}/${namespace}`))
    .filter((event) => event.createRevision >= position.revision)
    .filter((event) => comparePositions(positionOf(event), position) > 0)
    .filter((event) => mayMatch(cache, trigger, event))
    .sort((a, b) => comparePositions(positionOf(a), positionOf(b)));
}

export function sightingOf(cache: Cache, event: ObjectRecord): Sighting {
  const { name, namespace, labels, createdAt: time } = event.metadata;
  const { type, summary, node, data = new Map() } = specIn(Event, event);
  const seen = { name, namespace, type, summary, node: node ?? null, data, labels, time };
  return { event: encodeValue(mapFromPlain(seen)), node, chain: chainOf(cache, event) };
}

function chainOf({ objects }: Cache, event: ObjectRecord): string[] {
  const { type, data } = specIn(Event, event);
  if (!isMap(data)) return [];
  if (type.startsWith("trigger/")) {
    return [data.get("triggers")].flat().flatMap((name) => textOf(name) ?? []);
  }
  const runNamed = (name = ""): ObjectRecord | undefined =>
    objects.get(objectId({ ...referenceTo(event), kind: Run.name, name }));
  const run = /^(run|step)\//.test(type) ? runNamed(textOf(data.get("run"))) : undefined;
  const origin = run && (runNamed(specIn(Run, run).reverts) ?? run);
  return (origin && specIn(Run, origin).triggers) ?? [];
}
