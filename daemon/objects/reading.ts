import { compareText } from "../../apis/fleet.ts";
import { kindNamed } from "../../apis/kinds/index.ts";
import { MiB } from "../../apis/limits.ts";
import { API_VERSION, DEFAULT_NAMESPACE, type Reference } from "../../apis/object.ts";
import type { ObjectMessage } from "../../apis/rpc/objects.ts";
import { parseSelector, selects } from "../../apis/selector.ts";
import type { Cache } from "../state/cache.ts";
import type { ObjectEvent, Snapshot } from "../state/history.ts";
import { expired, revisionOf, versionAt } from "./versions.ts";

export const LARGEST_PAGE = 1000;
/** Keeps a page under the 4 MiB that gRPC clients take by default. */
const PAGE_CHARACTERS = 2 * MiB;

export interface Query {
  kind: string;
  namespace: string;
  allNamespaces: boolean;
  selector: string;
  onlyReadable?: boolean;
}

/** Which objects a list or a watch is about. */
export interface Filter {
  kind: string;
  /** Of the ids. */
  prefix: string;
  matches(snapshot: Snapshot | undefined): snapshot is Snapshot;
}

/** Gives a request's kind its proper name, and its namespace the default. */
export function resolveReference({ kind: given, namespace, name }: Reference): Reference {
  const kind = kindNamed(given);
  const home = kind.scope === "global" ? "" : namespace || DEFAULT_NAMESPACE;
  return { kind: kind.name, namespace: home, name };
}

/** `readable` names the namespaces that the caller may read, unless that is all of them. */
export function filterOf(query: Query, readable?: string[]): Filter {
  const { kind, namespace } = resolveReference({ ...query, name: "" });
  const prefix = query.allNamespaces ? `${kind}/` : `${kind}/${namespace}/`;
  const selector = parseSelector(query.selector);
  const isNarrowed = readable && query.allNamespaces && namespace !== "";
  const allowed = isNarrowed ? new Set(readable) : undefined;
  return {
    kind,
    prefix,
    matches: (snapshot): snapshot is Snapshot =>
      snapshot !== undefined &&
      snapshot.object.id.startsWith(prefix) &&
      (allowed?.has(snapshot.object.value.metadata.namespace ?? "") ?? true) &&
      selects(selector, snapshot.object.value.metadata.labels),
  };
}

export function snapshotToMessage(cache: Cache, { object, status }: Snapshot): ObjectMessage {
  const { kind, metadata, body } = object.value;
  const revision = Math.max(object.modRevision, status?.modRevision ?? 0);
  return {
    apiVersion: API_VERSION,
    kind,
    metadata: { ...metadata, resourceVersion: versionAt(cache, revision) },
    spec: body.spec,
    files: body.files,
    status: status && JSON.stringify(status.value),
  };
}

export interface Page {
  items: ObjectMessage[];
  nextPageToken: string;
  resourceVersion: string;
}

/** A page token is the version of the first page, and the id that the last one ended on. */
export function listPage(cache: Cache, filter: Filter, pageSize: number, pageToken: string): Page {
  const [version, lastId = ""] = Buffer.from(pageToken, "base64url").toString().split(" ");
  const revision = version ? revisionOf(cache, version) : cache.revision;
  const resourceVersion = versionAt(cache, revision);
  const most = Math.min(pageSize || LARGEST_PAGE, LARGEST_PAGE);
  // One more than fits says that there is a next page.
  const remaining = snapshotsAt(cache, filter, revision, { after: lastId, most: most + 1 });

  let characters = 0;
  const page = remaining.slice(0, most).filter(({ object, status }, index) => {
    characters += object.value.body.spec.length + JSON.stringify(status?.value ?? "").length;
    return index === 0 || characters <= PAGE_CHARACTERS;
  });
  const next =
    page.length < remaining.length ? `${resourceVersion} ${page.at(-1)?.object.id ?? ""}` : "";
  return {
    items: page.map((snapshot) => snapshotToMessage(cache, snapshot)),
    nextPageToken: Buffer.from(next).toString("base64url"),
    resourceVersion,
  };
}

/** In the order of their ids. Takes the cache as it is, and undoes what has happened since. */
function snapshotsAt(
  cache: Cache,
  filter: Filter,
  revision: number,
  { after, most }: { after: string; most: number },
): Snapshot[] {
  const since = eventsAfter(cache, revision).reverse();
  const undone = new Map(since.map(({ id, before }) => [id, before]));
  const present = cache.objects.rows(`${filter.kind}/`).map(({ id }) => id);
  const ids = [...present.filter((id) => !undone.has(id)), ...undone.keys()];

  const snapshots: Snapshot[] = [];
  for (const id of ids.filter((it) => it > after).sort(compareText)) {
    const snapshot = undone.has(id) ? undone.get(id) : cache.snapshot(id);
    if (filter.matches(snapshot) && snapshots.push(snapshot) === most) break;
  }
  return snapshots;
}

export function eventsAfter(cache: Cache, revision: number): ObjectEvent[] {
  const events = cache.history.after(revision);
  if (events) return events;
  throw expired("this peer no longer has the changes since that resourceVersion");
}
