import type { Peer, Rumour } from "./member.ts";

export type Body =
  | { kind: "ping"; sequence: number; digest: number }
  | { kind: "ack"; sequence: number; digest: number }
  /** Asks the receiver to ping the target and pass the ack back. */
  | { kind: "ping-for"; sequence: number; target: Peer }
  /** Says that the target of a `ping-for` has not answered, but that the helper is listening. */
  | { kind: "nack"; sequence: number }
  | { kind: "gossip" }
  /** Asks for the members in each bucket whose hash differs from these. */
  | { kind: "pull"; buckets: readonly number[] }
  /** Answers a pull. */
  | { kind: "state" };

export interface Message {
  body: Body;
  /** What the sender says of itself. */
  sender: Rumour;
  rumours: readonly Rumour[];
}

/** Sends a body, with rumours that take precedence over the usual gossip. */
export type Send = (to: Peer, body: Body, rumours?: readonly Rumour[]) => void;

/** Admits one packet: a ticket that the receiver made up, and a count not yet used with it. */
export interface Pass {
  ticket: number;
  count: number;
}

export interface Packet {
  from: string;
  to: string;
  /** Random, so that a challenge can name the packet that it turns away. */
  serial: number;
  /** What the receiver needs in order to send a packet back. */
  returnPass: Pass;
  /** A packet without content is a challenge, and has the serial of the packet turned away. */
  content?: { pass: Pass; message: Message };
}
