import { Exchange, type Course, type Leg } from "../forwarding/exchange.ts";
import type { Limits } from "../limits.ts";
import type { Caller, Request, Upstream } from "../messages.ts";
import type { Holding } from "./holding.ts";
import type { Picker } from "./picker.ts";
import type { Route, Routes, Version } from "./routes.ts";
import type { Tallies } from "./tallies.ts";

/** In one round. Then the next version has its turn. */
const MOST_TRIES_OF_A_VERSION = 6;
const FIRST_PAUSE_MS = 25;
const LONGEST_PAUSE_MS = 500;

export interface Routing {
  routes: Routes;
  picker: Picker;
  holding: Holding;
  tallies: Tallies;
  limits: Limits;
}

/** Sends a request on its way, once its Service's gate lets it in. */
export function depart(route: Route, request: Request, caller: Caller, routing: Routing): void {
  const { routes, limits } = routing;
  route.gate.enter(caller, (arrivedAt) => {
    const course = new Journey(routes.of(route.service) ?? route, routing, () =>
      route.gate.leave(arrivedAt),
    );
    new Exchange({ caller, request, course, limits }).start();
  });
}

/**
 * The course of a request that came in at a door. A round tries the version that the weights chose
 * and then the others, always by the newest route. Between rounds the request is held.
 */
class Journey implements Course {
  readonly terms: Course["terms"];
  readonly service: string;
  private readonly routing: Routing;
  private readonly chosen: string | undefined;
  private readonly onFinish: () => void;
  private tried: Leg[] = [];
  private giveUpAt: number | undefined;
  private pauseMs = FIRST_PAUSE_MS;
  /** The version that the outcome is put down to. */
  private answerable: string | undefined;

  constructor(route: Route, routing: Routing, onFinish: () => void) {
    this.routing = routing;
    this.onFinish = onFinish;
    this.service = route.service;
    this.terms = route.terms;
    this.chosen = route.nextVersion()?.version;
    this.answerable = this.chosen;
  }

  next(): Leg | undefined {
    const versions = this.routing.routes.of(this.service)?.versions ?? [];
    const chosen = versions.find(({ version }) => version === this.chosen);
    let leg = chosen && this.legOf(chosen);
    for (const other of versions) if (other !== chosen) leg ??= this.legOf(other);
    if (!leg) return undefined;
    this.tried.push(leg);
    this.answerable = leg.version;
    return leg;
  }

  hold(resume: () => void): (() => void) | undefined {
    const { routes, holding, limits } = this.routing;
    this.giveUpAt ??= performance.now() + limits.holdMs;
    const forMs = Math.min(this.pauseMs, this.giveUpAt - performance.now());
    if (forMs <= 0 || !routes.of(this.service)?.hasReady) return undefined;
    this.pauseMs = Math.min(2 * this.pauseMs, LONGEST_PAUSE_MS);
    this.tried = [];
    return holding.hold(this.service, forMs, resume);
  }

  /** Or a version that crashes at every request would look faultless, as the others cover for it. */
  noteRepeat(lost: Leg, next: Leg): void {
    if (lost.version !== next.version) this.count(lost.version, true);
  }

  finish(isError: boolean): void {
    this.onFinish();
    if (this.answerable !== undefined) this.count(this.answerable, isError);
  }

  private count(version: string, isError: boolean): void {
    const { routes, tallies } = this.routing;
    if (routes.of(this.service)) tallies.count(this.service, version, isError);
  }

  private legOf(route: Version): Leg | undefined {
    const { version } = route;
    const tried: Upstream[] = [];
    for (const leg of this.tried) if (leg.version === version) tried.push(leg.upstream);
    if (tried.length >= MOST_TRIES_OF_A_VERSION) return undefined;
    const upstream = this.routing.picker.pick(this.service, route, tried);
    return upstream && { upstream, version };
  }
}
