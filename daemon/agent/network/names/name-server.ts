// DNS for a node's own workloads, on their gateway.
import { createServer, type Socket } from "node:net";
import type { Endpoint } from "../../../../apis/address.ts";
import { contains } from "../../../../apis/ipv4.ts";
import { listen } from "../../../listening.ts";
import { forward, framed, onFrames, type Transport } from "./forwarding.ts";
import { bindUdp, sendIfAble, type Parish } from "./sockets.ts";
import { isLocal, queryIn, RCODE, recordsFor, replyTo, type Services } from "./zone.ts";

const MOST_FORWARDED = 256;
const MOST_CONNECTIONS = 128;
const CONNECTION_LIFE_MS = 10_000;
const MOST_UNREAD_BYTES = 256 * 1024;

export interface NameServerOptions extends Parish {
  port: number;
  services: Services;
  upstream: () => Endpoint[];
}

/** Returns the function that stops. */
export async function serveNames(options: NameServerOptions): Promise<() => void> {
  const { gateway, subnet, port } = options;
  const answer = answerer(options);
  const udp = await bindUdp(gateway, port);
  udp.on("message", (bytes, asker) => {
    if (!contains(subnet, asker.address)) return;
    void answer(bytes, "udp").then((reply) => reply && sendIfAble(udp, reply, asker));
  });

  const connections = new Set<Socket>();
  const tcp = createServer((socket) => {
    const timer = setTimeout(() => socket.destroy(), CONNECTION_LIFE_MS);
    connections.add(socket);
    socket
      .on("error", () => undefined)
      .on("close", () => {
        clearTimeout(timer);
        connections.delete(socket);
      });
    if (!contains(subnet, socket.remoteAddress ?? "0.0.0.0")) socket.destroy();
    onFrames(socket, (bytes) => {
      void answer(bytes, "tcp").then((reply) => {
        if (reply && socket.writableLength < MOST_UNREAD_BYTES) socket.write(framed(reply));
        else socket.destroy();
      });
    });
  });
  tcp.maxConnections = MOST_CONNECTIONS;
  await listen(tcp, "DNS", gateway, port).catch((error: unknown) => {
    udp.close();
    throw error;
  });
  return () => {
    udp.close();
    tcp.close();
    for (const socket of connections) socket.destroy();
  };
}

type Answerer = (bytes: Buffer, transport: Transport) => Promise<Buffer | undefined>;

function answerer({ services, upstream }: NameServerOptions): Answerer {
  let forwarded = 0;
  const answer: Answerer = async (bytes, transport) => {
    const query = queryIn(bytes);
    if (!query) return undefined;
    const [question, ...others] = query.questions ?? [];
    if ((query as { opcode?: string }).opcode !== "QUERY")
      return replyTo(query, RCODE.notImplemented);
    if (!question || others.length > 0) return replyTo(query, RCODE.formatError);
    if (isLocal(question)) {
      const records = recordsFor(question, services);
      return replyTo(query, records ? RCODE.ok : RCODE.noSuchName, records ?? []);
    }
    if (forwarded >= MOST_FORWARDED) return replyTo(query, RCODE.failure);
    forwarded += 1;
    const reply = await forward(bytes, upstream(), transport).finally(() => (forwarded -= 1));
    return reply ?? replyTo(query, RCODE.failure);
  };
  // Some names can be read but not written again.
  return (bytes, transport) => answer(bytes, transport).catch(() => undefined);
}
