import { PORT_OFFSETS } from "../../../apis/kinds/node.ts";
import { allOrFirstFailure } from "../../../apis/waiting.ts";
import type { Connection } from "../../../client/connection.ts";
import type { Gossip } from "../../gossip/index.ts";
import type { Home } from "../../home/home.ts";
import type { Gateway } from "../../ingress/gateway.ts";
import type { Orders, ServiceRoute } from "../../ingress/orders.ts";
import type { Log } from "../../log.ts";
import { KEYS } from "../../services/entries.ts";
import { Chore } from "../chore.ts";
import type { Bulletin } from "./bulletin.ts";
import { Certificates } from "./certificates.ts";
import { endpointsFor } from "./ports.ts";

const SETTLE_PATIENCE_MS = 2000;
const LONGEST_SLEEP_MS = 3_600_000;

export interface FrontageParts {
  home: Home;
  bulletin: Bulletin;
  gateway: Gateway;
  gossip: Gossip;
  connection: Connection;
  log: Log;
}

/** Keeps the gateway told of routes, neighbours and certificates. */
export class Frontage {
  private readonly parts: FrontageParts;
  private readonly certificates: Certificates;
  private readonly ordering: Chore;
  private readonly certifying: Chore;
  private readonly changedRoutes = new Set<string>();
  /** The text of each of the other orders, as it was last given. */
  private readonly given = new Map<string, string>();

  constructor(parts: FrontageParts) {
    const { home, bulletin, connection, log } = parts;
    this.parts = parts;
    this.certificates = new Certificates(home.path("services", "certificates"), connection);
    this.ordering = new Chore({ purpose: "route requests", work: () => this.order(), log });
    this.certifying = new Chore({ purpose: "certify Domains", work: () => this.certify(), log });
    bulletin.follow((keys) => {
      for (const key of keys) if (key.startsWith(KEYS.route)) this.changedRoutes.add(key);
      if (keys.includes(KEYS.names)) this.certifying.wake();
      this.ordering.wake();
    });
  }

  async run(signal: AbortSignal): Promise<void> {
    const { home, gossip } = this.parts;
    const subscriptions = [home.changed, gossip].map((it) => it.subscribe(this.ordering.wake));
    await Promise.all([this.ordering.run(signal), this.certifying.run(signal)]);
    for (const unsubscribe of subscriptions) unsubscribe();
  }

  /** Waits until requests go by all that the bulletin has now. */
  async settle(): Promise<void> {
    await allOrFirstFailure(
      [this.ordering, this.certifying].map((it) => it.catchUp(SETTLE_PATIENCE_MS)),
    );
  }

  private async order(): Promise<undefined> {
    const { home, bulletin, gateway } = this.parts;
    const { roles } = home.settings;
    const isWorking = roles.includes("work") && bulletin.nodes.size > 0;
    if (!roles.includes("ingress") && !isWorking) return;

    const hop = { host: home.listenHost, port: home.settings.port + PORT_OFFSETS.hop };
    const state: Orders = {
      credentials: home.credentials.read(),
      neighbours: Object.fromEntries(bulletin.nodes),
      doubted: [...bulletin.nodes.keys()].filter((name) => this.isDoubted(name)),
      certificates: this.certificates.orders,
      hops: isWorking ? [hop] : [],
      doors: endpointsFor("ingress", home, bulletin),
    };
    const news = Object.entries(state).filter(([it, value]) => this.isNews(it, value));
    const routes = new Map(
      Array.from(this.changedRoutes, (key) => {
        return [key.slice(KEYS.route.length), bulletin.read<ServiceRoute>(key) ?? null];
      }),
    );
    this.changedRoutes.clear();
    if (news.length > 0 || routes.size > 0) {
      await gateway.order({ ...Object.fromEntries(news), routes });
    }
  }

  /** One that a new daemon has yet to hear of gets the benefit of the doubt. */
  private isDoubted(name: string): boolean {
    return (this.parts.gossip.member(name)?.health ?? "alive") !== "alive";
  }

  private isNews(order: string, value: unknown): boolean {
    const [before, text] = [this.given.get(order), JSON.stringify(value)];
    this.given.set(order, text);
    return text !== before;
  }

  private async certify(): Promise<number | undefined> {
    const { home, bulletin } = this.parts;
    if (!home.settings.roles.includes("ingress")) return undefined;
    await this.certificates.refresh(bulletin.names.domains, async () => {
      await this.ordering.settle(SETTLE_PATIENCE_MS);
    });
    return Math.min(this.certificates.renewInMs, LONGEST_SLEEP_MS);
  }
}
