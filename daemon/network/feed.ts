import { Network } from "../../apis/kinds/network.ts";
import { Notifier } from "../../apis/waiting.ts";
import { holdOf } from "../runs/hold.ts";
import { IndexBy } from "../state/index-by.ts";
import type { State } from "../state/state.ts";
import { groupOf, nameOf } from "../state/table.ts";
import { digestOfLayout, storedLayout, type Layout } from "./layout.ts";
import type { NetworkNews, News } from "./messages.ts";
import { placedIn, type ServiceRecord } from "./records.ts";

/** How soon an idle stream notices that this peer has been cut off. */
const CHECK_EVERY_MS = 1000;

/** What one node has been told of one Network. */
interface Told {
  layout: string;
  needs: string;
}

interface Reader {
  node: string;
  told: Map<string, Told>;
  /** The ids of the services that have changed since. */
  changed: Set<string>;
  isDue: boolean;
  wasHeld?: boolean;
  woken: Notifier;
}

/** Tells each node of its Networks, and of the services that it needs as each changes. */
export class NetworkFeed {
  private readonly state: State;
  private readonly readers = new Set<Reader>();
  private readonly layouts = new Map<string, { layout: Layout; digest: string } | undefined>();
  private readonly servicesByNode: IndexBy<ServiceRecord>;

  constructor(state: State) {
    const { cache } = state;
    this.state = state;
    this.servicesByNode = new IndexBy(cache.services, (service) =>
      placedIn(service).map(([, { node }]) => node),
    );
    for (const table of [cache.head, cache.networks, cache.members, cache.pauses]) {
      table.subscribe(() => {
        this.layouts.clear();
        this.wake();
      });
    }
    cache.services.subscribe((id) => this.wake(id));
  }

  async *newsFor(node: string, signal: AbortSignal): AsyncGenerator<News> {
    // A node takes down what it is not told of, so this peer must not be behind.
    await this.state.sync();
    const reader: Reader = {
      node,
      told: new Map(),
      changed: new Set(),
      isDue: true,
      woken: new Notifier(),
    };
    this.readers.add(reader);
    try {
      let outline = "";
      while (!signal.aborted) {
        this.state.throwIfCutOff();
        if (!(await reader.woken.until(() => reader.isDue, CHECK_EVERY_MS, signal))) continue;
        const news = this.newsOf(reader);
        const before = outline;
        outline = JSON.stringify([news.isHeld, news.networks.map(({ name }) => name)]);
        const hasContent = news.networks.some(
          (it) => it.layout ?? (it.isWhole || it.services.length > 0),
        );
        if (hasContent || outline !== before) yield news;
      }
    } finally {
      this.readers.delete(reader);
    }
  }

  private wake(service?: string): void {
    for (const reader of this.readers) {
      if (service !== undefined && !reader.told.has(groupOf(service))) continue;
      if (service !== undefined) reader.changed.add(service);
      reader.isDue = true;
      reader.woken.notify();
    }
  }

  private newsOf(reader: Reader): News {
    const { cache, world } = this.state;
    const isHeld = holdOf(cache) !== undefined;
    // A node may have set aside what it was told during a hold.
    if (reader.wasHeld && !isHeld) reader.told.clear();
    reader.wasHeld = isHeld;
    const names = world.list(Network).map(({ metadata }) => metadata.name);
    const networks = names.flatMap((name) => this.newsOfNetwork(name, reader) ?? []);
    for (const name of reader.told.keys()) {
      if (!networks.some((it) => it.name === name)) reader.told.delete(name);
    }
    reader.changed.clear();
    reader.isDue = false;
    return { isHeld, networks };
  }

  private newsOfNetwork(name: string, { node, told, changed }: Reader): NetworkNews | undefined {
    const { services } = this.state.cache;
    const current = this.layoutOf(name);
    if (!current?.layout.members.some((member) => member.node === node)) return undefined;

    const needed = this.neededOn(node, name);
    const needs = JSON.stringify([current.layout.uuid, needed && [...needed].sort()]);
    const before = told.get(name);
    told.set(name, { layout: current.digest, needs });
    const isWhole = before?.needs !== needs;
    const ids = isWhole
      ? services.inGroup(name).map(({ id }) => id)
      : [...changed].filter((id) => groupOf(id) === name);
    return {
      name,
      layout: before?.layout === current.digest ? undefined : current.layout,
      isWhole,
      services: ids
        .filter((id) => needed?.has(nameOf(id)) ?? true)
        .map((id) => [nameOf(id), services.get(id) ?? null]),
    };
  }

  /** Undefined for all, which a node gets unless each of its workloads has said what it uses. */
  private neededOn(node: string, network: string): Set<string> | undefined {
    const needed = new Set<string>();
    for (const { id, value } of this.servicesByNode.rows(node)) {
      if (groupOf(id) !== network) continue;
      needed.add(nameOf(id));
      for (const [, { uses }] of placedIn(value).filter(([, it]) => it.node === node)) {
        if (!uses) return undefined;
        for (const service of uses) needed.add(service);
      }
    }
    return needed.size > 0 ? needed : undefined;
  }

  private layoutOf(name: string): { layout: Layout; digest: string } | undefined {
    if (!this.layouts.has(name)) {
      const layout = storedLayout(this.state.cache, this.state.world, name);
      this.layouts.set(name, layout && { layout, digest: digestOfLayout(layout) });
    }
    return this.layouts.get(name);
  }
}
