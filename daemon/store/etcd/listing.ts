import type { IRangeResponse } from "etcd3";
import { historyCompacted } from "../problems.ts";
import type { CallOptions, Entry, Listing } from "../store.ts";
import type { Cluster } from "./cluster.ts";
import { says } from "./failures.ts";
import type { Keyspace } from "./keyspace.ts";

const FIRST_PAGE_KEYS = 32;
const MAX_PAGE_KEYS = 1024;
const PAGE_BYTES = 4 * 1024 * 1024;
const PAGE_PATIENCE_MS = 750;
const TRIES = 3;

type ListOptions = CallOptions & { keysOnly?: boolean };

/** Reads page by page at one revision. The timeout is for each page. */
export async function listPrefix(
  cluster: Cluster,
  keys: Keyspace,
  prefix: string,
  options: ListOptions = {},
): Promise<Listing> {
  for (let tries = 1; ; tries++) {
    const listing: Listing = { entries: [], revision: 0 };
    try {
      for await (const page of pagesOf(cluster, keys.range(prefix), options)) {
        listing.revision ||= Number(page.header.revision);
        listing.entries.push(...page.kvs.map((pair): Entry => keys.entryOf(pair)));
      }
      return listing;
    } catch (error) {
      if (!says(error, "has been compacted")) throw error;
      if (tries === TRIES) throw historyCompacted(listing.revision);
    }
  }
}

async function* pagesOf(
  cluster: Cluster,
  range: { key: Buffer; range_end: Buffer },
  options: ListOptions,
): AsyncIterable<IRangeResponse> {
  const request = { ...range, keys_only: options.keysOnly, limit: FIRST_PAGE_KEYS, revision: 0 };
  while (true) {
    const page = await cluster.ask((endpoint, signal) => endpoint.call("range", request, signal), {
      timeoutMs: options.timeoutMs,
      patienceMs: PAGE_PATIENCE_MS,
    });
    yield page;

    const last = page.kvs.at(-1);
    if (!page.more || !last) return;
    request.key = Buffer.concat([last.key, Buffer.of(0)]);
    request.revision ||= Number(page.header.revision);
    request.limit = nextLimit(page);
  }
}

/** etcd limits a page by count only, so the count follows the sizes seen so far. */
function nextLimit({ kvs }: IRangeResponse): number {
  const bytes = kvs.reduce((sum, { key, value }) => sum + key.length + value.length, 0);
  return Math.min(Math.ceil((PAGE_BYTES * kvs.length) / bytes), kvs.length * 8, MAX_PAGE_KEYS);
}
