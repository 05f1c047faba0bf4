import { Domain } from "../../apis/kinds/domain.ts";
import { Region } from "../../apis/kinds/region.ts";
import { Runtime } from "../../apis/kinds/runtime.ts";
import { Service } from "../../apis/kinds/service.ts";
import { Zone } from "../../apis/kinds/zone.ts";
import { Notifier } from "../../apis/waiting.ts";
import { buildOrdersOf } from "../functions/building.ts";
import { languagesOf } from "../functions/languages.ts";
import { holdOf } from "../runs/hold.ts";
import type { State } from "../state/state.ts";
import { groupOf } from "../state/table.ts";
import { inAllNamespaces, serviceId } from "./catalog.ts";
import { KEYS } from "./entries.ts";
import { namesEntry, nodesEntry, postingEntry, rolesOf, routeEntry } from "./entry-making.ts";

/** How soon an idle stream notices that this peer has been cut off. */
const CHECK_EVERY_MS = 1000;

/** Has the entries looked at that are not a Service's. */
const NO_SERVICE = "/";

type Entry = [key: string, text: string | undefined];

interface Reader {
  node: string;
  told: Map<string, string>;
  /** The Services that may have changed since, or `all` if anything may have. */
  changed: Set<string> | "all";
  woken: Notifier;
}

export interface News {
  isWhole: boolean;
  entries: Record<string, string>;
}

/** Whether a node has anything to hear. A cluster without such objects has no stream open. */
export function hasServices({ world, cache }: State, node: string): boolean {
  if (rolesOf(world, node).every((role) => role === "control")) return false;
  const hasGlobal = [Domain, Region, Zone].some(({ name }) => cache.objects.sizeOf(`${name}/`) > 0);
  return hasGlobal || cache.objects.groupNames(`${Service.name}/`).length > 0;
}

/** Tells each node what its roles need to know, and then each entry that changes. */
export class ServiceFeed {
  private readonly state: State;
  private readonly readers = new Set<Reader>();
  /** The entries that are the same for all who get them. */
  private readonly shared = new Map<string, string | undefined>();

  constructor(state: State) {
    const { cache } = state;
    this.state = state;
    for (const table of [cache.head, cache.cluster, cache.pauses, cache.drains]) {
      table.subscribe(() => this.wake());
    }
    cache.builds.subscribe(() => this.wake(NO_SERVICE));
    cache.statuses.subscribe((id) => {
      if (!id.startsWith(`${Runtime.name}/`)) return;
      this.shared.delete(KEYS.languages);
      this.wake(NO_SERVICE);
    });
    cache.rosters.subscribe((id) => this.wake(id));
    cache.hostings.subscribe((id) => this.wake(groupOf(id)));
  }

  async *newsFor(node: string, signal: AbortSignal): AsyncGenerator<News> {
    // A node stops what it is not told of, so this peer must not be behind.
    await this.state.sync();
    const reader: Reader = { node, told: new Map(), changed: "all", woken: new Notifier() };
    // After a restore, nodes go on as they were until an operator has had a look.
    const isDue = (): boolean =>
      (reader.changed === "all" || reader.changed.size > 0) && !holdOf(this.state.cache);
    this.readers.add(reader);
    try {
      let isWhole = true;
      while (!signal.aborted) {
        this.state.throwIfCutOff();
        if (!(await reader.woken.until(isDue, CHECK_EVERY_MS, signal))) continue;
        const changes = this.changesFor(reader);
        const entries = Object.fromEntries(changes.map(([key, text = ""]) => [key, text]));
        if (isWhole || changes.length > 0) yield { isWhole, entries };
        isWhole = false;
      }
    } finally {
      this.readers.delete(reader);
    }
  }

  private wake(service?: string): void {
    if (service === undefined) this.shared.clear();
    else this.shared.delete(KEYS.route + service);
    for (const reader of this.readers) {
      if (service === undefined) reader.changed = "all";
      else if (reader.changed !== "all") reader.changed.add(service);
      reader.woken.notify();
    }
  }

  private changesFor(reader: Reader): Entry[] {
    const { node, told, changed } = reader;
    reader.changed = new Set();
    const services =
      changed === "all" ? inAllNamespaces(this.state.world, Service).map(serviceId) : [...changed];
    const gone = changed === "all" ? Array.from(told.keys(), (key): Entry => [key, undefined]) : [];
    const entries = new Map([...gone, ...this.entriesFor(node, services)]);
    const changes = [...entries].filter(([key, text]) => told.get(key) !== text);
    for (const [key, text] of changes) {
      if (text === undefined) told.delete(key);
      else told.set(key, text);
    }
    return changes;
  }

  private entriesFor(node: string, services: string[]): Entry[] {
    const { state } = this;
    const roles = rolesOf(state.world, node);
    const entries = [this.sharedEntry(KEYS.nodes, () => nodesEntry(state))];
    if (roles.includes("ingress") || roles.includes("dns")) {
      entries.push(this.sharedEntry(KEYS.names, () => namesEntry(state)));
    }
    for (const id of roles.includes("ingress") ? services : []) {
      entries.push(this.sharedEntry(KEYS.route + id, () => routeEntry(state, id)));
    }
    if (roles.includes("work")) {
      entries.push(this.sharedEntry(KEYS.languages, () => listed(languagesOf(state))));
      entries.push([KEYS.builds, listed(buildOrdersOf(state, node))]);
    }
    for (const id of roles.includes("work") ? services : []) {
      entries.push([KEYS.posting + id, postingEntry(state, id, node)]);
    }
    return entries;
  }

  private sharedEntry(key: string, make: () => string | undefined): Entry {
    if (!this.shared.has(key)) this.shared.set(key, make());
    return [key, this.shared.get(key)];
  }
}

function listed(items: object[]): string | undefined {
  return items.length > 0 ? JSON.stringify(items) : undefined;
}
