import type { Event } from "../../apis/kinds/event.ts";
import type { SpecOf } from "../../apis/kinds/kind.ts";
import { referenceTo } from "../../apis/object.ts";
import type { Labels } from "../../apis/selector.ts";
import type { Cache } from "../state/cache.ts";
import { objectId } from "../state/records.ts";
import type { Operation } from "../store/store.ts";
import { generatedObject } from "./edits.ts";

export type EventSpec = Omit<SpecOf<typeof Event>, "data"> & { data?: unknown; labels?: Labels };

/** The write that raises an Event. It goes in the transaction of the change that it tells of. */
export function raiseEvent(
  cache: Cache,
  namespace: string,
  { labels, ...spec }: EventSpec,
): Operation {
  const name = spec.type.replaceAll("/", "-");
  const event = generatedObject(cache, { kind: "Event", namespace, name }, spec, labels);
  return cache.objects.put(objectId(referenceTo(event)), event);
}
