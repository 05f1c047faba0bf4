// Changes to objects, as events.
import { Objects, type Object$ } from "../../apis/generated/tend/v1alpha/objects_pb.ts";
import { asDocument } from "../../apis/manifests/print.ts";
import { objectFromMessage } from "../../apis/rpc/objects.ts";
import type { Session } from "../api/local-calls.ts";
import type { EventStream } from "./event-stream.ts";

export interface Selection {
  kind: string;
  namespace: string;
  allNamespaces: boolean;
  onlyReadable: boolean;
  selector?: string;
}

/** Without a namespace, in all that the caller may read. */
export function selectionOf(kind: string, namespace: string, selector?: string): Selection {
  const isWide = namespace === "";
  return { kind, namespace, selector, allNamespaces: isWide, onlyReadable: isWide };
}

/** Without a version, it starts with all that is present. */
export async function watchKind(
  api: Session,
  selection: Selection,
  from: string | undefined,
  stream: EventStream,
): Promise<void> {
  const resourceVersion = from ?? (await sendPresent(api, selection, stream));
  for await (const update of api.stream(Objects.method.watch, { ...selection, resourceVersion })) {
    for (const { type, object } of update.events) await stream.send(change(type, object));
    // Only after all the changes of one revision may a client resume from it.
    await stream.mark(update.resourceVersion);
  }
}

/** Each kind's events are in order, but not those of different kinds. */
export async function watchKinds(
  api: Session,
  selections: Selection[],
  stream: EventStream,
): Promise<void> {
  // So that a kind which may not be read is refused by the status, and not in mid-stream.
  for (const it of selections) await api.call(Objects.method.list, { ...it, pageSize: 1 });
  const watches = [];
  for (const selection of selections) {
    watches.push({ ...selection, resourceVersion: await sendPresent(api, selection, stream) });
  }
  await stream.send({ type: "synced" });
  await Promise.all(
    watches.map(async (request) => {
      for await (const { events } of api.stream(Objects.method.watch, request)) {
        for (const { type, object } of events) await stream.send(change(type, object));
      }
    }),
  );
}

/** Returns the version from which to watch. */
async function sendPresent(
  api: Session,
  selection: Selection,
  stream: EventStream,
): Promise<string> {
  let pageToken = "";
  for (;;) {
    const page = await api.call(Objects.method.list, { ...selection, pageToken });
    for (const object of page.items) await stream.send(change("added", object));
    pageToken = page.nextPageToken;
    if (pageToken === "") return page.resourceVersion;
  }
}

function change(type: string, object: Object$ | undefined): object {
  return { type, object: asDocument(objectFromMessage(object)) };
}
