import { SEAL_BYTES } from "../../../daemon/gossip/cipher.ts";
import type { Health, Member, Rumour } from "../../../daemon/gossip/member.ts";
import { Protocol, type Input } from "../../../daemon/gossip/protocol.ts";
import type { Addressed } from "../../../daemon/gossip/replay-guard.ts";
import { encode } from "../../../daemon/gossip/wire.ts";

/** Marsaglia's xorshift, with the seed spread over its bits first. */
export function seeded(seed: number) {
  let state = Math.imul(seed, 0x9e3779b1) | 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}

export interface Sighting extends Member {
  observer: string;
  atMs: number;
}

export interface Network {
  loss: number;
  duplication: number;
  /** Each packet takes from half of this to all of it. */
  delayMs: number;
}

interface Host {
  name: string;
  address: string;
  protocol: Protocol;
  tickAtMs: number;
  /** While the host is frozen: what waits in its socket. */
  backlog?: Input[];
  /** How late the host handles every packet and timer. */
  lagMs: number;
}

const SOCKET_BUFFER_PACKETS = 256;

/** Whole nodes, short of the cipher and the socket, on a virtual clock and a faulty network. */
export class Simulator {
  nowMs = 0;
  readonly network: Network = { loss: 0, duplication: 0, delayMs: 2 };
  readonly sightings: Sighting[] = [];
  private readonly hosts = new Map<string, Host>();
  private readonly addresses = new Map<string, Host>();
  private readonly cuts = new Set<string>();
  /** What is to happen in each millisecond. */
  private readonly agenda = new Map<number, (() => void)[]>();
  private readonly random;
  private traffic?: { packets: number; bytes: number; largest: number };

  constructor(seed: number) {
    this.random = seeded(seed);
  }

  get running() {
    return [...this.hosts.keys()];
  }

  /** Counts the traffic from now on. It is not always done, as encoding slows the simulation. */
  meter() {
    return (this.traffic = { packets: 0, bytes: 0, largest: 0 });
  }

  /** Starts a node with no memory, in place of any that has its name. */
  start(name: string, address = addressOf(name)) {
    this.kill(name);
    const protocol = new Protocol({ name, address }, this.random, this.nowMs);
    const host = { name, address, protocol, tickAtMs: -1, lagMs: 0 };
    this.hosts.set(name, host);
    this.addresses.set(address, host);
    this.schedule(host);
  }

  /** Starts nodes that already know each other, which spares a large cluster its joining. */
  startFormed(names: string[]) {
    const rumours = names.map((name): Rumour => {
      const address = addressOf(name);
      return { name, address, health: "alive", parts: {}, incarnation: 1, witnesses: [] };
    });
    for (const name of names) this.start(name);
    for (const sender of rumours) {
      // One oversized state message, as if from another node, after the usual challenge.
      const teller = rumours.find((other) => other !== sender)!;
      const message = { body: { kind: "state" as const }, sender: teller, rumours };
      const { protocol } = this.host(sender.name);
      const offer = (pass: { ticket: number; count: number }): Input => {
        const header = { from: teller.name, to: sender.name, serial: 0 };
        const packet = {
          ...header,
          returnPass: { ticket: 0, count: 0 },
          content: { pass, message },
        };
        return { kind: "packet", packet, source: teller.address };
      };
      const [challenge] = protocol.step(offer({ ticket: 0, count: 0 }), this.nowMs).packets;
      protocol.step(offer(challenge!.packet.returnPass), this.nowMs);
    }
  }

  introduce(name: string, others: string[]) {
    const peers = others.map((other) => ({ name: other, address: addressOf(other) }));
    this.tell(name, { kind: "introduce", peers });
  }

  tell(name: string, input: Input) {
    this.feed(this.host(name), input);
  }

  kill(name: string) {
    const host = this.hosts.get(name);
    if (host) this.addresses.delete(host.address);
    this.hosts.delete(name);
  }

  /** Leaves as the driver does: it stops once it is acknowledged, or after 300 ms. */
  leave(name: string) {
    const { protocol } = this.host(name);
    this.tell(name, { kind: "leave" });
    this.until(() => protocol.hasLeft, 300);
    this.kill(name);
  }

  freeze(name: string) {
    this.host(name).backlog ??= [];
  }

