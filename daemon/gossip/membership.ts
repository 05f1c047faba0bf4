import { BoundedMap } from "./bounded-map.ts";
import { hash } from "./hash.ts";
import { contradicts, isLive, outranks, sameParts, toMember } from "./member.ts";
import type { Member, Peer, Rumour } from "./member.ts";
import type { Random } from "./random.ts";
import { Roster } from "./roster.ts";
import { RumourQueue } from "./rumour-queue.ts";
import { ENOUGH_WITNESSES, suspicionTimeoutMs, type Pace } from "./timing.ts";
import { LAST_INCARNATION } from "./wire.ts";

const MAX_FORGOTTEN = 10_000;
const KEEP_GONE_MS = 24 * 60 * 60 * 1000;

interface Suspicion {
  rumour: Rumour;
  sinceMs: number;
  condemned: boolean;
}

/** What one node believes of the cluster, and the rules by which it changes its mind. */
export class Membership {
  readonly roster: Roster;
  readonly news = new RumourQueue();
  /** Changes of health or parts, until the caller takes them. */
  readonly changes: Member[] = [];
  /** Deaths told of members that seem alive from here, until the caller has passed them on. */
  readonly disputed: Rumour[] = [];
  /** Members to probe out of turn: those never heard of, and those whose death is disputed. */
  private readonly doubted = new Map<string, Peer>();
  private readonly introduced = new Map<string, Peer>();
  private readonly forgotten = new BoundedMap<string, true>(MAX_FORGOTTEN);
  private readonly suspicions = new Map<string, Suspicion>();
  private readonly goneSinceMs = new Map<string, number>();
  private readonly pace: Pace;

  constructor(self: Peer, pace: Pace, random: Random) {
    this.roster = new Roster({ ...unheard(self), health: "alive", incarnation: 1 }, random);
    this.pace = pace;
  }

  get deadlineMs(): number {
    let earliest = Infinity;
    for (const suspicion of this.suspicions.values()) {
      earliest = Math.min(earliest, this.endOf(suspicion));
    }
    return earliest;
  }

  /** Returns whether the peer is worth a greeting: new or moved, and not known to be alive. */
  introduce(peer: Peer): boolean {
    if (peer.name === this.roster.self.name) return false;
    if (this.introduced.get(peer.name)?.address === peer.address) return false;
    this.introduced.set(peer.name, peer);
    this.forgotten.delete(peer.name);
    const known = this.roster.get(peer.name);
    if (!known) this.doubted.set(peer.name, peer);
    return known?.health !== "alive";
  }

  forget(name: string): void {
    if (name === this.roster.self.name) return;
    this.forgotten.set(name, true);
    this.introduced.delete(name);
    this.drop(name);
  }

  isForgotten(name: string): boolean {
    return this.forgotten.has(name);
  }

  /** Changes what this node says of itself. */
  announce(change: Partial<Member>, after = this.roster.self.incarnation): void {
    const incarnation = Math.min(after + 1, LAST_INCARNATION);
    this.adopt({ ...this.roster.self, ...change, incarnation });
  }

  hear(rumour: Rumour, nowMs: number): void {
    if (this.isForgotten(rumour.name)) return;

    const known = this.roster.get(rumour.name);
    if (rumour.name === this.roster.self.name) {
      this.refute(rumour);
    } else if (!known) {
      // The end of a stranger is not recorded, or removed nodes would haunt the cluster for ever.
      if (isLive(rumour) || this.introduced.has(rumour.name)) this.accept(rumour, nowMs);
    } else if (!outranks(rumour, known)) {
      this.confirm(rumour);
    } else if (rumour.health === "dead" && isLive(known)) {
      this.weighDeath(rumour, known, nowMs);
    } else {
      this.accept(rumour, nowMs);
    }
  }

  nextToProbe(): Rumour | undefined {
    const [peer] = this.doubted.values();
    if (!peer) return this.roster.nextToProbe();
    this.doubted.delete(peer.name);
    return this.roster.get(peer.name) ?? unheard(peer);
  }

