import type { DescMessage, DescMethodServerStreaming, DescMethodUnary } from "@bufbuild/protobuf";
import type { MessageInitShape, MessageShape } from "@bufbuild/protobuf";
import { setMaxListeners } from "node:events";
import type { ClientCredentials } from "../apis/identity.ts";
import { hasCode } from "../apis/problem.ts";
import { pause } from "../apis/waiting.ts";
import type { Channel } from "./channel.ts";
import { choosePeer } from "./choose-peer.ts";

/** After its first failure, a call is tried again for this long. An election takes about as long. */
const CALL_PATIENCE_MS = 2500;
const STREAM_PATIENCE_MS = 30_000;
const CALL_TIMEOUT_MS = 120_000;
const RETRY_PAUSE_MS = 100;
const LONGEST_RETRY_PAUSE_MS = 2000;

/** Whether another peer, or a later try, may do better. */
export function isOutage(error: unknown): boolean {
  return hasCode(error, "Unreachable", "NoQuorum");
}

export interface ConnectionOptions {
  /** `host:port` of control peers, in order of preference. */
  endpoints: readonly string[];
  credentials: ClientCredentials;
  /** If given, peers that the cluster names are used too, and passed here to be remembered. */
  onPeers?: (endpoints: string[]) => void;
}

export interface StreamOptions {
  signal?: AbortSignal;
  /** How long an outage may last. */
  patienceMs?: number;
}

/** Calls to a cluster, through whichever control peer answers. They are repeated if need be. */
export class Connection {
  /** Whether a peer has said that the certificate should be issued again, or that the CAs are others. */
  isRenewalDue = false;
  private readonly options: ConnectionOptions;
  private readonly closing = new AbortController();
  private endpoints: string[];
  private readonly dialledWith = new WeakMap<Promise<Channel>, string | undefined>();
  private current: Promise<Channel> | undefined;
  private ownPace = 1;

  constructor(options: ConnectionOptions) {
    this.options = options;
    this.endpoints = [...new Set(options.endpoints)];
    setMaxListeners(0, this.closing.signal);
  }

  /** See `paceFor`. */
  get pace(): number {
    return this.ownPace;
  }

  /** Later calls go at this pace, and to any of the peers, so that many clients share them out. */
  async adopt(pace: number): Promise<void> {
    this.ownPace = pace;
    if (this.current) await this.abandon(this.current);
    const first = Math.floor(Math.random() * this.endpoints.length);
    this.endpoints = [...this.endpoints.slice(first), ...this.endpoints.slice(0, first)];
  }

  /** Starts connecting, so that the handshake overlaps with the caller's other work. */
  warmUp(): void {
    this.channel().catch(() => undefined);
  }

  /** Takes the cluster's word for where its control peers are. */
  learn(peers: string[]): void {
    if (!this.options.onPeers || peers.length === 0) return;
    const wanted = new Set([...this.options.endpoints, ...peers]);
    this.endpoints = [...new Set([...this.endpoints.filter((old) => wanted.has(old)), ...wanted])];
    this.options.onPeers(peers);
  }

  async call<I extends DescMessage, O extends DescMessage>(
    method: DescMethodUnary<I, O>,
    request: MessageInitShape<I>,
    patienceMs = CALL_PATIENCE_MS,
  ): Promise<MessageShape<O>> {
    const outage = new Outage(patienceMs, this.pace, this.closing.signal);
    for (;;) {
      const attempt = this.channel();
      try {
        return await (await attempt).call(method, request, CALL_TIMEOUT_MS, this.closing.signal);
      } catch (error) {
        if (this.isWorthRedialling(error, attempt)) await this.abandon(attempt);
        else if (!hasCode(error, "Throttled")) throw error;
        await outage.endure(error);
      }
    }
  }

