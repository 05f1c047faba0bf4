import type { DescMessage, DescMethodUnary } from "@bufbuild/protobuf";
import type { MessageInitShape, MessageShape } from "@bufbuild/protobuf";
import { LRUCache } from "lru-cache";
import type { Credentials } from "../../apis/identity.ts";
import { hasCode } from "../../apis/problem.ts";
import { Channel } from "../../client/channel.ts";

const KEPT = { max: 16, ttl: 240_000, ttlAutopurge: true, updateAgeOnGet: true };

/** Calls to particular control peers. A channel that has worked is kept, to spare a handshake. */
export class ChannelPool {
  private readonly credentials: Credentials;
  private readonly channels = new LRUCache<string, Channel>({
    ...KEPT,
    dispose: (channel) => channel.close(),
  });

  constructor(credentials: Credentials) {
    this.credentials = credentials;
  }

  async call<I extends DescMessage, O extends DescMessage>(
    endpoint: string,
    method: DescMethodUnary<I, O>,
    request: MessageInitShape<I>,
    { timeoutMs, signal }: { timeoutMs: number; signal: AbortSignal },
  ): Promise<MessageShape<O>> {
    const kept = this.channels.get(endpoint);
    const channel = kept ?? new Channel(endpoint, this.credentials);
    try {
      const response = await channel.call(method, request, timeoutMs, signal);
      if (!kept && !this.channels.has(endpoint)) this.channels.set(endpoint, channel);
      return response;
    } catch (error) {
      // A channel that has failed backs off, and would fail calls after its peer is back.
      const isBroken = hasCode(error, "Unreachable") && !signal.aborted;
      if (isBroken && this.channels.peek(endpoint) === channel) this.channels.delete(endpoint);
      throw error;
    } finally {
      if (!kept && this.channels.peek(endpoint) !== channel) channel.close();
    }
  }
}
