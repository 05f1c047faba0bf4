// DNS for a node's own workloads, on their gateway.
import type { Endpoint } from "../../../../apis/address.ts";
import { contains } from "../../../../apis/ipv4.ts";
import { listenForQueries, type Asker } from "../../../dns/listener.ts";
import { queryIn, RCODE } from "../../../dns/messages.ts";
import { forward } from "./forwarding.ts";
import { localReplyTo, replyTo, type Parish, type Services } from "./zone.ts";

const MOST_FORWARDED = 256;

export interface NameServerOptions extends Parish {
  port: number;
  services: Services;
  upstream: () => Endpoint[];
}

/** Returns the function that stops. */
export function serveNames(options: NameServerOptions): Promise<() => void> {
  const { gateway, subnet, port, services, upstream } = options;
  let forwarded = 0;

  async function answer(bytes: Buffer, { transport }: Asker): Promise<Buffer | undefined> {
    const query = queryIn(bytes);
    if (!query) return undefined;
    const local = localReplyTo(query, services);
    if (local) return local;
    if (forwarded >= MOST_FORWARDED) return replyTo(query, RCODE.failure);
    forwarded += 1;
    const reply = await forward(bytes, upstream(), transport).finally(() => (forwarded -= 1));
    return reply ?? replyTo(query, RCODE.failure);
  }

  const serves = (address: string): boolean => contains(subnet, address);
  return listenForQueries({ host: gateway, port, answer, serves });
}
