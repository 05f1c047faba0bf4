import { BoundedMap } from "./bounded-map.ts";
import type { Peer } from "./member.ts";

const MOST_MEMBERS = 20_000;
const MOST_UNANSWERED = 256;
/** A busy node or a lost packet only ever adds time, so the least of the last few is the truth. */
const SAMPLES_KEPT = 3;

/** What this node has learnt of the way to each other: where it answers from, and how far that is. */
export class Paths {
  private readonly sources = new BoundedMap<string, string>(MOST_MEMBERS);
  private readonly samples = new BoundedMap<string, number[]>(MOST_MEMBERS);
  private readonly pings = new BoundedMap<number, { name: string; atMs: number }>(MOST_UNANSWERED);

  /** A node behind NAT can be reached only where it was last heard from. */
  to(peer: Peer): Peer {
    return { name: peer.name, address: this.sources.get(peer.name) ?? peer.address };
  }

  roundTripMs(name: string): number | undefined {
    const samples = this.samples.get(name);
    return samples && Math.min(...samples);
  }

  onPacket({ name, address }: Peer): void {
    if (this.sources.get(name) !== address) this.sources.set(name, address);
  }

  onPing(name: string, sequence: number, nowMs: number): void {
    if (!this.pings.has(sequence)) this.pings.set(sequence, { name, atMs: nowMs });
  }

  /** One that a helper has passed on says nothing of the direct way. */
  onAck(name: string, sequence: number, nowMs: number): void {
    const ping = this.pings.get(sequence);
    if (ping?.name !== name) return;
    this.pings.delete(sequence);
    const samples = [...(this.samples.get(name) ?? []), nowMs - ping.atMs];
    this.samples.set(name, samples.slice(-SAMPLES_KEPT));
  }

  /** It may come back anywhere. */
  forget(name: string): void {
    this.sources.delete(name);
    this.samples.delete(name);
  }
}