  /** Takes the rumour as it was when the probe began, so that a refutation since then stands. */
  accuse(probed: Rumour, nowMs: number): void {
    const witnesses = [hash(this.roster.self.name)];
    this.hear({ ...probed, health: "suspect", witnesses }, nowMs);
  }

  /** Where to look for a member that is gone. It may have moved, and been introduced anew. */
  whereabouts(gone: Rumour): Peer {
    return this.introduced.get(gone.name) ?? gone;
  }

  /** Declares the suspects whose time is up dead, and drops strangers that are long gone. */
  tick(nowMs: number): void {
    for (const suspicion of [...this.suspicions.values()]) {
      if (this.endOf(suspicion) > nowMs) continue;
      this.accept({ ...suspicion.rumour, health: "dead", witnesses: [] }, nowMs);
    }
    for (const [name, sinceMs] of this.goneSinceMs) {
      if (nowMs - sinceMs < KEEP_GONE_MS) break;
      this.goneSinceMs.delete(name);
      if (!this.introduced.has(name)) this.drop(name);
    }
  }

  /** Time in which this node could not have heard a refutation does not count against anyone. */
  extendSuspicions(byMs: number): void {
    for (const suspicion of this.suspicions.values()) suspicion.sinceMs += byMs;
  }

  private refute(rumour: Rumour): void {
    if (!contradicts(rumour, this.roster.self)) return;
    if (rumour.health === "suspect") this.pace.worsen();
    this.announce({}, rumour.incarnation);
  }

  /** A node that was cut off believes everyone dead, so nobody is buried on hearsay alone. */
  private weighDeath(rumour: Rumour, known: Rumour, nowMs: number): void {
    if (known.health === "alive") {
      if (!this.doubted.has(known.name)) this.disputed.push(rumour);
      this.doubted.set(known.name, known);
      return;
    }
    this.hear({ ...rumour, health: "suspect" }, nowMs);
    const suspicion = this.suspicions.get(rumour.name);
    if (suspicion) suspicion.condemned = true;
  }

  private confirm({ name, health, incarnation, witnesses }: Rumour): void {
    const suspicion = this.suspicions.get(name);
    if (health !== "suspect" || suspicion?.rumour.incarnation !== incarnation) return;
    const before = suspicion.rumour.witnesses;
    const all = [...new Set([...before, ...witnesses])].slice(0, ENOUGH_WITNESSES);
    if (all.length === before.length) return;
    suspicion.rumour = { ...suspicion.rumour, witnesses: all };
    this.adopt(suspicion.rumour);
  }

  private accept(rumour: Rumour, nowMs: number): void {
    this.clearTimers(rumour.name);
    if (rumour.health === "suspect") {
      this.suspicions.set(rumour.name, { rumour, sinceMs: nowMs, condemned: false });
    }
    if (!isLive(rumour)) this.goneSinceMs.set(rumour.name, nowMs);
    this.adopt(rumour);
  }

  private adopt(rumour: Rumour): void {
    const before = this.roster.get(rumour.name);
    this.roster.set(rumour);
    this.news.add(rumour);
    if (before?.health !== rumour.health || !sameParts(before.parts, rumour.parts)) {
      this.changes.push(toMember(rumour));
    }
  }

  private drop(name: string): void {
    this.clearTimers(name);
    this.roster.delete(name);
    this.news.delete(name);
  }

  private clearTimers(name: string): void {
    this.doubted.delete(name);
    this.suspicions.delete(name);
    this.goneSinceMs.delete(name);
  }

  private endOf({ rumour, sinceMs, condemned }: Suspicion): number {
    const timeoutMs = suspicionTimeoutMs(this.pace.tuning, {
      clusterSize: this.roster.liveCount,
      witnesses: rumour.witnesses.length,
      possibleWitnesses: this.roster.aliveCount,
      condemned,
    });
    return sinceMs + timeoutMs;
  }
}

function unheard({ name, address }: Peer): Rumour {
  return { name, address, health: "suspect", parts: {}, incarnation: 0, witnesses: [] };
}
