import { isDeepStrictEqual } from "node:util";
import type { Credentials } from "../../apis/identity.ts";
import { messageOf } from "../../apis/problem.ts";
import type { Log } from "../log.ts";
import { Doors } from "./door/doors.ts";
import { invoke } from "./door/invocation.ts";
import { SiteCertificates } from "./door/site-certificates.ts";
import { HopServer } from "./hop/hop-server.ts";
import { Links } from "./hop/links.ts";
import { LocalInstances } from "./instance/local-instances.ts";
import { LIMITS, type Limits } from "./limits.ts";
import { type Host, Listeners } from "./listeners.ts";
import type { History, Invocation, Load, Orders, Reply, Stir, Tally } from "./orders.ts";
import { Holding } from "./routing/holding.ts";
import type { Routing } from "./routing/journey.ts";
import { Picker } from "./routing/picker.ts";
import { Routes } from "./routing/routes.ts";
import { Tallies } from "./routing/tallies.ts";

interface Options {
  node: string;
  log: Log;
  limits?: Partial<Limits>;
  /** Binding has been tried, so `troubles` may have changed. */
  onTried?: () => void;
  onStir?: (token: string, stir: Stir) => void;
}

/** One node's whole request path. A Gateway runs it in a thread, and describes its methods. */
export class Switchboard {
  private readonly log: Log;
  private readonly routing: Routing;
  private readonly instances: LocalInstances;
  private readonly links: Links;
  private readonly certificates: SiteCertificates;
  private readonly doors: Doors;
  private readonly hopServer: HopServer;
  private readonly doorListeners: Listeners;
  private readonly hopListeners: Listeners;
  private credentials: Credentials | undefined;
  private closing: Promise<void> | undefined;

  constructor({ node, log, onTried, onStir, ...options }: Options) {
    const limits = { ...LIMITS, ...options.limits };
    const holding = new Holding(limits);
    this.log = log;
    this.instances = new LocalInstances(limits, (token, stir) => onStir?.(token, stir));
    this.links = new Links({ limits, log, onRecovery: () => holding.wakeAll() });
    const picker = new Picker({ node, instances: this.instances, links: this.links });
    this.routing = { routes: new Routes(), tallies: new Tallies(), picker, holding, limits };
    this.certificates = new SiteCertificates(log);
    this.doors = new Doors(this.routing, this.certificates);
    this.hopServer = new HopServer(this.instances, limits);

    const listenersOf = (what: string, host: Host): Listeners =>
      new Listeners({ what, host, rebindMs: limits.rebindMs, onTried: () => onTried?.() });
    this.doorListeners = listenersOf("the ingress", this.doors);
    this.hopListeners = listenersOf("the hop for ingress nodes", this.hopServer);
  }

  get troubles(): ReadonlyMap<string, string> {
    return new Map([...this.doorListeners.troubles, ...this.hopListeners.troubles]);
  }

  /** All but the binding takes effect at once, so no request sees half of it. */
  async order(orders: Orders): Promise<void> {
    const { routes, tallies, picker, holding } = this.routing;
    if (orders.doubted) picker.doubted = new Set(orders.doubted);
    if (orders.certificates) this.certificates.replace(orders.certificates);
    if (orders.instances) this.instances.update(orders.instances);
    if (orders.routes) routes.update(orders.routes);
    for (const [service, route] of orders.routes ?? []) {
      tallies.trim(service, route && route.versions.map(({ version }) => version));
    }
    // Last, as they may end connections, whose requests then go by all of the above.
    if (orders.credentials) this.takeCredentials(orders.credentials);
    if (orders.neighbours) {
      const neighbours = new Map(Object.entries(orders.neighbours));
      this.links.takeNeighbours(neighbours);
      this.hopServer.takeNeighbours(neighbours);
    }
    holding.wakeAll();

    if (this.closing) return;
    await Promise.all([
      orders.doors && this.doorListeners.want(orders.doors),
      orders.hops && this.hopListeners.want(orders.hops),
    ]);
  }

  drain(token: string, timeoutMs: number): Promise<void> {
    return this.instances.drain(token, timeoutMs);
  }

  tally(service: string): Record<string, Tally> {
    return this.routing.tallies.of(service);
  }

  history(service: string): History {
    return this.routing.tallies.historyOf(service);
  }

  loads(): Record<string, Load> {
    return this.routing.routes.loads();
  }

  rest(token: string, idleMs: number): number {
    return this.instances.rest(token, idleMs);
  }

  invoke(invocation: Invocation): Promise<Reply> {
    return invoke(invocation, this.routing);
  }

  close(): Promise<void> {
    return (this.closing ??= this.windDown());
  }

  private async windDown(): Promise<void> {
    await Promise.all([this.doorListeners.want([]), this.hopListeners.want([])]);
    await Promise.all([this.doors.close(), this.hopServer.close()]);
    this.links.close();
    this.instances.close();
  }

  private takeCredentials(credentials: Credentials): void {
    if (isDeepStrictEqual(credentials, this.credentials)) return;
    try {
      this.links.takeCredentials(credentials);
      this.hopServer.takeCredentials(credentials);
      this.credentials = credentials;
    } catch (error) {
      this.log.error({ reason: messageOf(error) }, "the hop cannot use this node's credentials");
    }
  }
}
