// What an Environment's graph is made of.
import { byName, listOf, type Kinds } from "../../api/objects.ts";

type Resource = Kinds["resources"];

export interface Part {
  /** A Resource's name. Other ids have a colon, which no name has. */
  id: string;
  name: string;
  /** `foreign` is a Resource of another Environment, and `stranger` was found by `discover`. */
  sort: "own" | "foreign" | "external" | "stranger";
  description?: string;
  phase?: string;
  health?: string;
  resource?: Resource;
  needs: string[];
}

export function partsOf(environment: Kinds["environments"], all: Resource[]): Part[] {
  const resources = new Map(all.map((it) => [it.metadata.name, it]));
  const own = all.filter(({ spec }) => String(spec?.environment) === environment.metadata.name);
  const parts = new Map(own.sort(byName).map((it) => [it.metadata.name, partOf(it, "own")]));

  for (const part of [...parts.values()]) {
    for (const dependency of listOf(part.resource?.spec?.dependsOn)) {
      const needed =
        typeof dependency === "object"
          ? outsider("external", dependency.external, { description: dependency.description })
          : neighbour(String(dependency), resources);
      if (!parts.has(needed.id)) parts.set(needed.id, needed);
      if (!part.needs.includes(needed.id)) part.needs.push(needed.id);
    }
  }
  for (const { name, description } of environment.status?.unexpected ?? []) {
    const stranger = outsider("stranger", name, { description, health: "unexpected" });
    parts.set(stranger.id, stranger);
  }
  return [...parts.values()];
}

function partOf(resource: Resource, sort: Part["sort"]): Part {
  const { metadata, spec, status } = resource;
  const { phase = "down", health } = status ?? {};
  const { name } = metadata;
  return {
    id: name,
    name,
    sort,
    description: spec?.description,
    phase,
    health,
    resource,
    needs: [],
  };
}

function neighbour(name: string, resources: Map<string, Resource>): Part {
  const resource = resources.get(name);
  return resource
    ? partOf(resource, "foreign")
    : { id: name, name, sort: "foreign", phase: "absent", needs: [] };
}

function outsider(sort: Part["sort"], name: string | number, rest: Partial<Part>): Part {
  return { id: `${sort}:${name}`, name: String(name), sort, needs: [], ...rest };
}
