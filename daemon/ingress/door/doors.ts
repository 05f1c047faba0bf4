import type { Socket } from "node:net";
import { createServer, type Server, type TLSSocket } from "node:tls";
import { endsOf, type Host } from "../listeners.ts";
import { ignore } from "../messages.ts";
import type { Routing } from "../routing/journey.ts";
import { type Connection, Connections } from "./connections.ts";
import { Http1Door } from "./http1-door.ts";
import { serveHttp2 } from "./http2-door.ts";
import type { SiteCertificates } from "./site-certificates.ts";

const TLS_HANDSHAKE = 0x16;
/** Of its preface. No request in HTTP/1 begins so. */
const HTTP2_START = "PRI ";

/** Takes clients' connections, and tells by their first bytes what they speak. */
export class Doors implements Host {
  private readonly routing: Routing;
  private readonly connections: Connections;
  private readonly http1: Http1Door;
  private readonly tls: Server;
  private readonly handshaking = new Map<string, Connection>();

  constructor(routing: Routing, certificates: SiteCertificates) {
    this.routing = routing;
    this.connections = new Connections(routing.limits);
    this.http1 = new Http1Door(routing);
    // It has no certificate of its own, so a handshake for any other name fails.
    this.tls = createServer({
      ALPNProtocols: ["h2", "http/1.1", "http/1.0"],
      SNICallback: (name, answer) => answer(null, certificates.contextFor(name)),
    });
    this.tls.on("secureConnection", (socket) => this.serveSecure(socket.on("error", ignore)));
    this.tls.on("tlsClientError", (_error, socket) => socket.destroy());
  }

  accept(socket: Socket, address: string): void {
    const connection = this.connections.admit(socket, address);
    if (!connection) return void socket.destroy();
    let first: Buffer = Buffer.alloc(0);
    const sniff = (chunk: Buffer): void => {
      first = first.length === 0 ? chunk : Buffer.concat([first, chunk]);
      const start = first.toString("latin1", 0, HTTP2_START.length);
      if (start !== HTTP2_START && HTTP2_START.startsWith(start)) return;
      socket.off("data", sniff).pause().unshift(first);
      if (first[0] === TLS_HANDSHAKE) this.shakeHands(connection);
      else if (start === HTTP2_START) serveHttp2(socket, connection, this.routing);
      else this.http1.serve(socket, connection);
    };
    socket.on("data", sniff);
  }

  dismiss(address: string): void {
    this.connections.retire(address);
  }

  /** Once its listeners have closed. */
  async close(): Promise<void> {
    await this.connections.close();
    this.http1.close();
  }

  private shakeHands(connection: Connection): void {
    const { socket } = connection;
    const ends = endsOf(socket);
    this.handshaking.set(ends, connection);
    socket.once("close", () => {
      if (this.handshaking.get(ends) === connection) this.handshaking.delete(ends);
    });
    this.tls.emit("connection", socket);
  }

  private serveSecure(socket: TLSSocket): void {
    const connection = this.handshaking.get(endsOf(socket));
    if (!connection) return void socket.destroy();
    this.handshaking.delete(endsOf(socket));
    connection.client.scheme = "https";
    socket.disableRenegotiation();
    if (socket.alpnProtocol === "h2") serveHttp2(socket, connection, this.routing);
    else this.http1.serve(socket, connection);
  }
}
