import type { ClientHttp2Session, ClientHttp2Stream, OutgoingHttpHeaders } from "node:http2";
import { constants } from "node:http2";
import type { Fields } from "../fields.ts";
import { type Call, type Failure, ignore, type Parcel, type Receiver } from "../messages.ts";
import type { Line, Passenger } from "./line.ts";
import { endWith, hasEndedWell, reset } from "./streams.ts";

/** A request on a line. What its headers look like differs between an instance and the hop. */
export abstract class StreamCall implements Call, Passenger {
  protected readonly line: Line;
  protected readonly parcel: Parcel;
  /** Gone once the call is closed. */
  protected receiver: Receiver | undefined;
  private stream: ClientHttp2Stream | undefined;
  private isAnswered = false;

  constructor(line: Line, parcel: Parcel, receiver: Receiver) {
    this.line = line;
    this.parcel = parcel;
    this.receiver = receiver;
  }

  protected abstract headers(): OutgoingHttpHeaders;
  protected abstract onSent(stream: ClientHttp2Stream): void;
  protected abstract onResponse(stream: ClientHttp2Stream, fields: Fields, isLast: boolean): void;
  /** The trailers of the answer, or nothing if the stream's own show it to be incomplete. */
  protected abstract trailersFrom(fields: Fields): Fields | undefined;
  abstract strand(): void;

  begin(session: ClientHttp2Session): void {
    const { body, request } = this.parcel;
    const endStream = !body && request.kind !== "websocket";
    let stream: ClientHttp2Stream;
    try {
      stream = session.request(this.headers(), { endStream, waitForTrailers: body !== undefined });
    } catch {
      const isLineGone = session.closed || session.destroyed;
      return queueMicrotask(() => this.fail(isLineGone ? "unreached" : "unfit"));
    }
    this.stream = stream;
    stream.on("error", ignore).once("close", this.onClose);
    // A reset that claims no error closes a stream only once it has been read to its end.
    stream.once("end", () => this.isAnswered || this.onClose());
    stream.once("response", (_headers: unknown, flags: number, fields: Fields) => {
      this.isAnswered = true;
      this.onResponse(stream, fields, (flags & constants.NGHTTP2_FLAG_END_STREAM) !== 0);
    });
    body?.once("end", () => endWith(stream, {})).pipe(stream, { end: false });
    this.onSent(stream);
  }

  isUnanswered(): boolean {
    return !this.isAnswered;
  }

  doubt(): void {
    this.receiver?.onDoubt();
  }

  resume(): void {
    this.stream?.resume();
  }

  close(): void {
    const { stream } = this;
    this.receiver = undefined;
    const isSending = this.parcel.body?.readableEnded === false;
    const isUnfinished = stream?.closed === false && (isSending || !stream.readableEnded);
    if (stream) this.parcel.body?.unpipe(stream);
    if (isUnfinished) reset(stream, constants.NGHTTP2_CANCEL);
    else stream?.resume();
    this.line.leave(this, isUnfinished);
  }

  protected fail(failure: Failure): void {
    this.receiver?.onFailure(failure);
  }

  /** Passes on all that follows the head of the answer. */
  protected relay(stream: ClientHttp2Stream): void {
    let last: Fields | undefined;
    // The rest is in memory by then, and would be thrown away if the connection closed first.
    stream.once("trailers", (_headers: unknown, _flags: number, fields: Fields) => {
      last = fields;
      stream.resume();
    });
    stream.on("data", (chunk: Buffer) => {
      if (this.receiver?.onData(chunk) === false && !last) stream.pause();
    });
    // Before Node's own listener, which destroys a stream that closed as soon as it was answered.
    stream.prependOnceListener("end", () => {
      const trailers = hasEndedWell(stream) ? this.trailersFrom(last ?? []) : undefined;
      if (trailers) this.receiver?.onEnd(trailers);
      else this.fail("lost");
    });
  }

  /** The stream is a tunnel's from now on, which sees to its end. */
  protected handOver(stream: ClientHttp2Stream, fields: Fields): void {
    this.receiver?.onSwitch(fields, stream.off("close", this.onClose));
  }

  private readonly onClose = (): void => {
    const isRefused =
      this.stream?.rstCode === constants.NGHTTP2_REFUSED_STREAM ||
      (this.stream?.id ?? 0) > this.line.lastStreamId;
    this.fail(isRefused && !this.isAnswered ? "unreached" : "lost");
  };
}
