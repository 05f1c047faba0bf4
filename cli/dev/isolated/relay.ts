// A program that runs in the private network. It is handed sockets that listen on the machine's
// loopback, which stay in the machine's network, and relays what comes to them to the hosts.
import { createSocket, type RemoteInfo, type Socket as Datagrams } from "node:dgram";
import { connect, Server, type Socket } from "node:net";
import { LRUCache } from "lru-cache";
import type { Place } from "../../../apis/kinds/node.ts";

/** A host that is off or cut off answers nothing, not even with a refusal. */
const CONNECT_TIMEOUT_MS = 2000;
const KEEP_ALIVE_MS = 10_000;
const MOST_CONNECTIONS = 1000;
const MOST_DATAGRAM_CALLERS = 100;

function relayConnections(server: Server, { address, port }: Place): void {
  server.maxConnections = MOST_CONNECTIONS;
  server.on("error", () => undefined);
  server.on("connection", (caller: Socket) => {
    const host = connect({ host: address, port, allowHalfOpen: true, noDelay: true });
    const hangUp = (): void => {
      caller.destroy();
      host.destroy();
    };
    caller.allowHalfOpen = true;
    caller.setNoDelay().on("error", hangUp);
    host.setTimeout(CONNECT_TIMEOUT_MS, hangUp).on("error", hangUp);
    host.on("connect", () => {
      host.setTimeout(0).setKeepAlive(true, KEEP_ALIVE_MS);
      caller.pipe(host).pipe(caller);
    });
  });
}

/** Each caller gets a socket of its own, by which the host's answers find their way back. */
function relayDatagrams(listener: Datagrams, { address, port }: Place): void {
  const sockets = new LRUCache<string, Datagrams>({
    max: MOST_DATAGRAM_CALLERS,
    dispose: (socket) => socket.close(),
  });
  const openFor = (caller: RemoteInfo): Datagrams =>
    createSocket("udp4")
      .on("message", (answer) => listener.send(answer, caller.port, caller.address))
      .on("error", () => undefined);

  listener.on("error", () => undefined);
  listener.on("message", (message, caller) => {
    const key = `${caller.address} ${caller.port}`;
    const socket = sockets.get(key) ?? openFor(caller);
    sockets.set(key, socket);
    socket.send(message, port, address);
  });
}

process.on("message", (target: Place, listener) => {
  if (listener instanceof Server) relayConnections(listener, target);
  else relayDatagrams(listener as Datagrams, target);
  process.send?.("taken");
});
