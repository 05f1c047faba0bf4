import { isDeepStrictEqual } from "node:util";
import type { ObjectMessage } from "../../apis/rpc/objects.ts";
import { readableNamespaces } from "../access/roles.ts";
import type { Cache } from "../state/cache.ts";
import type { ObjectEvent } from "../state/history.ts";
import type { State } from "../state/state.ts";
import { eventsAfter, filterOf, snapshotToMessage, type Filter, type Query } from "./reading.ts";
import { expired, revisionOf, versionAt } from "./versions.ts";

/** A quiet watch is told how far it has come this often, so that it can resume from there. */
const BOOKMARK_EVERY_MS = 5000;

interface WatchEvent {
  type: "added" | "modified" | "deleted";
  object: ObjectMessage;
}

export interface WatchUpdate {
  events: WatchEvent[];
  resourceVersion: string;
}

/** Yields the events of one revision at a time, so that a watch can resume after any update. */
export async function* watchObjects(
  state: State,
  filter: Filter,
  fromVersion: string,
  signal: AbortSignal,
): AsyncGenerator<WatchUpdate> {
  const { cache } = state;
  await state.sync();
  let cursor = fromVersion === "" ? cache.revision : revisionOf(cache, fromVersion);
  let lastSentAt = -Infinity;

  while (!signal.aborted) {
    const revisions = new Map<number, WatchEvent[]>();
    for (const change of eventsAfter(cache, cursor)) {
      const event = eventOf(cache, filter, change);
      if (!event) continue;
      const events = revisions.get(change.revision) ?? [];
      revisions.set(change.revision, events);
      events.push(event);
    }
    cursor = cache.revision;

    const isBookmarkDue = performance.now() - lastSentAt >= BOOKMARK_EVERY_MS;
    if (revisions.size === 0 && isBookmarkDue) revisions.set(cursor, []);
    for (const [revision, events] of revisions) {
      yield { events, resourceVersion: versionAt(cache, revision) };
      lastSentAt = performance.now();
    }
    await state.until(() => cache.revision > cursor, BOOKMARK_EVERY_MS, signal);
  }
}

/** It ends when the user's namespaces change, since no events could make up for that. */
export async function* watchReadable(
  state: State,
  query: Query & { resourceVersion: string },
  user: string,
  signal: AbortSignal,
): AsyncGenerator<WatchUpdate> {
  await state.sync();
  const readable = readableNamespaces(state.world, user);
  const filter = filterOf(query, readable);
  for await (const update of watchObjects(state, filter, query.resourceVersion, signal)) {
    if (!isDeepStrictEqual(readableNamespaces(state.world, user), readable)) {
      throw expired(`the namespaces that ${user} may read have changed`);
    }
    yield update;
  }
}

function eventOf(cache: Cache, filter: Filter, change: ObjectEvent): WatchEvent | undefined {
  const { before, after, revision } = change;
  if (filter.matches(after)) {
    const type = filter.matches(before) ? "modified" : "added";
    return { type, object: snapshotToMessage(cache, after) };
  }
  if (!filter.matches(before)) return undefined;
  const last = { ...before, object: { ...before.object, modRevision: revision } };
  return { type: "deleted", object: snapshotToMessage(cache, last) };
}
