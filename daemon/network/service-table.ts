// Changes to one Network's table of services, and who has which address. It is pure.
import { addressAt, numberOf, spanOf } from "../../apis/ipv4.ts";
import { Problem } from "../../apis/problem.ts";
import { MOST_ADDRESSES, type Announcement, type Pins } from "./messages.ts";
import { placedIn, type InstanceRecord, type Placement, type ServiceRecord } from "./records.ts";

/** How long an instance that has left keeps its addresses, unless another needs them. */
export const ADDRESSES_KEPT_MS = 3_600_000;
/** In characters. It is one key in the store, and room for about 3,000 instances. */
const LARGEST_RECORD = 512 * 1024;

type Use = "roundRobin" | "closest" | { instance: string };

interface Holder {
  service: string;
  use: Use;
}

export class ServiceTable {
  /** The services that are no longer as they were given. Null for one that has gone. */
  readonly changes = new Map<string, ServiceRecord | null>();
  /** Whether an address has been handed out. */
  hasAssigned = false;
  private readonly given: ReadonlyMap<string, ServiceRecord>;
  private readonly range: string;
  private knownHolders: Map<string, Holder> | undefined;

  constructor(services: ReadonlyMap<string, ServiceRecord>, range: string) {
    this.given = services;
    this.range = range;
  }

  /** Throws if a pin cannot be had, or no address is left. The table is then of no further use. */
  place(
    service: string,
    number: string,
    placed: { placement: Placement; turn: number },
    { pins, had }: Pick<Announcement, "pins" | "had">,
  ): void {
    const record = this.editable(service);
    const addresses = record.instances[number]?.addresses ?? [];
    record.instances[number] = { addresses, ...placed };
    const uses: [Use, keyof Pins][] = [
      ["roundRobin", "roundRobin"],
      ["closest", "closest"],
      [{ instance: number }, "instance"],
    ];
    for (const [use, field] of uses) {
      for (const address of pins[field]) this.pin(address, { service, use });
    }
    for (const [use, field] of uses.filter(([it]) => addressesFor(record, it).length === 0)) {
      const again = had?.[field].findLast((it) => this.isUsable(it) && !this.holders.has(it));
      this.assign(again ?? this.freeAddress(), { service, use });
    }
    this.keepSmall(service, record);
  }

  countOn(node: string): number {
    const placements = [...this.given.values()].flatMap(placedIn);
    return placements.filter(([, placement]) => placement.node === node).length;
  }

  vacate(service: string, number: string, now: Date): void {
    const { instances } = this.editable(service);
    const { addresses = [], turn = 0 } = instances[number] ?? {};
    instances[number] = { addresses, turn, leftAt: now.toISOString() };
  }

  /** Vacates the places that may not stay, and forgets the instances that left long ago. */
  tidy(mayStay: (service: string, placement: Placement) => boolean, now: Date): void {
    const isStale = ({ leftAt }: InstanceRecord): boolean =>
      leftAt !== undefined && Date.parse(leftAt) + ADDRESSES_KEPT_MS <= now.getTime();
    for (const [service, { instances }] of this.given) {
      for (const [number, instance] of Object.entries(instances)) {
        if (instance.placement && !mayStay(service, instance.placement))
          this.vacate(service, number, now);
        if (isStale(instance)) this.forget(service, number);
      }
    }
  }

  private forget(service: string, number: string): void {
    const record = this.editable(service);
    const others = Object.entries(record.instances).filter(([own]) => own !== number);
    record.instances = Object.fromEntries(others);
    if (others.length > 0) return;
    this.changes.set(service, null);
    for (const address of [...record.roundRobin, ...record.closest])
      this.knownHolders?.delete(address);
  }

  private keepSmall(service: string, record: ServiceRecord): void {
    const isSmall = (): boolean => JSON.stringify(record).length <= LARGEST_RECORD;
    if (isSmall()) return;
    for (const [number, { placement }] of Object.entries(record.instances)) {
      if (!placement) this.forget(service, number);
    }
    if (isSmall()) return;
    const message = `appName: ${service} has as many instances as a service can`;
    throw new Problem({ code: "Conflict", message, remedy: "Undeploy some, or split it in two." });
  }

