import { setMaxListeners } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { NodeNetworks } from "../../../apis/generated/tend/v1alpha/networks_pb.ts";
import { messageOf } from "../../../apis/problem.ts";
import { Notifier, pause } from "../../../apis/waiting.ts";
import type { News } from "../../network/messages.ts";
import { parseRecord } from "../../state/records.ts";
import { Chore } from "../chore.ts";
import { unfitness } from "./fitness.ts";
import { watchKernel } from "./kernel-watch.ts";
import { readKept } from "../shelf.ts";
import { serveLocalApi } from "./local-socket.ts";
import { Site, VIEW_SUFFIX, type SiteParts } from "./site.ts";
import { View, type KeptView } from "./view.ts";

const FOLLOW_PAUSE_MS = 200;
const IDLE_CHECK_MS = 3_600_000;

/** Work that goes on until it is stopped. */
interface Running {
  stop(): Promise<void>;
}

/** Keeps this node on the Networks that the cluster says, and on no others. */
export class Networks {
  private readonly parts: SiteParts & { node: string };
  private readonly views = new Map<string, View>();
  private readonly sites = new Map<string, { site: Site; running?: Running }>();
  /** Those that a restored cluster would have made anew, before its operator has had a look. */
  private readonly frozen = new Set<string>();
  private readonly changed = new Notifier();
  private kernelWatch: Running | undefined;
  private isCalledFor = false;

  constructor(parts: SiteParts & { node: string }) {
    const { folder, node } = parts;
    this.parts = parts;
    const files = existsSync(folder) ? readdirSync(folder) : [];
    for (const file of files.filter((name) => name.endsWith(VIEW_SUFFIX))) {
      const kept = readKept<KeptView>(join(folder, file));
      if (!kept) continue;
      const view = new View(node, kept);
      this.views.set(view.layout.name, view);
      this.sites.set(view.layout.name, { site: new Site(view, parts) });
    }
  }

  /** Whether a notice says that this node is on any. */
  heed(hasNetworks: boolean): void {
    this.isCalledFor = hasNetworks;
    this.changed.notify();
  }

  site(name: string): Site | undefined {
    return this.current().find(({ view }) => view.layout.name === name);
  }

  async awaitSite(name: string, timeoutMs: number): Promise<Site | undefined> {
    await this.changed.until(() => this.site(name) !== undefined, timeoutMs);
    return this.site(name);
  }

  async run(signal: AbortSignal): Promise<void> {
    const { address, connection, log } = this.parts;
    const roster = new Chore({ purpose: "leave a Network", work: () => this.muster(signal), log });
    const host = { connection, sites: () => this.current(), changed: this.changed };
    await Promise.all([
      roster.run(signal),
      this.follow(roster, signal),
      unfitness(address) ? undefined : serveLocalApi(host, signal, log),
    ]);
    const all = [this.kernelWatch, ...Array.from(this.sites.values(), ({ running }) => running)];
    await Promise.all(all.map(async (running) => running?.stop()));
  }

  private current(): Site[] {
    const sites = Array.from(this.sites.values(), ({ site }) => site);
    return sites.filter(({ view }) => this.views.get(view.layout.name) === view);
  }

  /** A node on no Network has no stream open. */
  private async follow(roster: Chore, signal: AbortSignal): Promise<void> {
    const { connection, log } = this.parts;
    const isNeeded = (): boolean => this.isCalledFor || this.views.size > 0;
    while (!signal.aborted) {
      if (!(await this.changed.until(isNeeded, IDLE_CHECK_MS, signal))) continue;
      try {
        const stream = connection.stream(NodeNetworks.method.follow, () => ({}), { signal });
        for await (const { text } of stream) {
          this.take(parseRecord<News>(text));
          roster.wake();
          if (!isNeeded()) break;
        }
      } catch (error) {
        log.debug({ reason: messageOf(error) }, "not following Networks");
      }
      await pause(FOLLOW_PAUSE_MS, signal);
    }
  }

  private take({ networks, isHeld }: News): void {
    for (const news of networks) {
      const old = this.views.get(news.name);
      if (news.layout && isHeld && old?.isStill(news.layout) === false) this.frozen.add(news.name);
      else if (news.layout) this.frozen.delete(news.name);
      const view = this.frozen.has(news.name) ? old : View.after(old, this.parts.node, news);
      if (view) this.views.set(news.name, view);
    }
    for (const name of this.views.keys()) {
      if (!isHeld && !networks.some((it) => it.name === name)) this.views.delete(name);
    }
  }

  /** What goes is first, since what comes may have its name or its ranges. */
  private async muster(signal: AbortSignal): Promise<undefined> {
    const troubles: unknown[] = [];
    for (const [name, { site, running }] of this.sites) {
      if (this.views.get(name) === site.view) continue;
      await running?.stop();
      await site.takeDown().then(
        () => this.sites.delete(name),
        (error: unknown) => troubles.push(error),
      );
    }
    for (const [name, view] of this.views) {
      const entry = this.sites.get(name) ?? { site: new Site(view, this.parts) };
      this.sites.set(name, entry);
      entry.running ??= this.start((own) => entry.site.run(own), signal);
    }
    await this.watchWhileNeeded(signal);
    this.changed.notify();
    if (troubles.length > 0) throw troubles[0];
  }

  private async watchWhileNeeded(signal: AbortSignal): Promise<void> {
    if (this.sites.size === 0 || unfitness(this.parts.address)) {
      await this.kernelWatch?.stop();
      this.kernelWatch = undefined;
      return;
    }
    const heed = (line: string): void => this.current().forEach((site) => site.heed(line));
    this.kernelWatch ??= this.start((own) => watchKernel(heed, own), signal);
  }

  private start(work: (signal: AbortSignal) => Promise<void>, outer: AbortSignal): Running {
    const own = new AbortController();
    const signal = AbortSignal.any([outer, own.signal]);
    setMaxListeners(0, signal);
    const ended = work(signal).catch((error: unknown) => {
      this.parts.log.error({ reason: messageOf(error) }, "the care of a Network has stopped");
    });
    return {
      stop: () => {
        own.abort();
        return ended;
      },
    };
  }
}
