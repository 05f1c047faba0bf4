// A request and its answer, apart from the protocols that they come in and go out by.
import type { Duplex, Readable } from "node:stream";
import type { Fields } from "./fields.ts";
import type { Refusal } from "./refusals.ts";

export interface Request {
  kind: "plain" | "grpc" | "websocket";
  method: string;
  /** With its query, as the client wrote it. */
  path: string;
  authority: string;
  /** Without Host, and without those that concern one connection. */
  fields: Fields;
  hasBody: boolean;
}

export interface Answer {
  status: number;
  fields: Fields;
  /** Nothing follows, which gRPC tells apart from an empty body. */
  isWhole: boolean;
}

/** Whoever waits for the answer: a client at a door, or an ingress node at the hop. */
export interface Caller {
  watcher: CallerWatcher | undefined;
  /** Asks for the request's body. */
  openBody(): Readable;
  /** False if the body's stream ended only because the caller broke off. */
  isBodyWhole(): boolean;
  /** An instance has begun to get the request. */
  noteTaken?(): void;
  /** Throws if the caller's protocol cannot carry that answer. */
  begin(answer: Answer): void;
  /** False asks for a pause until `onDrain`. */
  write(chunk: Buffer): boolean;
  end(trailers: Fields): void;
  /** Agrees to a WebSocket, and hands over the connection. */
  switchProtocols(fields: Fields): Duplex;
  refuse(refusal: Refusal, fields?: Fields): void;
  /** Ends an answer so that it cannot be taken for a whole one. */
  abort(): void;
}

export interface CallerWatcher {
  onDrain(): void;
  onGone(): void;
}

export interface Parcel {
  service: string;
  version: string;
  request: Request;
  body: Readable | undefined;
}

/** An instance on this node, or the link to another node. */
export interface Upstream {
  /** The receiver hears of no failure before this returns, and nothing after the call is closed. */
  send(parcel: Parcel, receiver: Receiver): Call;
}

export interface Call {
  /** Undoes the pause that `onData` asked for. */
  resume(): void;
  /** Due once for every call, however it went. It cancels what is unfinished. */
  close(): void;
}

/** `unreached` is certain: no instance saw the request. One that is `lost` may have been acted on. */
export type Failure = Extract<Refusal, "unreached" | "lost" | "unfit">;

export interface Receiver {
  readonly hasAnswer: boolean;
  onTaken(): void;
  /** The other node has gone silent. It may yet answer. */
  onDoubt(): void;
  onAnswer(answer: Answer): void;
  /** False asks for a pause. */
  onData(chunk: Buffer): boolean;
  onEnd(trailers: Fields): void;
  onSwitch(fields: Fields, connection: Duplex): void;
  onFailure(failure: Failure): void;
}

/** For errors that the `close` event which follows them deals with. */
export function ignore(): void {}