  /** The overdue timer runs before the socket is read, which is the harder order. */
  thaw(name: string) {
    const host = this.host(name);
    const backlog = host.backlog ?? [];
    host.backlog = undefined;
    host.tickAtMs = -1;
    for (const input of [{ kind: "tick" } as const, ...backlog]) this.feed(host, input);
  }

  slow(name: string, lagMs: number) {
    this.host(name).lagMs = lagMs;
  }

  /** Drops every packet from the first nodes to the second. */
  cut(from: string[], to: string[]) {
    for (const one of from) for (const other of to) this.cuts.add(`${one} ${other}`);
  }

  partition(side: string[]) {
    const rest = this.running.filter((name) => !side.includes(name));
    this.cut(side, rest);
    this.cut(rest, side);
  }

  heal() {
    this.cuts.clear();
  }

  advance(milliseconds: number) {
    for (const endMs = this.nowMs + milliseconds; this.nowMs < endMs;) {
      this.nowMs++;
      for (const event of this.agenda.get(this.nowMs) ?? []) event();
      this.agenda.delete(this.nowMs);
    }
  }

  /** How long the condition took to hold, to 10 ms, or Infinity if it did not within the limit. */
  until(condition: () => boolean, limitMs: number) {
    const startMs = this.nowMs;
    while (!condition()) {
      if (this.nowMs - startMs >= limitMs) return Infinity;
      this.advance(10);
    }
    return this.nowMs - startMs;
  }

  view(observer: string, name: string) {
    return this.host(observer).protocol.member(name);
  }

  allSee(names: string[], health: Health) {
    return this.running.every((observer) =>
      names.every((name) => this.view(observer, name)?.health === health),
    );
  }

  private host(name: string) {
    const host = this.hosts.get(name);
    if (!host) throw new Error(`${name} is not running`);
    return host;
  }

  private at(timeMs: number, event: () => void) {
    const slot = Math.max(this.nowMs + 1, Math.ceil(timeMs));
    const events = this.agenda.get(slot);
    if (events) events.push(event);
    else this.agenda.set(slot, [event]);
  }

  private feed(host: Host, input: Input) {
    if (this.hosts.get(host.name) !== host) return;
    if (host.backlog) {
      const fits = host.backlog.length < SOCKET_BUFFER_PACKETS;
      if (input.kind !== "tick" && fits) host.backlog.push(input);
      return;
    }
    const { packets, changes } = host.protocol.step(input, this.nowMs);
    for (const packet of packets) this.transmit(host, packet);
    for (const member of changes) {
      this.sightings.push({ ...member, observer: host.name, atMs: this.nowMs });
    }
    this.schedule(host);
  }

  private schedule(host: Host) {
    const dueMs = host.protocol.deadlineMs;
    if (host.tickAtMs === dueMs) return;
    host.tickAtMs = dueMs;
    this.at(dueMs + host.lagMs, () => {
      if (host.tickAtMs !== dueMs) return;
      host.tickAtMs = -1;
      this.feed(host, { kind: "tick" });
    });
  }

  private transmit(from: Host, { address, packet }: Addressed) {
    if (this.traffic) {
      const size = encode(packet).length + SEAL_BYTES;
      this.traffic.packets++;
      this.traffic.bytes += size;
      this.traffic.largest = Math.max(this.traffic.largest, size);
    }
    const to = this.addresses.get(address);
    if (!to || this.cuts.has(`${from.name} ${to.name}`)) return;
    const { loss, duplication, delayMs } = this.network;
    for (let copies = this.random() < duplication ? 2 : 1; copies > 0; copies--) {
      if (this.random() < loss) continue;
      this.at(this.nowMs + to.lagMs + (delayMs * (1 + this.random())) / 2, () => {
        const host = this.addresses.get(address);
        if (host) this.feed(host, { kind: "packet", packet, source: from.address });
      });
    }
  }
}

export function addressOf(name: string) {
  return `${name}.test:7946`;
}

export function namesOf(count: number) {
  return Array.from({ length: count }, (_, index) => `node-${index}`);
}

/** A settled cluster in which every node was introduced to every other. */
export function cluster(seed: number, names: string[]) {
  const simulator = new Simulator(seed);
  for (const name of names) simulator.start(name);
  for (const name of names) simulator.introduce(name, names);
  simulator.advance(3000 + (seed % 500));
  simulator.sightings.length = 0;
  return simulator;
}
