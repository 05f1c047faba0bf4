import { connect, type ClientHttp2Session, type ClientHttp2Stream } from "node:http2";
import type { OutgoingHttpHeaders } from "node:http2";
import { connect as connectTls, type SecureContext, type TLSSocket } from "node:tls";
import type { Endpoint } from "../apis/address.ts";
import { CONTROL_PEER_NAME } from "../apis/identity.ts";
import { LIMITS, MiB } from "../apis/limits.ts";

/** A frozen peer keeps its sockets open, so only pings tell it from a slow one. */
const PING = { everyMs: 1500, timeoutMs: 3000 };
/** Node refuses new streams while more than this waits to be sent. */
const SESSION_MIB = (8 * LIMITS.messageBytes) / MiB;

/** One HTTP/2 connection to a control peer. It keeps the process alive only during calls. */
export class Link {
  /** Why it has broken, which its streams are not always told. */
  failure: Error | undefined;
  private readonly socket: TLSSocket;
  private readonly session: ClientHttp2Session;
  private readonly pace: number;
  private readonly pinger: NodeJS.Timeout;
  private deadline: NodeJS.Timeout | undefined;
  private streams = 0;
  private isRetired = false;

  constructor(endpoint: Endpoint, secureContext: SecureContext, pace: number) {
    this.pace = pace;
    const tls = { secureContext, servername: CONTROL_PEER_NAME, ALPNProtocols: ["h2"] };
    this.socket = connectTls({ ...endpoint, ...tls }).setNoDelay();
    this.socket.on("error", (error: Error) => (this.failure ??= error));
    this.session = connect(`https://${CONTROL_PEER_NAME}`, {
      createConnection: () => this.socket,
      maxSessionMemory: SESSION_MIB,
    });
    this.pinger = setInterval(() => this.ping(), PING.everyMs * pace).unref();
    this.session
      .on("error", (error: Error) => this.break(error))
      .on("close", () => this.break(new Error("it hung up")));
    // A frozen peer's kernel still accepts the connection.
    this.session.once("connect", this.expectAnswer(PING.everyMs + PING.timeoutMs));
  }

  get takesCalls(): boolean {
    return !this.session.closed && !this.session.destroyed;
  }

  open(headers: OutgoingHttpHeaders): ClientHttp2Stream {
    const stream = this.session.request(headers);
    if (this.streams++ === 0) this.session.ref();
    return stream;
  }

  /** Says that a stream is no longer wanted. */
  release(): void {
    if (--this.streams > 0) return;
    if (this.isRetired) this.hangUp();
    else this.session.unref();
  }

  /** The calls that are under way go on. */
  retire(): void {
    this.isRetired = true;
    if (this.streams === 0) this.hangUp();
  }

  private hangUp(): void {
    this.break(new Error("the connection was closed"));
  }

  private ping(): void {
    if (this.streams === 0 || this.deadline || this.session.destroyed) return;
    const answered = this.expectAnswer(PING.timeoutMs);
    this.session.ping((error) => error ?? answered());
  }

  /** Returns what to call when the answer has come. */
  private expectAnswer(withinMs: number): () => void {
    const giveUp = (): void => {
      if (this.deadline === deadline) this.break(new Error("it has stopped answering"));
    };
    // If it was this process that stood still, the answer has yet to be read.
    const deadline = setTimeout(() => setImmediate(giveUp), withinMs * this.pace).unref();
    this.deadline = deadline;
    return () => {
      clearTimeout(deadline);
      this.deadline = undefined;
    };
  }

  private break(reason: Error): void {
    this.failure ??= reason;
    clearInterval(this.pinger);
    clearTimeout(this.deadline);
    this.session.destroy();
    // The session would wait until the peer had taken all that is unsent.
    setImmediate(() => this.socket.destroy());
  }
}
