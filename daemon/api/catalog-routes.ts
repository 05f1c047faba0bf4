import { Catalog } from "../../apis/generated/tend/v1alpha/catalog_pb.ts";
import { kindNamed } from "../../apis/kinds/index.ts";
import type { Cabinet } from "../catalog/cabinet.ts";
import { graphOf } from "../catalog/graph.ts";
import { search } from "../catalog/search.ts";
import { sightOf } from "../catalog/sight.ts";
import { missingNamespace, notFound } from "../objects/admission.ts";
import { resolveReference } from "../objects/reading.ts";
import type { State } from "../state/state.ts";
import { unary, type Route } from "./route.ts";

export function catalogRoutes(state: State, cabinet: Cabinet): Route[] {
  return [
    unary(Catalog.method.search, async (request, { caller }) => {
      await state.sync();
      const problem = request.namespace && missingNamespace(state.world, request.namespace);
      if (problem) throw problem;
      return search(cabinet.open(), sightOf(state.world, caller.name), request);
    }),

    unary(Catalog.method.graph, async (request, { caller }) => {
      await state.sync();
      const { world } = state;
      const reference = resolveReference(request);
      const kind = kindNamed(reference.kind);
      if (!world.find(kind, reference.namespace, reference.name)) {
        throw notFound(reference, world.list(kind, reference.namespace));
      }
      const { statuses } = state.cache;
      const sources = { ...cabinet.open(), statuses, maySee: sightOf(world, caller.name) };
      return { graph: JSON.stringify(graphOf(sources, { ...request, ...reference })) };
    }),
  ];
}
