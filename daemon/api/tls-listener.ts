// The API's TLS is ours, not gRPC's: keys change without a restart, and connections can be ended.
import { constants, X509Certificate } from "node:crypto";
import type { Socket } from "node:net";
import { createServer, type SecureContextOptions, type Server, type TLSSocket } from "node:tls";
import type { Proof } from "../access/caller.ts";
import { Lobby } from "../access/lobby.ts";
import type { Home } from "../home/home.ts";
import { certificatesIn, holderOf } from "../identity/holder.ts";
import { listen } from "../listening.ts";

/** How long a connection may stay without showing who it is. */
const STRANGER_MS = 10_000;
const SWEEP_EVERY_MS = 500;
const MOST_OF_ONE_CALLER = 256;
const FLAWS: Partial<Record<string, string>> = {
  CERT_HAS_EXPIRED: "that certificate has expired",
  CERT_NOT_YET_VALID: "that certificate is not valid yet, by this peer's clock",
};

export type Ends = Partial<Pick<Socket, "localAddress" | "remoteAddress" | "remotePort">>;

interface Connection {
  socket: Socket;
  since: number;
  proof: Proof;
  certificate?: X509Certificate;
  /** Who it belongs to, once that is known. */
  owner?: string;
}

export class TlsListener {
  private readonly home: Home;
  private readonly server: Server;
  private readonly lobby = new Lobby();
  private readonly connections = new Map<string, Connection>();
  private readonly counts = new Map<string, number>();
  private stops: (() => void)[] = [];

  constructor(home: Home, onConnection: (socket: TLSSocket) => void) {
    this.home = home;
    this.server = createServer({
      ...this.context(),
      ALPNProtocols: ["h2"],
      noDelay: true,
      // A caller may have a token instead.
      requestCert: true,
      rejectUnauthorized: false,
    });
    this.server.on("connection", (socket: Socket) => this.accept(socket));
    this.server.on("secureConnection", (socket) => {
      socket.on("error", () => undefined);
      if (this.secure(socket)) onConnection(socket);
      else socket.destroy();
    });
  }

  async listen(): Promise<void> {
    const { home } = this;
    await listen(this.server, "the API", home.listenHost, home.settings.port);
    const timer = setInterval(() => this.sweep(), SWEEP_EVERY_MS);
    this.stops = [() => clearInterval(timer), home.changed.subscribe(() => this.takeNewKeys())];
  }

  close(): void {
    for (const stop of this.stops) stop();
    this.server.close();
    for (const { socket } of this.connections.values()) socket.destroy();
  }

  proofOf(ends: Ends): Proof {
    return this.connections.get(keyOf(ends))?.proof ?? { address: ends.remoteAddress ?? "" };
  }

  /** Lets a connection stay. One too many of its owner's is left among the strangers. */
  vouchFor(ends: Ends, owner: string): void {
    const connection = this.connections.get(keyOf(ends));
    const count = this.counts.get(owner) ?? 0;
    if (!connection || connection.owner !== undefined || count >= MOST_OF_ONE_CALLER) return;
    connection.owner = owner;
    this.counts.set(owner, count + 1);
    this.lobby.leave(connection.socket);
  }

  private accept(socket: Socket): void {
    const key = keyOf(socket);
    const proof = { address: socket.remoteAddress ?? "" };
    const connection: Connection = { socket, since: performance.now(), proof };
    this.connections.get(key)?.socket.destroy();
    this.connections.set(key, connection);
    this.lobby.enter(socket);
    socket.once("close", () => {
      if (this.connections.get(key) === connection) this.connections.delete(key);
      const { owner = "" } = connection;
      const count = (this.counts.get(owner) ?? 0) - 1;
      if (count > 0) this.counts.set(owner, count);
      else this.counts.delete(owner);
    });
  }

  /** Returns false for a caller whose certificate is another CA's. */
  private secure(socket: TLSSocket): boolean {
    const connection = this.connections.get(keyOf(socket));
    const peer = socket.getPeerX509Certificate();
    if (!connection || socket.alpnProtocol !== "h2") return false;
    if (!peer) return true;
    if (!socket.authorized) {
      connection.proof.flaw = FLAWS[String(socket.authorizationError)];
      return connection.proof.flaw !== undefined;
    }

    const publicKey = (): string =>
      peer.publicKey.export({ type: "spki", format: "pem" }).toString();
    const holder = { ...holderOf(peer), publicKey };
    connection.certificate = peer;
    connection.proof.holder = holder;
    this.vouchFor(socket, `${holder.kind} ${holder.name} ${holder.id}`);
    return true;
  }

  /** One whose certificate has run out comes back with its renewed one, if it has that. */
  private sweep(): void {
    for (const { socket, since, owner, proof } of this.connections.values()) {
      const isLoitering = owner === undefined && performance.now() - since > STRANGER_MS;
      if (isLoitering || (proof.holder?.expiresAt ?? Infinity) < Date.now()) socket.destroy();
    }
  }

  private takeNewKeys(): void {
    // A peer that has been demoted has no certificate to serve with, and is about to stop.
    if (!this.home.isControl) return;
    this.server.setSecureContext(this.context());
    const trusted = certificatesIn(this.home.credentials.ca).map((pem) => new X509Certificate(pem));
    for (const { socket, certificate } of this.connections.values()) {
      if (certificate && !trusted.some((it) => certificate.checkIssued(it))) socket.destroy();
    }
  }

  /** Without tickets, as a session that is resumed would not show its certificate again. */
  private context(): SecureContextOptions {
    return { ...this.home.credentials.read(), secureOptions: constants.SSL_OP_NO_TICKET };
  }
}

function keyOf({ localAddress, remoteAddress, remotePort }: Ends): string {
  return `${localAddress ?? ""} ${remoteAddress ?? ""} ${remotePort ?? ""}`;
}
