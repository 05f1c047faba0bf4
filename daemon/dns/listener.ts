// DNS over UDP and TCP, whatever the answers are.
import { createServer, type Socket } from "node:net";
import type { Endpoint } from "../../apis/address.ts";
import { listen } from "../listening.ts";
import { bindUdp, sendIfAble } from "./sockets.ts";

const MOST_CONNECTIONS = 128;
const CONNECTION_LIFE_MS = 10_000;
const MOST_UNREAD_BYTES = 256 * 1024;
const LENGTH_BYTES = 2;

export type Transport = "udp" | "tcp";

export interface Asker {
  address: string;
  transport: Transport;
}

export interface ListenerOptions extends Endpoint {
  /** Undefined for no answer. */
  answer: (bytes: Buffer, asker: Asker) => Promise<Buffer | undefined> | Buffer | undefined;
  /** The default is everyone. */
  serves?: (address: string) => boolean;
}

/** Returns the function that stops. */
export async function listenForQueries(options: ListenerOptions): Promise<() => void> {
  const { host, port, serves = () => true } = options;
  // No query, however strange, may end the daemon.
  const answer = (bytes: Buffer, asker: Asker): Promise<Buffer | undefined> =>
    (async () => options.answer(bytes, asker))().catch(() => undefined);
  const udp = await bindUdp(host, port);
  udp.on("message", (bytes, from) => {
    if (!serves(from.address)) return;
    void answer(bytes, { address: from.address, transport: "udp" }).then(
      (reply) => reply && sendIfAble(udp, reply, from),
    );
  });

  const connections = new Set<Socket>();
  const tcp = createServer((socket) => {
    const { remoteAddress: address = "0.0.0.0" } = socket;
    const timer = setTimeout(() => socket.destroy(), CONNECTION_LIFE_MS);
    connections.add(socket);
    socket
      .on("error", () => undefined)
      .on("close", () => {
        clearTimeout(timer);
        connections.delete(socket);
      });
    if (!serves(address)) socket.destroy();
    onFrames(socket, (bytes) => {
      void answer(bytes, { address, transport: "tcp" }).then((reply) => {
        if (reply && socket.writableLength < MOST_UNREAD_BYTES) socket.write(framed(reply));
        else socket.destroy();
      });
    });
  });
  tcp.maxConnections = MOST_CONNECTIONS;
  await listen(tcp, "DNS", host, port).catch((error: unknown) => {
    udp.close();
    throw error;
  });
  return () => {
    udp.close();
    tcp.close();
    for (const socket of connections) socket.destroy();
  };
}

/** Over TCP, each message follows its length. */
export function framed(message: Buffer): Buffer {
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeUInt16BE(message.length);
  return Buffer.concat([length, message]);
}

export function onFrames(socket: Socket, onMessage: (message: Buffer) => void): void {
  let rest = Buffer.alloc(0);
  socket.on("data", (chunk: Buffer) => {
    rest = Buffer.concat([rest, chunk]);
    while (rest.length >= LENGTH_BYTES && rest.length >= LENGTH_BYTES + rest.readUInt16BE()) {
      const end = LENGTH_BYTES + rest.readUInt16BE();
      onMessage(rest.subarray(LENGTH_BYTES, end));
      rest = rest.subarray(end);
    }
  });
}
