import type { TendObject } from "../../../apis/object.ts";
import { pause } from "../../../apis/waiting.ts";
import type { Client, Listing, Query } from "../../../client/client.ts";

const RETRY_MS = 500;

export interface Watcher {
  onListing(listing: Listing): void;
  onChange(object: TendObject): void;
}

/** Lists and then watches. Only when the client gives up resuming does it list again. */
export async function keepWatching(
  client: Client,
  query: Query,
  watcher: Watcher,
  signal: AbortSignal,
) {
  while (!signal.aborted) {
    try {
      const listing = await client.list(query);
      watcher.onListing(listing);
      const { resourceVersion } = listing;
      for await (const { object } of client.watch({ ...query, resourceVersion }, signal)) {
        watcher.onChange(object);
      }
    } catch {
      await pause(RETRY_MS, signal);
    }
  }
}

/** Shows each version of each object, some more than once. */
export function observe(
  client: Client,
  query: Query,
  signal: AbortSignal,
  see: Watcher["onChange"],
) {
  void keepWatching(
    client,
    query,
    { onListing: ({ items }) => items.forEach(see), onChange: see },
    signal,
  );
}

export function revisionOf(resourceVersion = "") {
  return Number(resourceVersion.split("-").at(-1));
}
