// What an object needs and what needs it.
import type { Graph, GraphEdge, GraphNode } from "../../apis/graph.ts";
import { Environment } from "../../apis/kinds/environment.ts";
import type { ResourceStatus } from "../../apis/kinds/resource.ts";
import type { Reference } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { objectId, referenceOf } from "../state/records.ts";
import type { Table } from "../state/table.ts";
import type { Files } from "./cabinet.ts";
import { CONTAINS, EXTERNAL, TARGETS } from "./links.ts";
import type { Sight } from "./sight.ts";

const NODES = { usual: 1000, most: 20_000 };
const MOST_EDGES = 100_000;
const WAYS = ["needs", "neededBy"] as const;

type Way = (typeof WAYS)[number];

export interface GraphQuery extends Reference {
  direction: string;
  depth: number;
  limit: number;
}

export interface Sources extends Files {
  statuses: Table<object>;
  maySee: Sight;
}

export function graphOf(sources: Sources, query: GraphQuery): Graph {
  const root = objectId(query);
  const limit = Math.min(query.limit || NODES.usual, NODES.most);
  const nodes = new Map([[root, nodeOf(sources, root)]]);
  const edges = new Set<GraphEdge>();
  let truncated = false;

  const admit = (id: string): boolean => {
    if (nodes.has(id)) return true;
    const reference = sources.cards.get(id)?.reference ?? referenceOf(id);
    if (reference.kind !== EXTERNAL && !sources.maySee(reference)) return false;
    const hasRoom = nodes.size < limit;
    if (hasRoom) nodes.set(id, nodeOf(sources, id));
    else truncated = true;
    return hasRoom;
  };
  const advance = ({ way, ids, seen }: Front): Front => {
    const next: string[] = [];
    for (const id of ids) {
      for (const link of linksFrom(sources, way, id)) {
        // The nodes of every TaskBook on the way would drown out the rest.
        if (way === "needs" && id !== root && link.relation === TARGETS) continue;
        const [near, far] = way === "needs" ? [link.from, link.to] : [link.to, link.from];
        if (!admit(far) || !admit(near)) continue;
        if (edges.size < MOST_EDGES) edges.add(link);
        else truncated = true;
        if (!seen.has(far)) next.push(far);
        seen.add(far);
      }
    }
    return { way, ids: next, seen };
  };

  // Both ways go a step at a time, so that the limit leaves out only the farthest.
  let fronts = waysOf(query.direction).map((way) => ({ way, ids: [root], seen: new Set([root]) }));
  for (let depth = 0; fronts.length > 0 && depth < (query.depth || Infinity); depth++) {
    fronts = fronts.map(advance).filter(({ ids }) => ids.length > 0);
  }
  return { root, nodes: [...nodes.values()], edges: [...edges], truncated };
}

interface Front {
  way: Way;
  ids: string[];
  seen: Set<string>;
}

/** What needs an Environment is what needs its Resources from outside. */
function linksFrom(files: Files, way: Way, id: string): Iterable<GraphEdge> {
  if (way === "needs" || !id.startsWith(`${Environment.name}/`)) return files[way].get(id) ?? [];
  const parts = [...(files.needs.get(id) ?? [])].filter(({ relation }) => relation === CONTAINS);
  const inside = new Set([id, ...parts.map(({ to }) => to)]);
  return parts.flatMap((part) => {
    const outside = [...(files.neededBy.get(part.to) ?? [])].filter(
      ({ from }) => !inside.has(from),
    );
    return outside.length > 0 ? [part, ...outside] : [];
  });
}

function waysOf(direction: string): readonly Way[] {
  const ways = direction === "" ? WAYS : WAYS.filter((way) => way === direction);
  if (ways.length > 0) return ways;
  const remedy = 'Give "needs" or "neededBy", or leave it out.';
  throw new Problem({ code: "InvalidValue", message: "that is no direction", remedy });
}

function nodeOf({ cards, statuses }: Sources, id: string): GraphNode {
  const card = cards.get(id);
  const { kind, namespace } = card?.reference ?? referenceOf(id);
  const { phase = "", health = "" } = (statuses.get(id) ?? {}) as Partial<ResourceStatus>;
  return {
    id,
    kind,
    namespace,
    // The name of something outside may have slashes in it.
    name: id.slice(kind.length + namespace.length + 2),
    description: card?.description ?? "",
    phase: card || kind === EXTERNAL ? phase : "absent",
    health,
    environment: card?.environment ?? "",
  };
}
