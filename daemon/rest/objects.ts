// Reading and watching the objects of every kind.
import { Objects, type Object$ } from "../../apis/generated/tend/v1alpha/objects_pb.ts";
import { kindNamed, allKinds, pluralOf } from "../../apis/kinds/index.ts";
import type { Kind } from "../../apis/kinds/kind.ts";
import { objectName } from "../../apis/kinds/metadata.ts";
import { asDocument } from "../../apis/manifests/print.ts";
import { objectFromMessage } from "../../apis/rpc/objects.ts";
import { flag, matching, text, wholeNumber } from "../../apis/schema/fields.ts";
import type { ValueMap } from "../../apis/values/value.ts";
import { withRestraints } from "../../client/restrained.ts";
import type { Session } from "../api/local-calls.ts";
import { LARGEST_PAGE } from "../objects/reading.ts";
import { restraintsOf } from "./cluster.ts";
import { endpoint, type Endpoint } from "./endpoint.ts";
import { changeSchema, listSchema, objectSchema } from "./object-schemas.ts";
import { badQuery, commaList } from "./query.ts";
import { selectionOf, watchKind, watchKinds } from "./watching.ts";

const LIST_QUERY = {
  selector: text().optional().describe("Only those whose labels match, as in `role=web,zone!=a`."),
  limit: wholeNumber(1, LARGEST_PAGE)
    .optional()
    .describe(`The most on a page. The default is ${LARGEST_PAGE}. Large ones make it shorter.`),
  continue: matching(/^[\w-]{4,}$/, "the mark of a page", 'Give the "continue" of the last one.')
    .optional()
    .describe("From the previous page."),
  watch: flag().optional().describe("Send an event for each change."),
  resourceVersion: text()
    .optional()
    .describe("With `watch`: start after this version, and not with all that is present."),
};

export function objectEndpoints(): Endpoint[] {
  return [watchEndpoint(), ...allKinds().flatMap(endpointsOfKind)];
}

/** Where a kind's objects are, each under its name. */
export function homeOf(kind: Kind): string {
  return `${kind.scope === "global" ? "" : "/namespaces/:namespace"}/${pluralOf(kind)}`;
}

function endpointsOfKind(kind: Kind): Endpoint[] {
  const { name, scope } = kind;
  const everywhere = {
    id: `list${name}Everywhere`,
    path: `/${pluralOf(kind)}`,
    summary: `Each ${name} of all the namespaces that the caller may read.`,
  };
  return [
    ...(scope === "global" ? [] : [listEndpoint(kind, everywhere)]),
    listEndpoint(kind, { id: `list${name}`, path: homeOf(kind), summary: `Each ${name}.` }),
    endpoint({
      id: `get${name}`,
      path: `${homeOf(kind)}/:name`,
      topic: name,
      summary: `One ${name}.`,
      json: {
        schema: objectSchema(kind),
        read: async ({ api, namespace, name: own }) => {
          const { object } = await api.call(Objects.method.get, {
            kind: name,
            namespace,
            name: own,
          });
          const [document] = await documentsOf(api, [object]);
          return document ?? {};
        },
      },
    }),
  ];
}

function listEndpoint(kind: Kind, place: Pick<Endpoint, "id" | "path" | "summary">): Endpoint {
  return endpoint({
    ...place,
    topic: kind.name,
    query: LIST_QUERY,
    json: {
      schema: listSchema(kind),
      read: async ({ api, namespace, query }) => {
        if (query.resourceVersion !== undefined) {
          throw badQuery('"resourceVersion" is only for a watch', 'Add "watch=true", or drop it.');
        }
        const page = await api.call(Objects.method.list, {
          ...selectionOf(kind.name, namespace, query.selector),
          pageSize: query.limit,
          pageToken: query.continue,
        });
        const { items, resourceVersion, nextPageToken } = page;
        const documents = await documentsOf(api, items);
        return { items: documents, resourceVersion, continue: nextPageToken || undefined };
      },
    },
    events: {
      if: "watch",
      schema: changeSchema([kind]),
      send: ({ api, namespace, query, lastEventId }, stream) => {
        if (query.limit !== undefined || query.continue !== undefined) {
          throw badQuery("a watch has no pages", 'Drop "limit" and "continue".');
        }
        const selection = selectionOf(kind.name, namespace, query.selector);
        return watchKind(api, selection, lastEventId ?? query.resourceVersion, stream);
      },
    },
  });
}

function watchEndpoint(): Endpoint {
  return endpoint({
    id: "watch",
    path: "/watch",
    topic: "Cluster",
    summary: "Every object of some kinds as `added`, then `synced`, then each change.",
    query: {
      kinds: commaList("kinds", "nodes,runs").describe("Such as `nodes,runs`."),
      namespace: objectName()
        .optional()
        .describe("For namespaced kinds. The default is all that the caller may read."),
    },
    events: {
      schema: changeSchema(allKinds()),
      send: ({ api, query: { kinds, namespace = "" } }, stream) => {
        const names = new Set(kinds.map((name) => kindNamed(name).name));
        const selections = [...names].map((name) => selectionOf(name, namespace));
        return watchKinds(api, selections, stream);
      },
    },
  });
}

async function documentsOf(api: Session, messages: (Object$ | undefined)[]): Promise<ValueMap[]> {
  const source = { restraints: () => restraintsOf(api) };
  return (await withRestraints(source, messages.map(objectFromMessage))).map(asDocument);
}
