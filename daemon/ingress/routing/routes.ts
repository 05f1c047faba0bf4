import type { ServiceRoute, VersionRoute } from "../orders.ts";

export interface Version extends VersionRoute {
  /** `nodes`, in a form that is quick to go through. */
  places: { node: string; ready: number }[];
  /** How far it is owed requests, in the smooth weighted round robin. */
  credit: number;
  /** Counts the picks among its nodes. */
  turn: number;
}

/** One Service's route, and how far its rotations have come. */
export class Route {
  readonly service: string;
  readonly terms: ServiceRoute;
  /** The heaviest first. */
  readonly versions: Version[];
  readonly hasReady: boolean;

  /** Nodes come and go more often than weights change, and must not upset the split. */
  constructor(service: string, terms: ServiceRoute, earlier: Route | undefined) {
    const earlierOf = ({ version, weight }: VersionRoute): Version | undefined =>
      earlier?.versions.find((it) => it.version === version && it.weight === weight);
    const isSameSplit =
      earlier?.versions.length === terms.versions.length && terms.versions.every(earlierOf);

    this.service = service;
    this.terms = terms;
    this.versions = terms.versions
      .map((it) => ({
        ...it,
        places: Object.entries(it.nodes).map(([node, ready]) => ({ node, ready })),
        credit: isSameSplit ? (earlierOf(it)?.credit ?? 0) : 0,
        turn: earlierOf(it)?.turn ?? 0,
      }))
      .sort((a, b) => b.weight - a.weight);
    this.hasReady = this.versions.some(({ places }) => places.some(({ ready }) => ready > 0));
  }

  /** Over as many calls as the weights add up to, each version comes exactly its weight. */
  nextVersion(): Version | undefined {
    let chosen: Version | undefined;
    let total = 0;
    for (const version of this.versions) {
      version.credit += version.weight;
      total += version.weight;
      if (!chosen || version.credit > chosen.credit) chosen = version;
    }
    if (chosen) chosen.credit -= total;
    return chosen;
  }
}

interface Site {
  byPath: Map<string, Route>;
  longestPath: number;
}

export class Routes {
  private readonly byService = new Map<string, Route>();
  /** By host. It is made anew by the first request after a change. */
  private sites: Map<string, Site> | undefined;

  update(changes: ReadonlyMap<string, ServiceRoute | null>): void {
    for (const [service, terms] of changes) {
      const earlier = this.byService.get(service);
      if (terms) this.byService.set(service, new Route(service, terms, earlier));
      else this.byService.delete(service);
    }
    this.sites = undefined;
  }

  of(service: string): Route | undefined {
    return this.byService.get(service);
  }

  /** The route with the longest path that is whole segments of this one, which has no query. */
  find(host: string, path: string): Route | undefined {
    const site = (this.sites ??= this.index()).get(host);
    if (!site) return undefined;
    let end =
      path.length > site.longestPath ? path.lastIndexOf("/", site.longestPath) : path.length;
    for (; end > 0; end = path.lastIndexOf("/", end - 1)) {
      const route = site.byPath.get(path.slice(0, end));
      if (route) return route;
    }
    return site.byPath.get("/");
  }

  private index(): Map<string, Site> {
    const sites = new Map<string, Site>();
    for (const route of this.byService.values()) {
      const { host, path } = route.terms;
      const site = sites.get(host) ?? { byPath: new Map<string, Route>(), longestPath: 0 };
      site.byPath.set(path, route);
      site.longestPath = Math.max(site.longestPath, path.length);
      sites.set(host, site);
    }
    return sites;
  }
}
