import { X509Certificate } from "node:crypto";
import { connect, type PeerCertificate, type SecureContext } from "node:tls";
import { messageOf } from "../../../apis/problem.ts";
import { holderOf } from "../../identity/holder.ts";
import type { Log } from "../../log.ts";
import { Line } from "../http2/line.ts";
import type { Limits } from "../limits.ts";
import type { Call, Parcel, Receiver, Upstream } from "../messages.ts";
import type { Neighbour } from "../orders.ts";
import { HopCall } from "./hop-call.ts";
import { Pulse } from "./pulse.ts";
import { PROTOCOL } from "./wire.ts";

export interface LinkOptions {
  limits: Limits;
  log: Log;
  /** A node that could not be reached now can. */
  onRecovery: () => void;
}

/**
 * The way to one other node. Once that has failed, no request is spent on finding out whether it
 * is back: it is dialled on the side, for as long as requests would like to go there.
 */
export class Link implements Upstream {
  private readonly node: string;
  private readonly options: LinkOptions;
  private readonly lines = new Set<Line>();
  private neighbour: Neighbour;
  private context: SecureContext;
  private isDown = false;
  private dialledAt = -Infinity;

  constructor(node: string, neighbour: Neighbour, context: SecureContext, options: LinkOptions) {
    this.node = node;
    this.neighbour = neighbour;
    this.context = context;
    this.options = options;
  }

  isWorthTrying(): boolean {
    if (!this.isDown) return true;
    const isDue = performance.now() - this.dialledAt >= this.options.limits.redialMs;
    if (isDue && ![...this.lines].some(({ state }) => state === "opening")) this.dial();
    return false;
  }

  send(parcel: Parcel, receiver: Receiver): Call {
    const line = [...this.lines].find(({ hasRoom }) => hasRoom) ?? this.dial();
    const call = new HopCall(line, parcel, receiver);
    line.board(call);
    return call;
  }

  /** Requests under way finish where they are, and later ones take a new connection. */
  renew(neighbour: Neighbour, context: SecureContext): void {
    const { host, port } = this.neighbour.hop;
    const isSame = neighbour.hop.host === host && neighbour.hop.port === port;
    if (isSame && context === this.context) return;
    this.neighbour = neighbour;
    this.context = context;
    for (const line of [...this.lines]) line.retire();
  }

  destroy(): void {
    for (const line of [...this.lines]) line.destroy();
  }

  private dial(): Line {
    this.dialledAt = performance.now();
    const socket = connect({
      ...this.neighbour.hop,
      secureContext: this.context,
      ALPNProtocols: [PROTOCOL],
      rejectUnauthorized: true,
      checkServerIdentity: (_host, certificate) => this.flawOf(certificate),
    }).setNoDelay();
    let reason = "it did not take the connection";
    socket.once("error", (error) => (reason = messageOf(error)));

    const line = new Line(socket, ({ state }, was) => {
      if (state === "closed") this.lines.delete(line);
      if (state === "open") this.noteUp();
      else if (was === "opening") this.noteDown(reason);
    });
    new Pulse(line, this.options.limits, (isHeard) => {
      if (isHeard) this.noteUp();
      else this.noteDown("it is silent");
    });
    this.lines.add(line);
    return line;
  }

  /** The chain has been verified by now. Addresses say nothing of who a node is. */
  private flawOf(certificate: PeerCertificate): Error | undefined {
    const { kind, name, id } = holderOf(new X509Certificate(certificate.raw));
    if (kind === "node" && name === this.node && id === this.neighbour.uuid) return undefined;
    return new Error(`its address is answered by the ${kind} ${name}, with the id ${id}`);
  }

  private noteUp(): void {
    if (!this.isDown) return;
    this.isDown = false;
    this.options.log.info({ node: this.node }, "requests can be passed to a node again");
    this.options.onRecovery();
  }

  private noteDown(reason: string): void {
    const isHeard = ({ state, isSilent }: Line): boolean => state === "open" && !isSilent;
    if (this.isDown || [...this.lines].some(isHeard)) return;
    this.isDown = true;
    this.options.log.warn({ neighbour: this.node, reason }, "requests cannot be passed to a node");
  }
}
