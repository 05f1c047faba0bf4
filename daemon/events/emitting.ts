// Events from people and other systems. They bypass change sets, so that a flood holds up no apply.
import { randomUUID } from "node:crypto";
import { digestOf } from "../../apis/digest.ts";
import { Event } from "../../apis/kinds/event.ts";
import { Namespace } from "../../apis/kinds/namespace.ts";
import { Node } from "../../apis/kinds/node.ts";
import { readObject } from "../../apis/manifests/document.ts";
import { specOf } from "../../apis/manifests/spec.ts";
import { API_VERSION, MAX_NAME_LENGTH, referenceTo, type Reference } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { mapFromPlain } from "../../apis/values/plain.ts";
import { Sourced } from "../../apis/values/source.ts";
import { missingNamespace, notFound } from "../objects/admission.ts";
import { editOf } from "../objects/edits.ts";
import { oversizeOf, stemOfEvent, type EventSpec } from "../objects/events.ts";
import { objectId, type ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import type { World } from "../state/world.ts";

const SUFFIX_LENGTH = 12;
/** How far a namespace may be ahead of retention. */
const MOST_SURPLUS = 10_000;

/** Returns once it is stored. A request that is sent again finds its Event there. */
export async function emitEvent(
  state: State,
  namespace: string,
  spec: EventSpec,
  requestId: string = randomUUID(),
): Promise<Reference> {
  const { objects } = state.cache;
  const record = recordOf(namespace, spec, requestId);
  const id = objectId(referenceTo(record));
  if (strangerIn(state.world, namespace, spec)) await state.sync();

  await state.amend(id, () => {
    if (objects.row(id)) return { result: undefined };
    const problem = strangerIn(state.world, namespace, spec) ?? backlogIn(state, namespace);
    if (problem) throw problem;
    const home = objectId({ kind: Namespace.name, namespace: "", name: namespace });
    return {
      guards: [objects.unchanged(id), objects.unchanged(home)],
      operations: [objects.put(id, record)],
      result: undefined,
    };
  });
  return referenceTo(record);
}

function recordOf(
  namespace: string,
  { labels, ...spec }: EventSpec,
  request: string,
): ObjectRecord {
  const stem = stemOfEvent(spec.type).slice(0, MAX_NAME_LENGTH - SUFFIX_LENGTH - 1);
  const name = `${stem}-${digestOf(request).slice(0, SUFFIX_LENGTH)}`;
  const metadata = { name, namespace, labels };
  const document = mapFromPlain({ apiVersion: API_VERSION, kind: Event.name, metadata, spec });
  const event = readObject(new Sourced(document));
  specOf(Event, event);
  const { record } = editOf(event);
  const problem = oversizeOf(record);
  if (problem) throw new Problem(problem);
  return record;
}

function strangerIn(world: World, namespace: string, { node }: EventSpec): Problem | undefined {
  const isKnown = node === undefined || world.find(Node, "", node);
  if (isKnown) return missingNamespace(world, namespace);
  return notFound({ kind: Node.name, namespace: "", name: node }, world.list(Node));
}

function backlogIn({ cache, world }: State, namespace: string): Problem | undefined {
  const kept = cache.objects.sizeOf(`${Event.name}/${namespace}`);
  if (kept < world.settings.events.keep + MOST_SURPLUS) return undefined;
  return new Problem({
    code: "Conflict",
    message: `Events come into "${namespace}" faster than old ones can be dropped`,
    remedy: "Try again in a moment, and send fewer.",
  });
}
