// One Service as the leader finds it, with the instances that it should have now.
import { Component } from "../../apis/kinds/component.ts";
import { Service } from "../../apis/kinds/service.ts";
import { MiB } from "../../apis/limits.ts";
import { referenceTo } from "../../apis/object.ts";
import { isSameSplit, versionsIn, type Weights } from "../../apis/traffic.ts";
import type { ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn } from "../state/world.ts";
import { askedSplit, componentOf, makeUpOf, mayRest, serviceId } from "./catalog.ts";
import { reportOf, type Hosts } from "./hosts.ts";
import { Placer, type Demand, type Host, type Lack } from "./placing.ts";
import type { Instance, RosterRecord } from "./records.ts";
import { takesRequests, TOO_SLOW, type InstanceReport } from "./reports.ts";
import { sizeOf, sizesFor, sizesForAny, type Total } from "./sizing.ts";

const FORMER_NODES_KEPT = 10;
/** Enough to spread idle Functions over the nodes. */
const MEMORY_AT_REST = MiB;

/** What keeps a split from having all its instances ready. */
export interface Obstacle {
  message: string;
  /** How many have no room. */
  lacking?: number;
  /** How many starts in a row have come to nothing. */
  failures?: number;
  isTooSlow?: boolean;
}

export class Survey {
  readonly id: string;
  readonly service: ObjectRecord;
  readonly roster: RosterRecord;
  readonly hosts: Map<string, Host>;
  /** What the objects ask for. */
  readonly asked: Weights;
  private readonly state: State;
  private readonly lacks: Lack[];
  /** Those that are there to stay. */
  private readonly fit: Instance[];

  constructor(state: State, hosts: Hosts, service: ObjectRecord, roster: RosterRecord) {
    this.state = state;
    this.id = serviceId(service);
    this.service = service;
    this.asked = askedSplit(state.world, service, roster.traffic);
    this.hosts = new Map(hosts.of(referenceTo(service).namespace).map((it) => [it.name, it]));

    const reports = state.cache.hostings.inGroup(this.id).map(({ value }) => value.instances);
    const placer = new Placer(roster.instances, {
      hosts: [...this.hosts.values()],
      isReady: (instance) => takesRequests(this.reportOf(instance)),
      wasEverReady: (instance) => this.reportOf(instance)?.wasReady === true,
      takenNumbers: reports.flatMap((it) => Object.values(it)).map(({ number }) => number),
    });
    const demands = this.demandsOf(roster, hosts);
    placer.meet(demands);
    const { instances, lacks } = placer;
    const former = roster.instances.filter(
      (old) => !instances.some((it) => it.token === old.token),
    );
    const formerNodes = [...new Set([...former.map(({ node }) => node), ...roster.formerNodes])];
    this.roster = { ...roster, instances, formerNodes: formerNodes.slice(0, FORMER_NODES_KEPT) };
    this.lacks = lacks;
    this.fit = demands.flatMap((demand) => placer.fitFor(demand));
  }

  reportOf(instance: Instance): InstanceReport | undefined {
    return reportOf(this.state.cache, this.id, instance);
  }

  isGone({ node }: Instance): boolean {
    return (this.hosts.get(node)?.presence ?? "gone") === "gone";
  }

  isReady(instance: Instance): boolean {
    return !this.isGone(instance) && takesRequests(this.reportOf(instance));
  }

  readyOf(version: string): number {
    return this.roster.instances.filter((it) => it.version === version && this.isReady(it)).length;
  }

  /** During a deploy, an instance that is about to be replaced serves as well as any. */
  obstacleTo(split: Weights): Obstacle | undefined {
    const isAtRest = !this.roster.deploy && isSameSplit(split, this.roster.traffic);
    const counted = isAtRest ? this.fit : this.roster.instances;
    const obstacles = [...sizesFor(split, this.needed())].flatMap(([version, size]) => {
      const ready = counted.filter((it) => it.version === version && this.isReady(it)).length;
      return ready < size ? [this.obstacleOf(version, `${ready} of ${size}`)] : [];
    });
    return obstacles.find((it) => it.lacking ?? it.failures) ?? obstacles[0];
  }

  /** What the autoscaler adds is not waited for, but new versions take over from all that serve. */
  private needed(): Total {
    const { roster } = this;
    const { scale } = specIn(Service, this.service);
    const serving = versionsIn(roster.deploy?.from ?? {}).reduce(
      (sum, it) => sum + this.readyOf(it),
      0,
    );
    return { ...scale, size: Math.max(scale.min, Math.min(sizeOf(roster, scale), serving)) };
  }

  private obstacleOf(version: string, count: string): Obstacle {
    const lack = this.lacks.find((it) => it.version === version);
    if (lack) {
      const instances = lack.count === 1 ? "an instance" : `${lack.count} instances`;
      const message = `no node has room for ${instances} of ${version}: ${lack.reason}`;
      return { message, lacking: lack.count };
    }
    const [worst] = this.fit
      .filter((it) => it.version === version && !this.isReady(it))
      .flatMap((it) => ({ node: it.node, failures: 0, reason: "", ...this.reportOf(it) }))
      .sort((a, b) => b.failures - a.failures);
    if (!worst?.failures) return { message: `${count} instances of ${version} are ready` };
    const { node, failures, reason } = worst;
    const message = `${version} does not become ready on ${node}: ${reason}`;
    return { message, failures, isTooSlow: reason.startsWith(TOO_SLOW) };
  }

  /** What the spec asks for is tried for as long as it does, also after its deploy has failed. */
  private demandsOf(roster: RosterRecord, hosts: Hosts): Demand[] {
    const { traffic, deploy } = roster;
    const { world } = this.state;
    const { service } = this;
    const coming = deploy ? [deploy.from, ...deploy.steps.slice(0, 1)] : [this.asked];
    const { scale } = specIn(Service, service);
    const sizes = sizesForAny([traffic, ...coming], { ...scale, size: sizeOf(roster, scale) });
    return [...sizes].flatMap(([version, size]) => {
      const component = componentOf(world, this.id, version);
      if (!component) return [];
      const { memory: limit, bandwidth } = specIn(Component, component);
      const memory = mayRest(service, roster, version) ? MEMORY_AT_REST : limit;
      const makeUp = makeUpOf(world, service, component);
      const objectionTo = hosts.objections(service, component);
      return { version, size, makeUp, memory, bandwidth, objectionTo };
    });
  }
}
