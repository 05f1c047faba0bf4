import { constants } from "node:crypto";
import { performServerHandshake } from "node:http2";
import type { ServerHttp2Session, ServerHttp2Stream } from "node:http2";
import type { Socket } from "node:net";
import { createServer, type Server, type TLSSocket } from "node:tls";
import type { Credentials } from "../../../apis/identity.ts";
import { Notifier } from "../../../apis/waiting.ts";
import { Lobby } from "../../access/lobby.ts";
import { type Holder, holderOf } from "../../identity/holder.ts";
import type { Fields } from "../fields.ts";
import { Exchange, type Leg } from "../forwarding/exchange.ts";
import { CONNECTION_WINDOW, ROOMY } from "../http2/line.ts";
import type { LocalInstances } from "../instance/local-instances.ts";
import type { Limits } from "../limits.ts";
import { endsOf, type Host } from "../listeners.ts";
import { ignore, type Upstream } from "../messages.ts";
import type { Neighbour } from "../orders.ts";
import { HopCaller } from "./hop-caller.ts";
import { PROTOCOL, unpack } from "./wire.ts";

/** An ingress node with more to send opens another connection. */
const MOST_STREAMS = 1024;
const MOST_TRIES = 4;

interface Guest {
  socket: Socket;
  /** Of the listener that it came by. */
  address: string;
  /** What its certificate was verified against. */
  ca: string;
  holder?: Holder;
  session?: ServerHttp2Session;
}

/** This node's end of the hop as a work node. It serves ingress nodes, and nobody else. */
export class HopServer implements Host {
  private readonly instances: LocalInstances;
  private readonly limits: Limits;
  private readonly server: Server;
  private readonly lobby = new Lobby();
  private readonly guests = new Map<string, Guest>();
  private readonly departures = new Notifier();
  private neighbours: ReadonlyMap<string, Neighbour> = new Map();
  private ca: string | undefined;

  constructor(instances: LocalInstances, limits: Limits) {
    this.instances = instances;
    this.limits = limits;
    this.server = createServer({
      ALPNProtocols: [PROTOCOL],
      requestCert: true,
      rejectUnauthorized: true,
      handshakeTimeout: limits.headerMs,
    });
    this.server.on("secureConnection", (socket) => this.admit(socket.on("error", ignore)));
    this.server.on("tlsClientError", (_error, socket) => socket.destroy());
  }

  /** Without tickets, as a session that is resumed would not show its certificate again. */
  takeCredentials(credentials: Credentials): void {
    const secureOptions = constants.SSL_OP_NO_TICKET;
    this.server.setSecureContext({ ...credentials, secureOptions, minVersion: "TLSv1.3" });
    this.ca = credentials.ca;
  }

  takeNeighbours(neighbours: ReadonlyMap<string, Neighbour>): void {
    this.neighbours = neighbours;
    for (const { holder, socket } of this.guests.values()) {
      if (holder && !this.neighbourOf(holder)) socket.destroy();
    }
  }

  accept(socket: Socket, address: string): void {
    if (this.ca === undefined) return void socket.destroy();
    const ends = endsOf(socket);
    const guest = { socket, address, ca: this.ca };
    this.guests.set(ends, guest);
    this.lobby.enter(socket);
    socket.once("close", () => {
      if (this.guests.get(ends) === guest) this.guests.delete(ends);
      this.departures.notify();
    });
    this.server.emit("connection", socket);
  }

  /** GOAWAY names the last request that was taken, so the others can safely go elsewhere. */
  dismiss(address: string): void {
    for (const { socket, session, address: its } of this.guests.values()) {
      if (its !== address) continue;
      if (session) session.close();
      else socket.destroy();
    }
  }

  /** Once its listeners have closed. */
  async close(): Promise<void> {
    await this.departures.until(() => this.guests.size === 0, this.limits.closeMs);
    for (const { socket } of this.guests.values()) socket.destroy();
  }

  private neighbourOf({ kind, name, id }: Holder): Neighbour | undefined {
    const neighbour = this.neighbours.get(name);
    return kind === "node" && neighbour?.uuid === id ? neighbour : undefined;
  }

  private admit(socket: TLSSocket): void {
    const guest = this.guests.get(endsOf(socket));
    const certificate = socket.getPeerX509Certificate();
    const holder = certificate && holderOf(certificate);
    if (!guest || !holder || !this.neighbourOf(holder)?.isIngress) return void socket.destroy();
    this.lobby.leave(guest.socket);

    const settings = { ...ROOMY.settings, maxConcurrentStreams: MOST_STREAMS };
    const session = performServerHandshake(socket, { ...ROOMY, settings });
    session.setLocalWindowSize(CONNECTION_WINDOW);
    // An ingress node that is alive pings every second.
    session.setTimeout(2 * this.limits.deadNodeMs, () => guest.socket.destroy());
    session.on("error", ignore);
    session.on("stream", (stream: ServerHttp2Stream, _: unknown, __: number, fields: Fields) => {
      const caller = new HopCaller(stream, this.limits.lingerMs);
      const isStillGood =
        guest.ca === this.ca &&
        holder.expiresAt > Date.now() &&
        this.neighbourOf(holder)?.isIngress;
      if (isStillGood) this.serve(caller, fields);
      else caller.refuse("stale");
    });
    Object.assign(guest, { holder, session });
  }

  private serve(caller: HopCaller, fields: Fields): void {
    const parcel = unpack("tend-request", fields);
    if (!parcel) return caller.refuse("unfit");
    const { service, version, request } = parcel;
    const tried: Upstream[] = [];
    const next = (): Leg | undefined => {
      const upstream = this.instances.pick(service, version, tried);
      if (!upstream || tried.push(upstream) > MOST_TRIES) return undefined;
      return { upstream, version };
    };
    new Exchange({ caller, request, course: { service, next }, limits: this.limits }).start();
  }
}
