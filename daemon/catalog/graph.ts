// What an object needs and what needs it.
import type { GraphEdge, GraphNode, Graph } from "../../apis/graph.ts";
import { Environment } from "../../apis/kinds/environment.ts";
import type { ResourceStatus } from "../../apis/kinds/resource.ts";
import type { Reference } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { objectId, referenceOf } from "../state/records.ts";
import type { State } from "../state/state.ts";
import type { World } from "../state/world.ts";
import { cardOf } from "./cards.ts";
import { CONTAINS, EXTERNAL, TARGETS } from "./links.ts";
import { cut } from "./search.ts";
import type { Sight } from "./sight.ts";

const NODES = { usual: 1000, most: 20_000 };
const WAYS = ["needs", "neededBy"] as const;

type Way = (typeof WAYS)[number];
type Web = Record<Way, Map<string, GraphEdge[]>>;

export interface GraphQuery extends Reference {
  direction: string;
  depth: number;
  limit: number;
}

const webs = new WeakMap<World, Web>();

/** All links, by either end. They stay as they are between two change sets. */
export function webOf({ world, cache: { objects } }: State): Web {
  const known = webs.get(world);
  if (known) return known;
  const web: Web = { needs: new Map(), neededBy: new Map() };
  const add = (ends: Map<string, GraphEdge[]>, id: string, link: GraphEdge): unknown =>
    ends.get(id)?.push(link) ?? ends.set(id, [link]);
  for (const group of objects.groupNames().filter((it) => !/^(?:Run|Event)\//.test(it))) {
    for (const { value } of objects.inGroup(group)) {
      for (const link of cardOf(value).links) {
        add(web.needs, link.from, link);
        add(web.neededBy, link.to, link);
      }
    }
  }
  webs.set(world, web);
  return web;
}

export function graphOf(state: State, maySee: Sight, query: GraphQuery): Graph {
  const web = webOf(state);
  const root = objectId(query);
  const limit = Math.min(query.limit || NODES.usual, NODES.most);
  const ways = waysOf(query.direction);
  const nodes = new Map([[root, nodeOf(state, root)]]);
  const edges = new Set<GraphEdge>();
  let truncated = false;

  const admit = (id: string): boolean => {
    if (nodes.has(id)) return true;
    const reference = fullReferenceOf(id);
    if (reference.kind !== EXTERNAL && !maySee(reference)) return false;
    if (nodes.size < limit) nodes.set(id, nodeOf(state, id));
    truncated ||= !nodes.has(id);
    return nodes.has(id);
  };
  // Both ways go a step at a time, so that the limit leaves out only the farthest.
  let fronts = ways.map((way) => ({ way, ids: [root], seen: new Set([root]) }));
  for (let depth = 0; fronts.length > 0 && depth < (query.depth || Infinity); depth++) {
    for (const front of fronts) {
      const { way, seen } = front;
      // The nodes of every TaskBook on the way would drown out the rest.
      const isWanted = (link: GraphEdge): boolean =>
        way === "neededBy" || depth === 0 || link.relation !== TARGETS;
      const links = front.ids.flatMap((id) => linksFrom(web, way, id)).filter(isWanted);
      front.ids = [];
      for (const link of links) {
        const far = way === "needs" ? link.to : link.from;
        if (!admit(far) || !admit(way === "needs" ? link.from : link.to)) continue;
        edges.add(link);
        if (!seen.has(far)) front.ids.push(far);
        seen.add(far);
      }
    }
    fronts = fronts.filter(({ ids }) => ids.length > 0);
  }
  return { root, nodes: [...nodes.values()], edges: [...edges], truncated };
}

/** What needs an Environment is what needs its Resources from outside. */
function linksFrom(web: Web, way: Way, id: string): GraphEdge[] {
  const own = web[way].get(id) ?? [];
  if (way === "needs" || !id.startsWith(`${Environment.name}/`)) return own;
  const parts = (web.needs.get(id) ?? []).filter(({ relation }) => relation === CONTAINS);
  const inside = new Set([id, ...parts.map(({ to }) => to)]);
  return parts.flatMap((part) => {
    const outside = web.neededBy.get(part.to)?.filter(({ from }) => !inside.has(from)) ?? [];
    return outside.length > 0 ? [part, ...outside] : [];
  });
}

function waysOf(direction: string): readonly Way[] {
  const ways = direction === "" ? WAYS : WAYS.filter((way) => way === direction);
  if (ways.length > 0) return ways;
  const remedy = 'Give "needs" or "neededBy", or leave it out.';
  throw new Problem({ code: "InvalidValue", message: "that is no direction", remedy });
}

/** The name of something outside may have slashes in it. */
function fullReferenceOf(id: string): Reference {
  const { kind, namespace } = referenceOf(id);
  return { kind, namespace, name: id.slice(kind.length + namespace.length + 2) };
}

function nodeOf({ cache }: State, id: string): GraphNode {
  const reference = fullReferenceOf(id);
  const blank = { id, ...reference, description: "", phase: "", health: "", environment: "" };
  const record = cache.objects.get(id);
  if (!record) return reference.kind === EXTERNAL ? blank : { ...blank, phase: "absent" };

  const { description, links } = cardOf(record);
  const { phase = "", health = "" } = (cache.statuses.get(id) ?? {}) as Partial<ResourceStatus>;
  const home = links.find((link) => link.relation === CONTAINS && link.to === id);
  const environment = home ? referenceOf(home.from).name : "";
  return { ...blank, description: cut(description, 0), phase, health, environment };
}
