// The work nodes as the leader sees them.
import { Component, secretsOf } from "../../apis/kinds/component.ts";
import { Node } from "../../apis/kinds/node.ts";
import { Secret } from "../../apis/kinds/secret.ts";
import { Service } from "../../apis/kinds/service.ts";
import { referenceTo } from "../../apis/object.ts";
import type { Gossip } from "../gossip/index.ts";
import { isEntitled } from "../secrets/pinned.ts";
import type { ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import type { Tables } from "../state/tables.ts";
import { specIn } from "../state/world.ts";
import { zonesOf } from "./catalog.ts";
import type { Host } from "./placing.ts";
import type { Instance } from "./records.ts";
import type { InstanceReport } from "./reports.ts";

/** A daemon that has said goodbye is mostly being restarted, and its instances run on. */
export const RESTART_GRACE_MS = 10_000;
export const SETTLED_AFTER_MS = 30_000;
/** The rest is for the system and the daemon. */
const USABLE_SHARE = 0.9;
const NOTHING = { total: 0, free: 0 };

export function reportOf(
  { hostings }: Tables,
  service: string,
  { node, token }: Instance,
): InstanceReport | undefined {
  return hostings.get(`${service}/${node}`)?.instances[token];
}

/** It is good for one term. */
export class Hosts {
  private readonly state: State;
  private readonly gossip: Gossip;
  private readonly sightings = new Map<string, { health: string; since: number }>();

  constructor(state: State, gossip: Gossip) {
    this.state = state;
    this.gossip = gossip;
  }

  /** Those of a namespace, wherever a Service is placed. */
  of(namespace: string): Host[] {
    const { world } = this.state;
    for (const name of this.sightings.keys()) {
      if (!world.fleet.has(name)) this.sightings.delete(name);
    }
    return world
      .fleetOf(namespace)
      .nodes.filter(({ name }) => {
        const node = world.find(Node, "", name);
        return node && specIn(Node, node).roles.includes("work");
      })
      .map(({ name, zone }) => ({ name, zone, ...this.standingOf(name), ...this.roomOn(name) }));
  }

  /** Whether a node that is up has yet to say how much room it has. */
  isUnknown({ name, presence }: Host): boolean {
    return presence === "up" && !this.state.cache.capacities.row(name);
  }

  objections(service: ObjectRecord, component: ObjectRecord): (host: Host) => string | undefined {
    const { cache, world } = this.state;
    const { namespace } = referenceTo(service);
    const spec = specIn(Service, service);
    const zones = zonesOf(world, spec);
    const fleet = world.fleetOf(namespace);
    const { image } = specIn(Component, component);
    const secrets = secretsOf(specIn(Component, component));

    return ({ name, zone = "" }) => {
      if (zones && !zones.includes(zone)) return "is outside its placement";
      if (cache.drains.row(name)) return "is drained";
      for (const secret of secrets) {
        const record = world.find(Secret, namespace, secret);
        if (!record) return `cannot have the Secret "${secret}", which does not exist`;
        if (!isEntitled(record, fleet, fleet.named(name)))
          return `is not in the target of the Secret "${secret}"`;
      }
      const capacity = cache.capacities.get(name);
      if (!capacity) return "has not said how much room it has";
      if (capacity.isolation === "process")
        return image === undefined
          ? undefined
          : "runs no images, as it is not root on its own host";
      if (image === undefined && !capacity.isolation) return "has neither crun nor runc";
      if (image !== undefined && !capacity.runsImages) return "has no podman";
      const isOnNetwork =
        spec.network === undefined || cache.members.row(`${spec.network}/${name}`);
      return isOnNetwork ? undefined : `is not on the Network "${spec.network}"`;
    };
  }

  private standingOf(name: string): Pick<Host, "presence" | "isSettled"> {
    const health = this.gossip.member(name)?.health ?? "suspect";
    const known = this.sightings.get(name);
    const sighting = known?.health === health ? known : { health, since: performance.now() };
    this.sightings.set(name, sighting);
    const forMs = performance.now() - sighting.since;
    if (health === "alive") return { presence: "up", isSettled: forMs >= SETTLED_AFTER_MS };
    const isGone = health === "dead" || (health === "left" && forMs >= RESTART_GRACE_MS);
    return { presence: isGone ? "gone" : "doubted", isSettled: false };
  }

  /** What is measured does not show the instances that have yet to start, nor what they may take. */
  private roomOn(name: string): Pick<Host, "memory" | "bandwidth"> {
    const { cache } = this.state;
    const residents = this.state.rostersByNode
      .rows(name)
      .flatMap(({ id, value }) =>
        value.instances
          .filter(({ node }) => node === name)
          .map((it) => ({ ...it, isReady: reportOf(cache, id, it)?.phase === "ready" })),
      );
    const roomFor = (what: "memory" | "bandwidth"): Host["memory"] => {
      const { total, free } = cache.capacities.get(name)?.[what] ?? NOTHING;
      const sumOf = (some: Instance[]): number => some.reduce((sum, it) => sum + it[what], 0);
      const unreserved = total * USABLE_SHARE - sumOf(residents);
      const unused = free - sumOf(residents.filter(({ isReady }) => !isReady));
      return { total, free: Math.min(unreserved, unused) };
    };
    return { memory: roomFor("memory"), bandwidth: roomFor("bandwidth") };
  }
}
