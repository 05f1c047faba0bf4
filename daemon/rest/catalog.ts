// Search, and the graph of each object.
import { Catalog } from "../../apis/generated/tend/v1alpha/catalog_pb.ts";
import { allKinds } from "../../apis/kinds/index.ts";
import type { Kind } from "../../apis/kinds/kind.ts";
import { objectName } from "../../apis/kinds/metadata.ts";
import { oneOf, text, wholeNumber } from "../../apis/schema/fields.ts";
import { answer, inFull } from "./answers.ts";
import { endpoint, type Endpoint } from "./endpoint.ts";
import { homeOf } from "./objects.ts";
import { commaList } from "./query.ts";

const GRAPH_QUERY = {
  direction: oneOf("needs", "neededBy").optional().describe("The default is both."),
  depth: wholeNumber(1, 20_000).optional().describe("The most edges away. The default is any."),
  limit: wholeNumber(1, 20_000).optional().describe("The most nodes. The default is 1000."),
};

export function catalogEndpoints(): Endpoint[] {
  const { search } = Catalog.method;
  return [
    endpoint({
      id: "search",
      path: "/search",
      topic: "Cluster",
      summary: "The objects that match some words, among those that the caller may read.",
      query: {
        q: text().describe("Words that must all occur, in any letter case."),
        namespace: objectName().optional().describe("The default is all, and the global kinds."),
        kinds: commaList("kinds", "nodes,runs").optional().describe("The default is all."),
        limit: wholeNumber(1, 1000).optional().describe("The default is 50."),
      },
      json: {
        schema: answer("SearchResult"),
        read: async ({ api, query: { q, ...rest } }) =>
          inFull(search.output, await api.call(search, { ...rest, text: q })),
      },
    }),
    ...allKinds().map(graphEndpoint),
  ];
}

function graphEndpoint(kind: Kind): Endpoint {
  const { graph } = Catalog.method;
  return endpoint({
    id: `graph${kind.name}`,
    path: `${homeOf(kind)}/:name/graph`,
    topic: kind.name,
    summary: `What one ${kind.name} needs, and what needs it.`,
    query: GRAPH_QUERY,
    json: {
      schema: answer("Graph"),
      read: async ({ api, namespace, name, query }) => {
        const found = await api.call(graph, { ...query, kind: kind.name, namespace, name });
        return JSON.parse(found.graph) as object;
      },
    },
  });
}
