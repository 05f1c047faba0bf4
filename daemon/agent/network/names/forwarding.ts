// Passes a query on as it is, and its answer back.
import { createSocket } from "node:dgram";
import { Resolver } from "node:dns";
import { connect, isIP, isIPv6 } from "node:net";
import { splitHostPort, type Endpoint } from "../../../../apis/address.ts";
import { framed, onFrames, type Transport } from "../../../dns/listener.ts";

export const DNS_PORT = 53;
const TIMEOUT_MS = 2000;
const MOST_SERVERS = 3;
const HEADER_BYTES = 12;

/** As /etc/resolv.conf has them now. */
export function hostResolvers(): Endpoint[] {
  const parse = (server: string): Endpoint | undefined =>
    isIP(server) ? { host: server, port: DNS_PORT } : splitHostPort(server);
  return new Resolver().getServers().flatMap((server) => parse(server) ?? []);
}

/** Undefined if none of them answers. */
export async function forward(
  query: Buffer,
  servers: readonly Endpoint[],
  transport: Transport,
): Promise<Buffer | undefined> {
  for (const server of servers.slice(0, MOST_SERVERS)) {
    const answer = await ask(query, server, transport);
    if (answer) return answer;
  }
  return undefined;
}

/** Each query has a socket, and so a random port, of its own. */
function ask(
  query: Buffer,
  { host, port }: Endpoint,
  transport: Transport,
): Promise<Buffer | undefined> {
  let timer: NodeJS.Timeout | undefined;
  let close = (): void => undefined;
  const asking = new Promise<Buffer | undefined>((resolve) => {
    const giveUp = (): void => resolve(undefined);
    const take = (answer: Buffer): void => {
      if (answer.length >= HEADER_BYTES && answer.readUInt16BE() === query.readUInt16BE())
        resolve(answer);
    };
    timer = setTimeout(giveUp, TIMEOUT_MS);
    if (transport === "tcp") {
      const socket = connect(port, host).on("error", giveUp).on("close", giveUp);
      close = () => socket.destroy();
      onFrames(socket, take);
      socket.write(framed(query));
    } else {
      const socket = createSocket(isIPv6(host) ? "udp6" : "udp4");
      close = () => socket.close();
      socket
        .on("error", giveUp)
        .on("message", take)
        .on("connect", () => socket.send(query));
      socket.connect(port, host);
    }
  });
  return asking.finally(() => {
    clearTimeout(timer);
    close();
  });
}
