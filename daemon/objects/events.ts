import { MAX_EVENT_BYTES } from "../../apis/events.ts";
import type { Event } from "../../apis/kinds/event.ts";
import type { SpecOf } from "../../apis/kinds/kind.ts";
import { referenceTo } from "../../apis/object.ts";
import type { ProblemData } from "../../apis/problem.ts";
import type { Labels } from "../../apis/selector.ts";
import type { Cache } from "../state/cache.ts";
import { objectId, type ObjectRecord } from "../state/records.ts";
import type { Operation } from "../store/store.ts";
import { generatedObject } from "./edits.ts";

export type EventSpec = Omit<SpecOf<typeof Event>, "data"> & { data?: unknown; labels?: Labels };

/** The write that raises an Event. It goes in the transaction of the change that it tells of. */
export function raiseEvent(
  cache: Cache,
  namespace: string,
  { labels, ...spec }: EventSpec,
): Operation {
  const name = stemOfEvent(spec.type);
  const event = generatedObject(cache, { kind: "Event", namespace, name }, spec, labels);
  return cache.objects.put(objectId(referenceTo(event)), event);
}

/** What the names of Events of a type start with. */
export function stemOfEvent(type: string): string {
  return type.replace(/[^\w.-]/g, "-").replace(/^[._-]+/, "") || "event";
}

/** Triggers keep copies of Events, and put them into Runs. */
export function oversizeOf({ metadata, body }: ObjectRecord): ProblemData | undefined {
  if (Buffer.byteLength(JSON.stringify(metadata) + body.spec) <= MAX_EVENT_BYTES) return undefined;
  const message = `an Event may hold at most ${MAX_EVENT_BYTES / 1024} KiB`;
  return { code: "LimitExceeded", message, remedy: "Give it less data." };
}
