import { LRUCache } from "lru-cache";
import type { Credentials } from "../../apis/identity.ts";
import { hasCode } from "../../apis/problem.ts";
import { Channel } from "../../client/channel.ts";

const KEPT = { max: 16, ttl: 240_000, ttlAutopurge: true, updateAgeOnGet: true };

/** Channels to particular control peers. One that has worked is kept, to spare a handshake. */
export class ChannelPool {
  private readonly credentials: Credentials;
  private cert: string | undefined;
  private readonly channels = new LRUCache<string, Channel>({
    ...KEPT,
    dispose: (channel) => channel.close(),
  });

  constructor(credentials: Credentials) {
    this.credentials = credentials;
  }

  /** `signal` is the one that cancels the work, which says nothing against the channel. */
  async use<Result>(
    endpoint: string,
    signal: AbortSignal,
    work: (channel: Channel) => Promise<Result>,
  ): Promise<Result> {
    // A channel reconnects with the certificate that it began with.
    if (this.cert !== this.credentials.cert) this.channels.clear();
    this.cert = this.credentials.cert;
    const kept = this.channels.get(endpoint);
    const channel = kept ?? new Channel(endpoint, this.credentials);
    try {
      const result = await work(channel);
      if (!kept && !this.channels.has(endpoint)) this.channels.set(endpoint, channel);
      return result;
    } catch (error) {
      // Only a channel that works is worth its place.
      const isBroken = hasCode(error, "Unreachable") && !signal.aborted;
      if (isBroken && this.channels.peek(endpoint) === channel) this.channels.delete(endpoint);
      throw error;
    } finally {
      if (!kept && this.channels.peek(endpoint) !== channel) channel.close();
    }
  }
}
