import { Catalog } from "../../apis/generated/tend/v1alpha/catalog_pb.ts";
import { kindNamed } from "../../apis/kinds/index.ts";
import type { Reference } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import type { Cabinet, Files } from "../catalog/cabinet.ts";
import { graphOf } from "../catalog/graph.ts";
import { EXTERNAL, isExternal, readThrough } from "../catalog/links.ts";
import { search } from "../catalog/search.ts";
import { sightOf } from "../catalog/sight.ts";
import { missingNamespace, notFound } from "../objects/admission.ts";
import { resolveReference } from "../objects/reading.ts";
import { objectId } from "../state/records.ts";
import type { State } from "../state/state.ts";
import type { World } from "../state/world.ts";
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
      const files = cabinet.open();
      const reference = rootOf(world, files, request);
      const { statuses } = state.cache;
      const sources = { ...files, statuses, maySee: sightOf(world, caller.name) };
      return { graph: JSON.stringify(graphOf(sources, { ...request, ...reference })) };
    }),
  ];
}

function rootOf(world: World, { neededBy }: Files, request: Reference): Reference {
  const reference = resolveReference(readThrough(request));
  if (isExternal(request.kind)) {
    const external = { ...reference, kind: EXTERNAL };
    if (neededBy.has(objectId(external))) return external;
    const message = `no Resource depends on an external "${request.name}"`;
    throw new Problem({ code: "NotFound", message, remedy: 'Look for it with "tend search".' });
  }
  const kind = kindNamed(reference.kind);
  if (world.find(kind, reference.namespace, reference.name)) return reference;
  throw notFound(reference, world.list(kind, reference.namespace));
}