  private isUsable(address: string): boolean {
    const { first, last } = spanOf(this.range);
    return numberOf(address) > first && numberOf(address) < last;
  }

  private isInUse({ service, use }: Holder): boolean {
    const { instances = {} } = this.changes.get(service) ?? this.given.get(service) ?? {};
    if (typeof use !== "string") return instances[use.instance]?.placement !== undefined;
    return placedIn({ instances }).length > 0;
  }

  private editable(service: string): ServiceRecord {
    const blank = { roundRobin: [], closest: [], instances: {} };
    const record = this.changes.get(service) ?? structuredClone(this.given.get(service)) ?? blank;
    this.changes.set(service, record);
    return record;
  }

  private pin(address: string, wanted: Holder): void {
    const own = addressesFor(this.editable(wanted.service), wanted.use);
    if (own.includes(address)) return;
    if (!this.isUsable(address)) {
      const { first, last } = spanOf(this.range);
      const message = `the Address ${address} is not a usable one of the serviceCidr ${this.range}`;
      const remedy = `Give one from ${addressAt(first + 1)} to ${addressAt(last - 1)}, or none.`;
      throw new Problem({ code: "InvalidValue", message, remedy });
    }
    if (own.length >= MOST_ADDRESSES) {
      const message = `the Address ${address} is one too many for ${describe(wanted)}`;
      throw new Problem({ code: "Conflict", message, remedy: `Give one of ${own.join(", ")}.` });
    }
    const holder = this.holders.get(address);
    if (holder) this.takeFrom(holder, address);
    this.assign(address, wanted);
  }

  private takeFrom(holder: Holder, address: string): void {
    if (this.isInUse(holder)) {
      const message = `the Address ${address} is that of ${describe(holder)}`;
      const remedy = 'Give another, or none. "tend network describe" lists those in use.';
      throw new Problem({ code: "Conflict", message, remedy });
    }
    const { service, use } = holder;
    const addresses = addressesFor(this.editable(service), use);
    addresses.splice(addresses.indexOf(address), 1);
    if (typeof use !== "string" && addresses.length === 0) this.forget(service, use.instance);
  }

  private assign(address: string, holder: Holder): void {
    addressesFor(this.editable(holder.service), holder.use).push(address);
    this.holders.set(address, holder);
    this.hasAssigned = true;
  }

  /** From the top, since people pin from the bottom. */
  private freeAddress(): string {
    const { first, last } = spanOf(this.range);
    for (let value = last - 1; value > first; value--) {
      if (!this.holders.has(addressAt(value))) return addressAt(value);
    }
    const [address, holder] = [...this.holders].find(([, it]) => !this.isInUse(it)) ?? [];
    if (address !== undefined && holder) {
      this.takeFrom(holder, address);
      return address;
    }
    const message = `the serviceCidr ${this.range} has no address left`;
    const remedy = "Widen it. A service takes two, and each instance one.";
    throw new Problem({ code: "Conflict", message, remedy });
  }

  private get holders(): Map<string, Holder> {
    if (this.knownHolders) return this.knownHolders;
    this.knownHolders = new Map();
    for (const [service, record] of this.given) {
      const instances = Object.keys(record.instances).map((instance) => ({ instance }));
      for (const use of ["roundRobin", "closest", ...instances] as const) {
        for (const address of addressesFor(record, use))
          this.knownHolders.set(address, { service, use });
      }
    }
    return this.knownHolders;
  }
}

function addressesFor(record: ServiceRecord, use: Use): string[] {
  return typeof use === "string" ? record[use] : (record.instances[use.instance]?.addresses ?? []);
}

function describe({ service, use }: Holder): string {
  if (typeof use !== "string") return `instance ${use.instance} of ${service}`;
  return `${service} (${use === "closest" ? "closest" : "round robin"})`;
}
