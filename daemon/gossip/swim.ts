import { contradicts, isLive, sameParts } from "./member.ts";
import type { Member, Peer, Rumour } from "./member.ts";
import { Membership } from "./membership.ts";
import type { Body, Message, Send } from "./message.ts";
import { Prober } from "./prober.ts";
import type { Random } from "./random.ts";
import type { Roster } from "./roster.ts";
import { Pace, retransmissions, type Tuning } from "./timing.ts";
import { roomForRumours, rumourBytes } from "./wire.ts";

const FANOUT = 3;
/** How many peers are told directly of an arrival or a departure. Gossip tells the rest. */
const MAX_GREETINGS = 8;
const MAX_STATE_PACKETS = 16;

export type Command =
  | { kind: "tick" }
  | { kind: "introduce"; peers: readonly Peer[] }
  | { kind: "forget"; name: string }
  | { kind: "parts"; parts: Member["parts"] }
  | { kind: "tune"; tuning: Tuning }
  | { kind: "leave" };

export type SwimInput = Command | { kind: "message"; message: Message; source: string };

export interface Outgoing {
  to: Peer;
  message: Message;
}

/** The membership protocol, as a state machine with no clock, I/O or randomness of its own. */
export class Swim {
  private readonly pace = new Pace();
  private readonly membership: Membership;
  private readonly prober: Prober;
  private readonly outbox: Outgoing[] = [];
  /** The peers that have yet to acknowledge that this node is leaving, by sequence. */
  private readonly farewells = new Map<number, Peer>();
  private nextGossipMs = -Infinity;
  private nextPullMs = -Infinity;
  private lastStepMs: number;

  constructor(self: Peer, random: Random, nowMs: number) {
    const { pace, send } = this;
    this.membership = new Membership(self, pace, random);
    this.prober = new Prober({ membership: this.membership, pace, random, send }, nowMs);
    this.lastStepMs = nowMs;
  }

  get roster(): Roster {
    return this.membership.roster;
  }

  /** When the next tick is due. A tick that comes much later is taken for a stall. */
  get deadlineMs(): number {
    const gossipMs = this.hasGossip ? this.nextGossipMs : Infinity;
    return Math.min(this.prober.deadlineMs, this.membership.deadlineMs, gossipMs);
  }

  get hasLeft(): boolean {
    return this.roster.self.health === "left" && this.farewells.size === 0;
  }

  step(input: SwimInput, nowMs: number): { outbox: Outgoing[]; changes: Member[] } {
    this.allowForStall(nowMs);
    this.handle(input, nowMs);
    for (const death of this.membership.disputed.splice(0)) {
      this.send(death, { kind: "gossip" }, [death]);
    }
    this.gossip(nowMs);
    return { outbox: this.outbox.splice(0), changes: this.membership.changes.splice(0) };
  }

  /** A node that was not running heard nothing, which is no evidence against the others. */
  private allowForStall(nowMs: number): void {
    const lateMs = nowMs - Math.max(this.deadlineMs, this.lastStepMs);
    this.lastStepMs = nowMs;
    if (lateMs <= this.pace.stallMs) return;
    // A little more than was lost, to read the refutations that wait in the socket.
    this.membership.extendSuspicions(lateMs + this.pace.gossipMs);
    this.prober.restart(nowMs);
    this.pace.worsen();
  }

  private handle(input: SwimInput, nowMs: number): void {
    switch (input.kind) {
      case "tick":
        this.prober.tick(nowMs);
        this.membership.tick(nowMs);
        break;
      case "message":
        this.receive(input.message, input.source, nowMs);
        break;
      case "introduce":
        this.introduce(input.peers);
        break;
      case "forget":
        this.membership.forget(input.name);
        break;
      case "parts":
        if (sameParts(input.parts, this.roster.self.parts)) break;
        this.membership.announce({ parts: input.parts });
        break;
      case "tune":
        this.tune(input.tuning, nowMs);
        break;
      case "leave":
        this.leave(nowMs);
        break;
    }
  }

  private introduce(peers: readonly Peer[]): void {
    const fresh = peers.filter((peer) => this.membership.introduce(peer));
    for (const peer of fresh.slice(0, MAX_GREETINGS)) this.prober.ping(peer);
  }

  private tune(tuning: Tuning, nowMs: number): void {
    // Deadlines set under a long interval would otherwise outlast it.
    if (tuning.probeIntervalMs !== this.pace.tuning.probeIntervalMs) {
      this.prober.restart(nowMs);
      this.nextGossipMs = this.nextPullMs = nowMs;
    }
    this.pace.tuning = tuning;
  }

  private leave(nowMs: number): void {
    this.membership.announce({ health: "left" });
    this.nextGossipMs = nowMs + this.pace.gossipMs;
    for (const peer of this.roster.someLive(MAX_GREETINGS)) {
      if (peer.health === "alive") this.farewells.set(this.prober.ping(peer), peer);
    }
  }

