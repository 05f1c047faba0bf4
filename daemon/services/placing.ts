// Which instances a Service gains and loses, and where. It is pure, but for their tokens.
import { randomBytes } from "node:crypto";
import { compareText } from "../../apis/fleet.ts";
import { formatSize } from "../../apis/schema/units.ts";
import { MiB } from "../../apis/limits.ts";
import { someOf } from "../coordination/petition.ts";
import type { Instance } from "./records.ts";

interface Amount {
  total: number;
  free: number;
}

/** A work node that the Service may use. */
export interface Host {
  name: string;
  zone: string | undefined;
  /** One that is `doubted` keeps its instances, and gets no more. */
  presence: "up" | "doubted" | "gone";
  /** Whether it has been up for long enough to have instances moved to it. */
  isSettled: boolean;
  /** It may take long to work out, and is asked for only when something is to be placed. */
  measure: () => Room;
}

export type Room = Record<"memory" | "bandwidth", Amount>;

/** What one version needs. */
export interface Demand extends Pick<Instance, "version" | "makeUp" | "memory" | "bandwidth"> {
  size: number;
  /** Completes "NODE ...", if it can have no instance of this version however much room it has. */
  objectionTo: (host: Host) => string | undefined;
}

export interface Ground {
  hosts: Host[];
  isReady: (instance: Instance) => boolean;
  wasEverReady: (instance: Instance) => boolean;
  /** Those of instances that are still stopping. */
  takenNumbers: number[];
}

export interface Lack {
  version: string;
  count: number;
  reason: string;
}

export class Placer {
  instances: Instance[];
  readonly lacks: Lack[] = [];
  private readonly ground: Ground;
  private readonly hosts: Map<string, Host>;
  private readonly numbers: Set<number>;
  private readonly rooms = new Map<Host, Room>();

  constructor(instances: readonly Instance[], ground: Ground) {
    this.ground = ground;
    this.hosts = new Map(ground.hosts.map((host) => [host.name, host]));
    this.instances = instances.filter(({ node }) => this.hosts.has(node));
    this.numbers = new Set([...ground.takenNumbers, ...instances.map(({ number }) => number)]);
  }

  meet(demands: readonly Demand[]): void {
    this.instances = this.instances.flatMap((instance) => {
      const demand = demands.find(({ version }) => version === instance.version);
      return demand ? { ...instance, memory: demand.memory } : [];
    });
    for (const demand of demands) {
      this.evenOut(demand);
      this.shed(demand);
      this.grow(demand);
    }
  }

  /** The instances of a version that are there to stay. */
  fitFor(demand: Demand): Instance[] {
    return this.ofVersion(demand).filter((it) => this.isFit(it, demand));
  }

  /** One that has to go stays until another is ready in its place. If down, it may yet come back. */
  private shed(demand: Demand): void {
    const own = this.ofVersion(demand);
    const fit = this.fitFor(demand);
    while (fit.length > demand.size) fit.splice(fit.indexOf(this.leastNeeded(fit)), 1);
    const uncovered = demand.size - fit.filter((it) => this.isServing(it)).length;
    const standIns = own
      .filter((it) => !this.isFit(it, demand))
      .filter((it) => this.ground.wasEverReady(it) || this.hostOf(it)?.presence === "gone")
      .sort((a, b) => Number(this.isServing(b)) - Number(this.isServing(a)))
      .slice(0, uncovered);
    const kept = new Set([...fit, ...standIns]);
    this.instances = this.instances.filter((it) => !own.includes(it) || kept.has(it));
  }

  private grow(demand: Demand): void {
    const { version, makeUp, memory, bandwidth } = demand;
    const have = this.fitFor(demand).length;
    for (let count = demand.size - have; count > 0; count--) {
      const host = this.bestHost(demand);
      if (!host) {
        this.lacks.push({ version, count, reason: this.explainLack(demand) });
        return;
      }
      this.roomOn(host).memory.free -= memory;
      this.roomOn(host).bandwidth.free -= bandwidth;
      const [token, number] = [randomBytes(8).toString("hex"), this.takeNumber()];
      this.instances.push({ token, number, version, node: host.name, makeUp, memory, bandwidth });
    }
  }

