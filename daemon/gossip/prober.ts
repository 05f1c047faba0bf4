import { BoundedMap } from "./bounded-map.ts";
import type { Peer, Rumour } from "./member.ts";
import type { Membership } from "./membership.ts";
import type { Send } from "./message.ts";
import type { Random } from "./random.ts";
import type { Pace } from "./timing.ts";

/**
 * Each has a share of the probe interval. A false suspicion costs every node some 40 packets, so
 * their rate would make traffic grow with the cluster. The last attempt, which few probes of a live
 * member come to, makes them rare.
 */
const ATTEMPTS = [
  { share: 0.3, helpers: 0 },
  { share: 0.3, helpers: 3 },
  { share: 0.4, helpers: 8 },
];
const MAX_RELAYS = 64;
/** About how many pings a member that is gone gets in an interval, from the whole cluster. */
const SEARCHES_PER_GONE = 2;

interface Probe {
  target: Rumour;
  sequence: number;
  attempts: number;
  dueMs: number;
  helpers: "unasked" | "silent" | "nacked";
}

/** A ping sent for another node. */
interface Relay {
  asker: Peer;
  sequence: number;
  target: string;
  nackAtMs: number;
}

interface ProberOptions {
  membership: Membership;
  pace: Pace;
  random: Random;
  send: Send;
}

/** SWIM's failure detector: this node's own probes, and those it makes for others. */
export class Prober {
  private probe: Probe | undefined;
  private nextProbeMs: number;
  private sequence = 0;
  private readonly relays = new BoundedMap<number, Relay>(MAX_RELAYS);
  private readonly membership: Membership;
  private readonly pace: Pace;
  private readonly random: Random;
  private readonly send: Send;

  constructor({ membership, pace, random, send }: ProberOptions, nowMs: number) {
    this.membership = membership;
    this.pace = pace;
    this.random = random;
    this.send = send;
    // Daemons that start together should not probe in step.
    this.nextProbeMs = nowMs + pace.probeMs * random();
  }

  get deadlineMs(): number {
    let earliest = this.probe?.dueMs ?? this.nextProbeMs;
    for (const relay of this.relays.values()) earliest = Math.min(earliest, relay.nackAtMs);
    return earliest;
  }

  /** Returns the sequence that the ack will carry. */
  ping(peer: Peer, sequence = this.nextSequence()): number {
    this.send(peer, { kind: "ping", sequence, digest: this.membership.roster.digest });
    return sequence;
  }

  /** Begins the probe under way again, with no verdict. */
  restart(nowMs: number): void {
    if (this.probe) this.probe = { ...this.probe, attempts: 0, dueMs: nowMs, helpers: "unasked" };
    this.nextProbeMs = nowMs;
  }

  tick(nowMs: number): void {
    for (const relay of this.relays.values()) {
      if (relay.nackAtMs <= nowMs) this.nack(relay);
    }
    if (this.probe && this.probe.dueMs <= nowMs) this.attempt(this.probe, nowMs);
    if (!this.probe && this.nextProbeMs <= nowMs) this.begin(nowMs);
  }

  onPingFor(asker: Peer, sequence: number, target: Peer, nowMs: number): void {
    const nackAtMs = nowMs + this.pace.nackMs;
    this.relays.set(this.ping(target), { asker, sequence, target: target.name, nackAtMs });
  }

  onAck(sequence: number): void {
    if (this.probe?.sequence === sequence) {
      this.probe = undefined;
      this.pace.improve();
    }
    const relay = this.relays.get(sequence);
    if (!relay) return;
    this.relays.delete(sequence);
    const { digest } = this.membership.roster;
    this.send(relay.asker, { kind: "ack", sequence: relay.sequence, digest });
  }

  onNack(sequence: number): void {
    if (this.probe?.sequence === sequence) this.probe.helpers = "nacked";
  }

  private begin(nowMs: number): void {
    this.nextProbeMs = nowMs + this.pace.probeMs;
    this.searchForTheGone();
    const target = this.membership.nextToProbe();
    if (!target) return;
    const sequence = this.nextSequence();
    this.probe = { target, sequence, attempts: 0, dueMs: nowMs, helpers: "unasked" };
    this.attempt(this.probe, nowMs);
  }

  private attempt(probe: Probe, nowMs: number): void {
    const attempt = ATTEMPTS[probe.attempts++];
    if (!attempt) {
      this.fail(probe, nowMs);
      return;
    }
    // Counted from now, so that a late timer never shortens the wait for an answer.
    probe.dueMs = nowMs + attempt.share * this.pace.probeMs;
    this.ping(probe.target, probe.sequence);
    if (attempt.helpers > 0) this.askForHelp(probe, attempt.helpers);
  }

  private askForHelp(probe: Probe, count: number): void {
    const { target, sequence } = probe;
    const helpers = this.membership.roster
      .someLive(count * 2)
      .filter(({ name, health }) => health === "alive" && name !== target.name)
      .slice(0, count);
    for (const helper of helpers) this.send(helper, { kind: "ping-for", sequence, target });
    if (helpers.length > 0 && probe.helpers === "unasked") probe.helpers = "silent";
  }

  private fail({ target, helpers }: Probe, nowMs: number): void {
    this.probe = undefined;
    if (helpers === "silent") this.pace.worsen();
    this.membership.accuse(target, nowMs);
    // The suspect is the first to be told, as only it can refute.
    this.send(target, { kind: "gossip" });
  }

  /** The relay is kept, so that a late ack is still passed on. */
  private nack(relay: Relay): void {
    relay.nackAtMs = Infinity;
    // The asker may have missed that the target left.
    const known = this.membership.roster.get(relay.target);
    this.send(relay.asker, { kind: "nack", sequence: relay.sequence }, known ? [known] : []);
  }

  private searchForTheGone(): void {
    const { roster } = this.membership;
    if (this.random() * roster.liveCount >= SEARCHES_PER_GONE * roster.goneCount) return;
    const gone = roster.oneGone();
    if (gone) this.ping(this.membership.whereabouts(gone));
  }

  private nextSequence(): number {
    this.sequence = (this.sequence + 1) >>> 0;
    return this.sequence;
  }
}
