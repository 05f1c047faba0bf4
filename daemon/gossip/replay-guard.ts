import { BoundedMap } from "./bounded-map.ts";
import type { Message, Packet, Pass } from "./message.ts";
import { randomBelow, type Random } from "./random.ts";
import type { Outgoing } from "./swim.ts";

export const MAX_LINKS = 8192;
const MAX_UNCHALLENGED = 64;
/** How far out of order packets may arrive: the bits of `Link.seen`. */
const WINDOW = 32;
/** Tickets and serials have 48 bits. */
export const TOKEN_LIMIT = 2 ** 48;

export interface Addressed {
  address: string;
  packet: Packet;
}

interface Link {
  /** The ticket that this node made up for the peer. */
  ticket: number;
  highest: number;
  /** Bit n is set if the count `highest - n` has been used. */
  seen: number;
  /** The next pass to show to the peer. No ticket is 0, so the first is always challenged. */
  pass: Pass;
}

/**
 * Lets each packet in at most once, with no clock. A packet must show a ticket that this node made
 * up for its sender. Tickets live only in memory, so whatever makes this node forget the counts it
 * has seen, a restart or an eviction, also voids every packet recorded before.
 */
export class ReplayGuard {
  private readonly links = new BoundedMap<string, Link>(MAX_LINKS);
  /** The latest messages sent, by serial, to send again if they are challenged. */
  private readonly recent = new BoundedMap<number, Outgoing>(MAX_UNCHALLENGED);
  private readonly name: string;
  private readonly random: Random;

  /** Outside a simulation, `random` must differ from one start to the next. */
  constructor(name: string, random: Random) {
    this.name = name;
    this.random = random;
  }

  wrap(outgoing: Outgoing): Addressed {
    const addressed = this.stamp(outgoing);
    this.recent.set(addressed.packet.serial, outgoing);
    return addressed;
  }

  /** Gives the packet's message if it is fresh, or else perhaps a packet to send. */
  admit(packet: Packet, source: string): { message?: Message; reply?: Addressed } {
    if (packet.to !== this.name || packet.from === this.name) return {};
    if (!packet.content) return this.meetChallenge(packet);

    const link = this.linkTo(packet.from);
    const { pass, message } = packet.content;
    if (pass.ticket !== link.ticket) {
      const challenge = { ...this.header(packet.from, link), serial: packet.serial };
      return { reply: { address: source, packet: challenge } };
    }
    if (!spend(link, pass.count)) return {};
    keepPass(link, packet.returnPass);
    return { message };
  }

  private meetChallenge({ from, serial, returnPass }: Packet): { reply?: Addressed } {
    const outgoing = this.recent.get(serial);
    if (outgoing?.to.name !== from) return {};
    // Sent again only once, so that two nodes can never keep each other busy.
    this.recent.delete(serial);
    keepPass(this.linkTo(from), returnPass);
    return { reply: this.stamp(outgoing) };
  }

  private stamp({ to, message }: Outgoing): Addressed {
    const link = this.linkTo(to.name);
    const { pass } = link;
    link.pass = { ticket: pass.ticket, count: pass.count + 1 };
    const header = this.header(to.name, link);
    const packet = { ...header, serial: this.token(), content: { pass, message } };
    return { address: to.address, packet };
  }

  private header(to: string, { ticket, highest }: Link): Omit<Packet, "serial"> {
    return { from: this.name, to, returnPass: { ticket, count: highest + 1 } };
  }

  private linkTo(name: string): Link {
    const link = this.links.get(name) ?? {
      ticket: this.token(),
      highest: 0,
      seen: 1,
      pass: { ticket: 0, count: 0 },
    };
    this.links.set(name, link);
    return link;
  }

  private token(): number {
    return 1 + randomBelow(TOKEN_LIMIT - 1, this.random);
  }
}

/** Marks a count as used. Returns false if it was already, or is too old to tell. */
function spend(link: Link, count: number): boolean {
  const age = link.highest - count;
  if (age < 0) {
    link.seen = -age < WINDOW ? (link.seen << -age) | 1 : 1;
    link.highest = count;
    return true;
  }
  if (age >= WINDOW || (link.seen & (1 << age)) !== 0) return false;
  link.seen |= 1 << age;
  return true;
}

function keepPass(link: Link, offered: Pass): void {
  if (offered.ticket !== link.pass.ticket || offered.count > link.pass.count) link.pass = offered;
}
