// The work nodes as the leader sees them.
import { Component, secretsOf } from "../../apis/kinds/component.ts";
import { FunctionKind } from "../../apis/kinds/function.ts";
import { Node } from "../../apis/kinds/node.ts";
import { Secret } from "../../apis/kinds/secret.ts";
import { Service } from "../../apis/kinds/service.ts";
import type { ServingSpec } from "../../apis/kinds/serving.ts";
import { referenceTo } from "../../apis/object.ts";
import { someOf } from "../coordination/petition.ts";
import type { Gossip } from "../gossip/index.ts";
import { isEntitled } from "../secrets/pinned.ts";
import type { ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import type { Tables } from "../state/tables.ts";
import { specIn } from "../state/world.ts";
import { zonesOf } from "./catalog.ts";
import type { Host, Room } from "./placing.ts";
import type { Instance } from "./records.ts";
import { takesRequests, type InstanceReport } from "./reports.ts";

/** A daemon that has said goodbye is mostly being restarted, and its instances run on. */
export const RESTART_GRACE_MS = 10_000;
export const SETTLED_AFTER_MS = 30_000;
/** The rest is for the system and the daemon. */
const USABLE_SHARE = 0.9;
const UNKNOWN = "has not said how much room it has";
const NO_CONTAINERS = "has neither crun nor runc";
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
      .map(({ name, zone }) => ({
        name,
        zone,
        ...this.standingOf(name),
        measure: () => this.roomOn(name),
      }));
  }

  /** Whether a node that is up has yet to say how much room it has. */
  isUnknown({ name, presence }: Host): boolean {
    return presence === "up" && !this.state.cache.capacities.row(name);
  }

  objections(service: ObjectRecord, component: ObjectRecord): (host: Host) => string | undefined {
    const { cache, world } = this.state;
    const { namespace } = referenceTo(service);
    const spec = specIn(Service, service);
    const fleet = world.fleetOf(namespace);
    const { image, code } = specIn(Component, component);
    const objectionTo = this.generalObjections(spec, code?.runtime);
    const secrets = secretsOf(specIn(Component, component));

    return (host) => {
      const { name } = host;
      const objection = objectionTo(host);
      if (objection !== undefined) return objection;
      for (const secret of secrets) {
        const record = world.find(Secret, namespace, secret);
        if (!record) return `cannot have the Secret "${secret}", which does not exist`;
        if (!isEntitled(record, fleet, fleet.named(name)))
          return `is not in the target of the Secret "${secret}"`;
      }
      const capacity = cache.capacities.get(name);
      if (!capacity) return UNKNOWN;
      if (capacity.isolation === "process")
        return image === undefined
          ? undefined
          : "runs no images, as it is not root on its own host";
      if (image === undefined && !capacity.isolation) return NO_CONTAINERS;
      if (image !== undefined && !capacity.runsImages) return "has no podman";
      const isOnNetwork =
        spec.network === undefined || cache.members.row(`${spec.network}/${name}`);
      return isOnNetwork ? undefined : `is not on the Network "${spec.network}"`;
    };
  }

  buildersOf(fn: ObjectRecord): Host[] {
    return this.judgedAsBuilders(fn).flatMap(([host, objection]) => (objection ? [] : host));
  }

  /** Why no node can build it, if waiting will not help. */
  lackOfBuilders(fn: ObjectRecord): string | undefined {
    const judged = this.judgedAsBuilders(fn);
    if (judged.some(([, objection = UNKNOWN]) => objection === UNKNOWN)) return undefined;
    const reasons = judged.map(([{ name }, objection]) => `${name} ${objection}`);
    return `no node can build it: ${someOf(reasons) || "its namespace has no work node"}`;
  }

  cannotRun(node: string, fn: ObjectRecord): boolean {
    return this.failureOf(node, specIn(FunctionKind, fn).runtime) !== undefined;
  }

  failuresOf(runtime: string): [node: string, reason: string][] {
    return this.state.cache.capacities.rows().flatMap(({ id: node }): [string, string][] => {
      const reason = this.failureOf(node, runtime);
      return reason === undefined ? [] : [[node, reason]];
    });
  }

  private judgedAsBuilders(fn: ObjectRecord): [Host, objection: string | undefined][] {
    const spec = specIn(FunctionKind, fn);
    const objectionTo = this.generalObjections(spec, spec.runtime);
    return this.of(referenceTo(fn).namespace).map((host) => {
      const capacity = this.state.cache.capacities.get(host.name);
      if (host.presence === "gone") return [host, "is not up"];
      if (!capacity) return [host, objectionTo(host) ?? UNKNOWN];
      return [host, objectionTo(host) ?? (capacity.isolation ? undefined : NO_CONTAINERS)];
    });
  }

  private generalObjections(spec: ServingSpec, runtime = ""): (host: Host) => string | undefined {
    const { cache, world } = this.state;
    const zones = zonesOf(world, spec);
    return ({ name, zone = "" }) => {
      if (zones && !zones.includes(zone)) return "is outside its placement";
      if (cache.drains.row(name)) return "is drained";
      const failure = this.failureOf(name, runtime);
      return failure && `cannot run the Runtime "${runtime}": ${failure}`;
    };
  }

  private failureOf(node: string, runtime: string): string | undefined {
    const { brokenRuntimes = [] } = this.state.cache.capacities.get(node) ?? {};
    return brokenRuntimes.find(({ name }) => name === runtime)?.reason;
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
  private roomOn(name: string): Room {
    const { cache } = this.state;
    const residents = this.state.rostersByNode
      .rows(name)
      .flatMap(({ id, value }) =>
        value.instances
          .filter(({ node }) => node === name)
          .map((it) => ({ ...it, isReady: takesRequests(reportOf(cache, id, it)) })),
      );
    const roomFor = (what: "memory" | "bandwidth"): Room["memory"] => {
      const { total, free } = cache.capacities.get(name)?.[what] ?? NOTHING;
      const sumOf = (some: Instance[]): number => some.reduce((sum, it) => sum + it[what], 0);
      const unreserved = total * USABLE_SHARE - sumOf(residents);
      const unused = free - sumOf(residents.filter(({ isReady }) => !isReady));
      return { total, free: Math.min(unreserved, unused) };
    };
    return { memory: roomFor("memory"), bandwidth: roomFor("bandwidth") };
  }
}
