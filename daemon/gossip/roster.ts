import { hash } from "./hash.ts";
import { isLive, type Rumour } from "./member.ts";
import { randomBelow, sample, type Random } from "./random.ts";

export const BUCKETS = 128;

/** The latest word on every member, this node included, indexed for picking and comparing. */
export class Roster {
  private readonly records = new Map<string, Rumour>();
  /** The other live members, in the order in which they are probed. */
  private readonly ring: string[] = [];
  private cursor = 0;
  private readonly gone: string[] = [];
  private readonly hashes = new Uint32Array(BUCKETS);
  private alive = 0;
  private own: Rumour;
  private readonly random: Random;

  constructor(self: Rumour, random: Random) {
    this.own = self;
    this.random = random;
    this.set(self);
  }

  get self(): Rumour {
    return this.own;
  }

  /** Members that are alive or suspect, this node included. */
  get liveCount(): number {
    return this.ring.length + 1;
  }

  get aliveCount(): number {
    return this.alive;
  }

  get goneCount(): number {
    return this.gone.length;
  }

  /** A hash of the live members in each bucket. The gone are left out, as nodes may drop them. */
  get buckets(): number[] {
    return [...this.hashes];
  }

  get digest(): number {
    return this.hashes.reduce((all, one) => all ^ one) >>> 0;
  }

  get(name: string): Rumour | undefined {
    return this.records.get(name);
  }

  all(): Rumour[] {
    return [...this.records.values()];
  }

  set(rumour: Rumour): void {
    const before = this.records.get(rumour.name);
    this.records.set(rumour.name, rumour);
    if (before) this.tally(before, -1);
    this.tally(rumour, 1);

    if (rumour.name === this.own.name) {
      this.own = rumour;
    } else if (!before || isLive(before) !== isLive(rumour)) {
      if (before) this.unlist(before);
      this.list(rumour);
    }
  }

  delete(name: string): void {
    const before = this.records.get(name);
    if (!before) return;
    this.records.delete(name);
    this.tally(before, -1);
    this.unlist(before);
  }

  /** Goes round the ring, so that no member waits more than one lap for its probe. */
  nextToProbe(): Rumour | undefined {
    if (this.cursor >= this.ring.length) this.cursor = 0;
    const name = this.ring[this.cursor];
    if (name === undefined) return undefined;
    this.cursor++;
    return this.get(name);
  }

  someLive(count: number): Rumour[] {
    return sample(this.ring, count, this.random).flatMap((name) => this.get(name) ?? []);
  }

  oneGone(): Rumour | undefined {
    const [name] = sample(this.gone, 1, this.random);
    return name === undefined ? undefined : this.get(name);
  }

  /** The members in the buckets that differ, from a random bucket on, so that none is starved. */
  differingFrom(buckets: readonly number[]): Rumour[] {
    const first = randomBelow(BUCKETS, this.random);
    const found = Array.from({ length: BUCKETS }, (): Rumour[] => []);
    for (const rumour of this.records.values()) {
      const bucket = bucketOf(rumour);
      if (this.hashes[bucket] !== buckets[bucket]) found[(bucket + first) % BUCKETS]?.push(rumour);
    }
    return found.flat();
  }

  private tally(rumour: Rumour, sign: 1 | -1): void {
    if (rumour.health === "alive") this.alive += sign;
    if (!isLive(rumour)) return;
    const bucket = bucketOf(rumour);
    const entry = hash(`${rumour.name} ${rumour.incarnation} ${rumour.health}`);
    this.hashes[bucket] = (this.hashes[bucket] ?? 0) ^ entry;
  }

  private list(rumour: Rumour): void {
    if (!isLive(rumour)) {
      this.gone.push(rumour.name);
      return;
    }
    const index = randomBelow(this.ring.length + 1, this.random);
    this.ring.splice(index, 0, rumour.name);
    if (index < this.cursor) this.cursor++;
  }

  private unlist(rumour: Rumour): void {
    if (!isLive(rumour)) {
      this.gone.splice(this.gone.indexOf(rumour.name), 1);
      return;
    }
    const index = this.ring.indexOf(rumour.name);
    this.ring.splice(index, 1);
    if (index < this.cursor) this.cursor--;
  }
}

function bucketOf({ name }: Rumour): number {
  return hash(name) % BUCKETS;
}