  private receive({ body, sender, rumours }: Message, source: string, nowMs: number): void {
    const from = { name: sender.name, address: source };
    const { incarnation } = this.roster.self;
    // A removed node is not believed. It still gets its acks, or it would accuse everyone.
    const isBelieved = !this.membership.isForgotten(sender.name);
    if (!isBelieved && body.kind !== "ping") return;
    if (isBelieved) {
      this.membership.hear(sender, nowMs);
      for (const rumour of rumours) this.hear(rumour, body, nowMs);
    }
    this.answer(from, body, nowMs);

    const known = this.roster.get(sender.name);
    const mustRefute = known !== undefined && contradicts(known, sender);
    const haveRefuted = this.roster.self.incarnation !== incarnation;
    // An ack has said both already.
    if ((mustRefute || haveRefuted) && body.kind !== "ping") this.send(from, { kind: "gossip" });
    if (isBelieved && "digest" in body) this.compare(from, body.digest, nowMs);
  }

  private hear(rumour: Rumour, body: Body, nowMs: number): void {
    const isCatchingUp = body.kind === "state" && !this.roster.get(rumour.name);
    this.membership.hear(rumour, nowMs);
    // What a newcomer learns from a pull is news to nobody else.
    if (isCatchingUp) this.membership.news.delete(rumour.name);
  }

  private answer(from: Peer, body: Body, nowMs: number): void {
    switch (body.kind) {
      case "ping":
        this.send(from, { ...body, kind: "ack", digest: this.roster.digest });
        break;
      case "ack":
        this.farewells.delete(body.sequence);
        this.prober.onAck(body.sequence);
        break;
      case "ping-for":
        this.prober.onPingFor(from, body.sequence, body.target, nowMs);
        break;
      case "nack":
        this.prober.onNack(body.sequence);
        break;
      case "pull":
        this.sendState(from, this.roster.differingFrom(body.buckets));
        break;
      case "gossip":
      case "state":
        break;
    }
  }

  /** Anti-entropy: it mends whatever gossip missed, and costs nothing while all agree. */
  private compare(peer: Peer, digest: number, nowMs: number): void {
    if (digest === this.roster.digest || nowMs < this.nextPullMs) return;
    this.nextPullMs = nowMs + this.pace.pullMs;
    this.send(peer, { kind: "pull", buckets: this.roster.buckets });
  }

  private sendState(to: Peer, rumours: Rumour[]): void {
    const body: Body = { kind: "state" };
    const sender = this.roster.self;
    for (let sent = 0; sent < MAX_STATE_PACKETS && rumours.length > 0; sent++) {
      const { fitting } = fit(rumours, roomForRumours(body, sender));
      rumours.splice(0, fitting.length);
      this.outbox.push({ to, message: { body, sender, rumours: fitting } });
    }
  }

  private get hasGossip(): boolean {
    return !this.membership.news.isEmpty || this.farewells.size > 0;
  }

  private gossip(nowMs: number): void {
    // With nobody to tell, news would only go stale.
    if (this.roster.liveCount === 1) this.membership.news.clear();
    for (const [sequence, { name }] of this.farewells) {
      if (this.roster.get(name)?.health !== "alive") this.farewells.delete(sequence);
    }
    if (!this.hasGossip || nowMs < this.nextGossipMs) return;

    this.nextGossipMs = nowMs + this.pace.gossipMs;
    for (const [sequence, peer] of this.farewells) this.prober.ping(peer, sequence);
    for (const peer of this.roster.someLive(FANOUT)) {
      if (!this.membership.news.isEmpty) this.send(peer, { kind: "gossip" });
    }
  }

  private readonly send: Send = (to, body, urgent = []) => {
    const sender = this.roster.self;
    // Lifeguard's buddy system: whoever is spoken to hears what is believed of it.
    const known = this.roster.get(to.name);
    const first = known ? [...urgent, known] : urgent;
    const { fitting, room } = fit(first, roomForRumours(body, sender));
    if (known && isLive(known)) {
      fitting.push(...this.membership.news.take(room, retransmissions(this.roster.liveCount)));
    }
    this.outbox.push({ to, message: { body, sender, rumours: fitting } });
  };
}

/** The leading rumours that fit, and the room that is left. */
function fit(rumours: readonly Rumour[], roomBytes: number): { fitting: Rumour[]; room: number } {
  const fitting: Rumour[] = [];
  let room = roomBytes;
  for (const rumour of rumours) {
    const bytes = rumourBytes(rumour);
    if (bytes > room) break;
    room -= bytes;
    fitting.push(rumour);
  }
  return { fitting, room };
}
