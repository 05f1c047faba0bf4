import { LONGEST_TIMER_MS } from "../../../apis/waiting.ts";
import { NO_NAME, type Load, type ServiceRoute, type VersionRoute } from "../orders.ts";
import { Gate } from "./gate.ts";
import { Paths, type Match } from "./paths.ts";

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
  readonly gate: Gate;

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
    this.gate = earlier?.gate ?? new Gate();
  }

  /** With no instance ready, as many as one would take go on to be held or refused. */
  adjustGate(): void {
    const { queueing, timeoutMs } = this.terms;
    const places = this.versions.flatMap((version) => version.places);
    const ready = places.reduce((sum, place) => sum + place.ready, 0);
    const room = (queueing?.concurrency ?? Infinity) * Math.max(ready, 1);
    const patienceMs = Math.min(timeoutMs, LONGEST_TIMER_MS);
    this.gate.adjust({ room, queueLength: queueing?.length ?? 0, patienceMs });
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

const NAMELESS = /^(?:localhost|[\d.]+|\[.*\])$/;

export class Routes {
  private readonly byService = new Map<string, Route>();
  /** By host. It is made anew by the first request after a change. */
  private sites: Map<string, Paths<Route>> | undefined;

  update(changes: ReadonlyMap<string, ServiceRoute | null>): void {
    for (const [service, terms] of changes) {
      const earlier = this.byService.get(service);
      if (terms) this.byService.set(service, new Route(service, terms, earlier));
      else this.byService.delete(service);
    }
    this.sites = undefined;
    for (const service of changes.keys()) this.byService.get(service)?.adjustGate();
  }

  of(service: string): Route | undefined {
    return this.byService.get(service);
  }

  /** Of the Services that have had a request. */
  loads(): Record<string, Load> {
    const all = Array.from(this.byService, ([service, { gate }]) => [service, gate.load] as const);
    return Object.fromEntries(all.filter(([, { arrivals }]) => arrivals > 0));
  }

  /** The path has no query. Without a match, it gives the methods that would have had one. */
  find(host: string, path: string, method: string): Match<Route> | string[] {
    const sites = (this.sites ??= this.index());
    const site = sites.get(host) ?? (NAMELESS.test(host) ? sites.get(NO_NAME) : undefined);
    return site?.find(path, method) ?? [];
  }

  private index(): Map<string, Paths<Route>> {
    const sites = new Map<string, Paths<Route>>();
    for (const route of this.byService.values()) {
      for (const entrance of route.terms.entrances) {
        const site = sites.get(entrance.host) ?? new Paths();
        site.add(entrance, route);
        sites.set(entrance.host, site);
      }
    }
    return sites;
  }
}
