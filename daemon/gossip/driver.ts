import { randomInt } from "node:crypto";
import { messageOf } from "../../apis/problem.ts";
import { Notifier } from "../../apis/waiting.ts";
import type { Log } from "../log.ts";
import type { Endpoint } from "../../apis/address.ts";
import { checkKeys, checkParts, checkPeer, checkTuning } from "./checks.ts";
import { seal, unseal } from "./cipher.ts";
import type { Member, Peer } from "./member.ts";
import { Protocol, type Input } from "./protocol.ts";
import { TOKEN_LIMIT } from "./replay-guard.ts";
import { DEFAULT_TUNING, type Tuning } from "./timing.ts";
import { Transport } from "./transport.ts";
import { decode, encode } from "./wire.ts";

const LEAVE_TIMEOUT_MS = 300;
const LONGEST_SLEEP_MS = 3_600_000;
const WARNING_INTERVAL_MS = 60_000;

export interface Gossip {
  /** This node, and every other whose health is known: heard from or of, or probed in vain. */
  members(): Member[];
  member(name: string): Member | undefined;
  /** As its last few probes measured it. Undefined until one has been answered. */
  roundTripMs(name: string): number | undefined;
  /** Tells of each change of health or parts. Returns the function that ends the subscription. */
  subscribe(listener: (member: Member) => void): () => void;
  /** Names nodes that should exist. Idempotent. One that never answers turns suspect, then dead. */
  introduce(peers: Peer[]): void;
  /** Drops a node that was removed from the cluster, and ignores it until it is introduced again. */
  forget(name: string): void;
  setParts(parts: Record<string, boolean>): void;
  /** Applies at once. A missing field returns to its default. */
  tune(tuning: Partial<Tuning>): void;
  /** Packets are sealed with the first, and accepted under any. */
  setKeys(keys: Buffer[]): void;
  /** Announces that this node has left, then closes the socket. */
  close(): Promise<void>;
}

export interface GossipOptions {
  name: string;
  listen: Endpoint;
  /** The address at which the others reach this node. */
  advertise: string;
  /** Packets are sealed with the first, and accepted under any. */
  keys: Buffer[];
  log: Log;
}

export async function startGossip(options: GossipOptions): Promise<Gossip> {
  const { name, listen, advertise, keys, log } = options;
  const self = { name, address: advertise };
  checkPeer(self);
  checkKeys(keys);
  return new Driver(self, await Transport.open(listen, log), keys, log);
}

/** Gives the protocol its clock, its randomness and its socket. */
class Driver implements Gossip {
  private readonly protocol: Protocol;
  private readonly transport: Transport;
  private keys: [Buffer, ...Buffer[]];
  private readonly log: Log;
  private readonly listeners = new Set<(member: Member) => void>();
  private readonly untold: Member[] = [];
  private readonly stepped = new Notifier();
  private readonly warnedAtMs = new Map<string, number>();
  private timer: { handle: NodeJS.Timeout; dueMs: number } | undefined;
  private closing: Promise<void> | undefined;
  private isClosed = false;

  constructor(self: Peer, transport: Transport, keys: [Buffer, ...Buffer[]], log: Log) {
    const random = (): number => randomInt(TOKEN_LIMIT - 1) / TOKEN_LIMIT;
    this.protocol = new Protocol(self, random, performance.now());
    this.transport = transport;
    this.keys = keys;
    this.log = log;
    transport.onDatagram((datagram, source) => this.receive(datagram, source));
    this.schedule();
  }

  members(): Member[] {
    return this.protocol.members();
  }

  member(name: string): Member | undefined {
    return this.protocol.member(name);
  }

  roundTripMs(name: string): number | undefined {
    return this.protocol.roundTripMs(name);
  }

  subscribe(listener: (member: Member) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  introduce(peers: Peer[]): void {
    // One bad address must not keep the other nodes from being watched.
    const valid = peers.flatMap(({ name, address }) => {
      try {
        checkPeer({ name, address });
        return { name, address };
      } catch (error) {
        this.warnRarely({ error: messageOf(error) }, "gossip cannot watch a node");
        return [];
      }
    });
    this.feed({ kind: "introduce", peers: valid });
  }

  forget(name: string): void {
    this.feed({ kind: "forget", name });
  }

  setParts(parts: Record<string, boolean>): void {
    checkParts(parts);
    this.feed({ kind: "parts", parts: { ...parts } });
  }

  tune({
    probeIntervalMs = DEFAULT_TUNING.probeIntervalMs,
    suspicionMultiplier = DEFAULT_TUNING.suspicionMultiplier,
  }: Partial<Tuning>): void {
    const tuning = { probeIntervalMs, suspicionMultiplier };
    checkTuning(tuning);
    this.feed({ kind: "tune", tuning });
  }

  setKeys(keys: Buffer[]): void {
    checkKeys(keys);
    this.keys = keys;
  }

  close(): Promise<void> {
    return (this.closing ??= this.leave());
  }

  private async leave(): Promise<void> {
    this.feed({ kind: "leave" });
    await this.stepped.until(() => this.protocol.hasLeft, LEAVE_TIMEOUT_MS);
    this.isClosed = true;
    clearTimeout(this.timer?.handle);
    await this.transport.close();
  }

  private receive(datagram: Buffer, source: string): void {
    const plain = unseal(datagram, this.keys);
    const packet = plain && decode(plain);
    if (packet) this.feed({ kind: "packet", packet, source });
    else this.warnRarely({ source }, "dropped a packet of another cluster, key or gossip version");
  }

  private feed(input: Input): void {
    if (this.isClosed) return;
    const { packets, changes } = this.protocol.step(input, performance.now());
    for (const { address, packet } of packets) {
      this.transport.send(seal(encode(packet), this.keys[0]), address);
    }
    this.schedule();
    this.stepped.notify();
    // Told later, so that a listener may call back in and still see the changes in order.
    if (changes.length > 0 && this.untold.length === 0) queueMicrotask(() => this.tell());
    this.untold.push(...changes);
  }

  private schedule(): void {
    const dueMs = this.protocol.deadlineMs;
    if (this.timer?.dueMs === dueMs) return;
    clearTimeout(this.timer?.handle);
    const wake = (): void => {
      this.timer = undefined;
      // Timers run before sockets are read, and the ack may be waiting there.
      setImmediate(() => this.feed({ kind: "tick" }));
    };
    // Node's timers can fire up to a millisecond early, which would cost a second wake.
    const delayMs = Math.max(0, Math.ceil(dueMs - performance.now())) + 1;
    this.timer = { handle: setTimeout(wake, Math.min(delayMs, LONGEST_SLEEP_MS)), dueMs };
  }

  private tell(): void {
    for (const member of this.untold.splice(0)) {
      for (const listener of [...this.listeners]) {
        try {
          listener(member);
        } catch (error) {
          this.log.error({ error: messageOf(error) }, "a gossip listener failed");
        }
      }
    }
  }

  private warnRarely(fields: object, message: string): void {
    const nowMs = performance.now();
    if (nowMs - (this.warnedAtMs.get(message) ?? -Infinity) < WARNING_INTERVAL_MS) return;
    this.warnedAtMs.set(message, nowMs);
    this.log.warn(fields, message);
  }
}
