import type { Links } from "../hop/links.ts";
import type { LocalInstances } from "../instance/local-instances.ts";
import type { Upstream } from "../messages.ts";
import type { Version } from "./routes.ts";

/** Lower is tried first. */
const RANK = { sameZone: 0, otherZone: 1, lastResort: 2 };

/** Chooses where a request for some version goes. */
export class Picker {
  doubted: ReadonlySet<string> = new Set();
  private readonly node: string;
  private readonly instances: LocalInstances;
  private readonly links: Links;

  constructor(options: { node: string; instances: LocalInstances; links: Links }) {
    this.node = options.node;
    this.instances = options.instances;
    this.links = options.links;
  }

  /** Each of the best instances that have not been tried gets an equal share. */
  pick(service: string, version: Version, tried: readonly Upstream[]): Upstream | undefined {
    let bestRank = Infinity;
    let best: Upstream[] = [];
    const offer = (upstream: Upstream, rank: number, shares: number): void => {
      if (rank > bestRank || tried.includes(upstream)) return;
      if (rank < bestRank) [bestRank, best] = [rank, []];
      for (let share = 0; share < shares; share++) best.push(upstream);
    };

    const ownZone = this.links.zoneOf(this.node);
    for (const { node, ready } of version.places) {
      if (node === this.node) {
        // What is known here of this node's instances is newer than the route's count.
        for (const instance of this.instances.of(service, version.version)) {
          offer(instance, instance.isFit ? RANK.sameZone : RANK.lastResort, 1);
        }
        continue;
      }
      const link = this.links.to(node);
      if (!link?.isWorthTrying()) continue;
      if (ready === 0 || this.doubted.has(node)) offer(link, RANK.lastResort, 1);
      else offer(link, this.links.zoneOf(node) === ownZone ? RANK.sameZone : RANK.otherZone, ready);
    }
    return best.length > 0 ? best[version.turn++ % best.length] : undefined;
  }
}
