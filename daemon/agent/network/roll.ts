import { rm } from "node:fs/promises";
import { addressAt } from "../../../apis/ipv4.ts";
import { Problem } from "../../../apis/problem.ts";
import { Notifier } from "../../../apis/waiting.ts";
import type { Announcement } from "../../network/messages.ts";
import type { Tunnel } from "../../network/records.ts";
import { capacityOf, workloadSpan } from "../../network/subnets.ts";
import type { Container } from "./containers.ts";
import { keep, readKept } from "../shelf.ts";

export interface Workload extends Announcement {
  /** Absent for an instance of a Service, whose namespace is made for it. */
  container?: Container;
}

export type TunnelEndpoint = Pick<Tunnel, "host" | "port" | "listenPort">;

interface Kept {
  workloads: Workload[];
  loose: string[];
  endpoint: TunnelEndpoint;
}

/** What a node has been asked to put on one Network. The cluster's table follows this. */
export class Roll {
  readonly changed = new Notifier();
  workloads: readonly Workload[];
  /** The addresses at which something may be plugged in that is no workload: not yet, or no more. */
  readonly loose: Set<string>;
  endpoint: TunnelEndpoint;
  /** The token of a workload that is being deployed, of which the cluster may hear first. */
  arriving: string | undefined;
  /** Why none of the workloads can be reached from other nodes, though they run. */
  outage: string | undefined;
  private readonly path: string;
  private saving: Promise<void> = Promise.resolve();

  constructor(path: string) {
    const kept = readKept<Kept>(path);
    this.path = path;
    this.workloads = kept?.workloads ?? [];
    this.loose = new Set(kept?.loose);
    this.endpoint = kept?.endpoint ?? {};
  }

  get hasDocker(): boolean {
    return this.workloads.some(
      ({ container, failure }) => container?.engine === "docker" && !failure,
    );
  }

  setOutage(reason: string | undefined): void {
    if (reason === this.outage) return;
    this.outage = reason;
    this.changed.notify();
  }

  /** It takes the place of any with its service and number. */
  put(workload: Workload): void {
    this.drop(({ service, number }) => service === workload.service && number === workload.number);
    this.workloads = [...this.workloads, workload];
    this.loose.delete(workload.address);
  }

  drop(isMeant: (workload: Workload) => boolean): Workload[] {
    const dropped = this.workloads.filter(isMeant);
    this.workloads = this.workloads.filter((it) => !dropped.includes(it));
    for (const { address } of dropped) this.loose.add(address);
    return dropped;
  }

  freeAddressIn(subnet: string): string {
    const taken = new Set([...this.loose, ...this.workloads.map(({ address }) => address)]);
    const { first, last } = workloadSpan(subnet);
    for (let value = first; value <= last; value++) {
      if (!taken.has(addressAt(value))) return addressAt(value);
    }
    throw new Problem({
      code: "Conflict",
      message: `this node's subnet ${subnet} is full: it has room for ${capacityOf(subnet)} workloads`,
      remedy: "Undeploy one, or use another node.",
    });
  }

  /** Tells of a change at once, and resolves when it is on the disk. */
  commit(): Promise<void> {
    const write = (): Promise<void> =>
      keep(this.path, {
        workloads: [...this.workloads],
        loose: [...this.loose],
        endpoint: this.endpoint,
      } satisfies Kept);
    this.changed.notify();
    return (this.saving = this.saving.then(write, write));
  }

  async discard(): Promise<void> {
    await Promise.allSettled([this.saving]);
    await rm(this.path, { force: true });
  }
}