  /** For a call that is not repeatable. An earlier call should have found a peer that answers. */
  async callOnce<I extends DescMessage, O extends DescMessage>(
    method: DescMethodUnary<I, O>,
    request: MessageInitShape<I>,
  ): Promise<MessageShape<O>> {
    return (await this.channel()).call(method, request, CALL_TIMEOUT_MS, this.closing.signal);
  }

  /** `request` is asked again after each break, so that it can say where to resume. */
  async *stream<I extends DescMessage, O extends DescMessage>(
    method: DescMethodServerStreaming<I, O>,
    request: () => MessageInitShape<I>,
    { signal: own, patienceMs = STREAM_PATIENCE_MS }: StreamOptions = {},
  ): AsyncGenerator<MessageShape<O>> {
    const signal = own ? AbortSignal.any([own, this.closing.signal]) : this.closing.signal;
    let outage = new Outage(patienceMs, this.pace, signal);
    let expiries = 0;
    for (;;) {
      const attempt = this.channel();
      try {
        for await (const message of (await attempt).stream(method, request(), signal)) {
          outage = new Outage(patienceMs, this.pace, signal);
          expiries = 0;
          yield message;
        }
        return;
      } catch (error) {
        if (signal.aborted) return;
        // A peer that has just restarted lacks history that the others still have.
        const isWorthAsking = hasCode(error, "Expired") && ++expiries < this.endpoints.length;
        if (isWorthAsking || this.isWorthRedialling(error, attempt)) await this.abandon(attempt);
        else if (!hasCode(error, "Throttled")) throw error;
        await outage.endure(error);
      }
    }
  }

  close(): void {
    this.closing.abort();
    if (this.current) void this.abandon(this.current);
  }

  /** A channel reconnects with the certificate that it began with, which may have been renewed. */
  private isWorthRedialling(error: unknown, attempt: Promise<Channel>): boolean {
    const isOutdated = this.dialledWith.get(attempt) !== this.options.credentials.cert;
    return isOutage(error) || (isOutdated && hasCode(error, "Unauthenticated"));
  }

  private channel(): Promise<Channel> {
    if (this.current) return this.current;
    const { credentials } = this.options;
    this.current = choosePeer(this.endpoints, credentials, this.closing.signal, this.pace).then(
      ({ channel, peers, isRenewalDue }) => {
        this.isRenewalDue = isRenewalDue;
        this.learn(peers);
        return channel;
      },
    );
    this.dialledWith.set(this.current, credentials.cert);
    return this.current;
  }

  /** The next call chooses afresh, and asks this peer last. */
  private async abandon(attempt: Promise<Channel>): Promise<void> {
    if (this.current !== attempt) return;
    this.current = undefined;
    const channel = await attempt.catch(() => undefined);
    if (!channel) return;
    const others = this.endpoints.filter((endpoint) => endpoint !== channel.endpoint);
    this.endpoints = [...others, channel.endpoint];
    // Calls that were about to start on it do so first; those under way go on.
    setImmediate(() => channel.close());
  }
}

/** A stretch of failures, which is borne for a while. */
class Outage {
  private readonly patienceMs: number;
  private readonly pace: number;
  private readonly signal: AbortSignal;
  private giveUpAt: number | undefined;
  private pauseMs = 0;
  private lostQuorum: unknown;

  constructor(patienceMs: number, pace: number, signal: AbortSignal) {
    this.pace = pace;
    this.patienceMs = patienceMs;
    this.signal = signal;
  }

  /** Waits until it is time to try again, or throws the most telling of the failures. */
  async endure(error: unknown): Promise<void> {
    if (hasCode(error, "NoQuorum")) this.lostQuorum = error;
    this.giveUpAt ??= performance.now() + this.patienceMs;
    if (performance.now() + this.pauseMs >= this.giveUpAt || this.signal.aborted) {
      throw this.lostQuorum ?? error;
    }
    await pause(this.pauseMs, this.signal);
    this.pauseMs = Math.min(
      this.pauseMs * 1.5 + RETRY_PAUSE_MS,
      LONGEST_RETRY_PAUSE_MS * this.pace,
    );
  }
}