  /** After a Zone has come back or been added, instances move to it one at a time. */
  private evenOut(demand: Demand): void {
    const own = this.ofVersion(demand);
    const isAtRest = own.every((it) => this.isFit(it, demand) && this.isServing(it));
    const host = isAtRest && own.length === demand.size && own.length > 1 && this.bestHost(demand);
    if (!host || !host.isSettled) return;
    const crowded = this.leastNeeded(own);
    if (this.countIn(this.hostOf(crowded)?.zone, own) - this.countIn(host.zone, own) < 2) return;
    this.instances = this.instances.map((it) => (it === crowded ? { ...it, isMoving: true } : it));
  }

  /** Spread over Zones, then over nodes, and then where most is free. */
  private bestHost(demand: Demand): Host | undefined {
    const own = this.fitFor(demand);
    const freeShareOf = ({ total, free }: Amount): number => free / Math.max(total, 1);
    const ranked = [...this.hosts.values()]
      .filter((host) => this.shortcomingOf(host, demand) === undefined)
      .map((host) => ({
        host,
        inZone: this.countIn(host.zone, own),
        onNode: own.filter(({ node }) => node === host.name).length,
        room: Math.min(
          freeShareOf(this.roomOn(host).memory),
          freeShareOf(this.roomOn(host).bandwidth),
        ),
      }));
    return ranked.sort(
      (a, b) =>
        a.inZone - b.inZone ||
        a.onNode - b.onNode ||
        b.room - a.room ||
        this.roomOn(b.host).memory.free - this.roomOn(a.host).memory.free ||
        compareText(a.host.name, b.host.name),
    )[0]?.host;
  }

  private shortcomingOf(host: Host, demand: Demand): string | undefined {
    const { memory, bandwidth } = demand;
    const objection =
      demand.objectionTo(host) ?? (host.presence === "up" ? undefined : "is not up");
    if (objection !== undefined) return objection;
    if (this.roomOn(host).memory.free < memory) return `lacks ${formatSize(memory)} of free memory`;
    if (bandwidth > 0 && this.roomOn(host).bandwidth.free < bandwidth)
      return `lacks ${bandwidth} Mbit/s of free bandwidth`;
    return undefined;
  }

  private explainLack(demand: Demand): string {
    const byShortcoming = new Map<string, Host[]>();
    for (const host of this.hosts.values()) {
      const shortcoming = this.shortcomingOf(host, demand) ?? "";
      byShortcoming.set(shortcoming, [...(byShortcoming.get(shortcoming) ?? []), host]);
    }
    const parts = [...byShortcoming].map(([shortcoming, hosts]) => {
      const subject = someOf(hosts.map(({ name }) => name));
      const most = Math.max(0, ...hosts.map((it) => Math.floor(this.roomOn(it).memory.free / MiB)));
      const detail = shortcoming.endsWith("memory") ? ` (the most is ${most}Mi)` : "";
      return `${hosts.length > 1 ? "each of " : ""}${subject} ${shortcoming}${detail}`;
    });
    return parts.join("; ") || "its namespace has no work node";
  }

  private leastNeeded(instances: Instance[]): Instance {
    const crowdOf = (it: Instance): number => this.countIn(this.hostOf(it)?.zone, instances);
    const neighboursOf = (it: Instance): number =>
      instances.filter(({ node }) => node === it.node).length;
    return instances.reduce((least, it) => {
      const order =
        Number(this.isServing(it)) - Number(this.isServing(least)) ||
        crowdOf(least) - crowdOf(it) ||
        neighboursOf(least) - neighboursOf(it);
      // Of equals the newer goes, which is later in the list.
      return order <= 0 ? it : least;
    });
  }

  private isFit(instance: Instance, demand: Demand): boolean {
    const host = this.hostOf(instance);
    if (!host || host.presence === "gone" || instance.isMoving) return false;
    return instance.makeUp === demand.makeUp && demand.objectionTo(host) === undefined;
  }

  private isServing(instance: Instance): boolean {
    return this.hostOf(instance)?.presence !== "gone" && this.ground.isReady(instance);
  }

  private ofVersion({ version }: Demand): Instance[] {
    return this.instances.filter((it) => it.version === version);
  }

  private countIn(zone: string | undefined, instances: Instance[]): number {
    return instances.filter((it) => this.hostOf(it)?.zone === zone).length;
  }

  private hostOf({ node }: Instance): Host | undefined {
    return this.hosts.get(node);
  }

  private roomOn(host: Host): Room {
    const room = this.rooms.get(host) ?? host.measure();
    this.rooms.set(host, room);
    return room;
  }

  private takeNumber(): number {
    let number = 1;
    while (this.numbers.has(number)) number += 1;
    this.numbers.add(number);
    return number;
  }
}
