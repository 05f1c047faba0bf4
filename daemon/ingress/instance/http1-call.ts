import type { Duplex } from "node:stream";
import { type Dispatcher, Pool } from "undici";
import { type Endpoint, joinHostPort } from "../../../apis/address.ts";
import { endToEnd, type Fields, valueIn } from "../fields.ts";
import type { Call, Parcel, Receiver } from "../messages.ts";

/**
 * A request that is written just as the instance closes an idle connection is lost, and a POST
 * could not be repeated. No common server closes one in under a second, so this end is first.
 */
const KEEP_ALIVE_MS = 500;
const ANSWER_HEADER_BYTES = 32 * 1024;
const CANCELLED = new Error("the request was cancelled");

/** undici, since it takes 60% of the time that `node:http` does to pass a request on. */
export function createPool({ host, port }: Endpoint, connectMs: number): Pool {
  return new Pool(`http://${joinHostPort(host, port)}`, {
    connect: { timeout: connectMs },
    keepAliveTimeout: KEEP_ALIVE_MS,
    keepAliveMaxTimeout: KEEP_ALIVE_MS,
    keepAliveTimeoutThreshold: KEEP_ALIVE_MS,
    maxHeaderSize: ANSWER_HEADER_BYTES,
    // The exchange keeps these deadlines.
    headersTimeout: 0,
    bodyTimeout: 0,
  });
}

/** A request to an instance in HTTP/1.1. */
export class Http1Call implements Call, Dispatcher.DispatchHandlers {
  /** Gone once the call is closed. */
  private receiver: Receiver | undefined;
  private readonly onUnreached: () => void;
  /** Set from when the request is written until its answer is complete. */
  private abort: ((reason: Error) => void) | undefined;
  private proceed: (() => void) | undefined;
  private tunnel: Duplex | undefined;
  private bytesToCome = Infinity;

  constructor(receiver: Receiver, onUnreached: () => void) {
    this.receiver = receiver;
    this.onUnreached = onUnreached;
  }

  send(pool: Pool, { request, version, body }: Parcel): this {
    const options: Dispatcher.DispatchOptions = {
      method: request.method as Dispatcher.HttpMethod,
      path: request.path,
      headers: ["host", request.authority, ...request.fields, "tend-version", version],
      body: body ?? null,
      upgrade: request.kind === "websocket" ? "websocket" : null,
    };
    const dispatch = (): void => {
      if (this.receiver) pool.dispatch(options, this);
    };
    // undici writes nothing before the body begins, and a connection left waiting may be closed.
    if (body) body.once("readable", dispatch);
    else dispatch();
    return this;
  }

  resume(): void {
    this.proceed?.();
  }

  close(): void {
    this.receiver = this.proceed = undefined;
    this.abort?.(CANCELLED);
    this.tunnel?.destroy();
  }

  /** undici calls this just before it writes the request. */
  onConnect(abort: (reason?: Error) => void): void {
    if (!this.receiver) return abort(CANCELLED);
    this.abort = abort;
    this.receiver.onTaken();
  }

  onHeaders(status: number, raw: Buffer[], proceed: () => void): boolean {
    if (status < 200) return true;
    const sent = textOf(raw);
    const fields = endToEnd(sent);
    this.proceed = proceed;
    this.bytesToCome = Number(valueIn(fields, "content-length") ?? Infinity);
    this.receiver?.onAnswer({ status, fields, isWhole: false });
    // These may describe the body that they stand for, and undici would wait for that body.
    if ((status === 204 || status === 304) && announcesBody(sent)) this.receiver?.onEnd([]);
    return true;
  }

  /** Paused at the last byte, undici would take the connection's end for a broken answer. */
  onData(chunk: Buffer): boolean {
    this.bytesToCome -= chunk.length;
    return chunk.length === 0 || this.receiver?.onData(chunk) !== false || this.bytesToCome <= 0;
  }

  onComplete(trailers: (string | Buffer)[] | null): void {
    this.abort = undefined;
    this.receiver?.onEnd(trailers?.length ? endToEnd(textOf(trailers)) : []);
  }

  onUpgrade(_status: number, raw: (string | Buffer)[] | null, socket: Duplex): void {
    this.abort = undefined;
    this.tunnel = socket;
    if (this.receiver) this.receiver.onSwitch(endToEnd(textOf(raw ?? [])), socket);
    else socket.destroy();
  }

  onError(error: Error & { code?: string }): void {
    if (!this.receiver) return;
    const isInvalid = error.name === "HTTPParserError" || error.code === "UND_ERR_INVALID_ARG";
    const failure = isInvalid ? "unfit" : this.abort ? "lost" : "unreached";
    if (failure === "unreached") this.onUnreached();
    queueMicrotask(() => this.receiver?.onFailure(failure));
  }
}

function announcesBody(fields: Fields): boolean {
  const isChunked = valueIn(fields, "transfer-encoding") !== undefined;
  return isChunked || Number(valueIn(fields, "content-length")) > 0;
}

function textOf(raw: readonly (string | Buffer)[]): Fields {
  return raw.map((part) => (typeof part === "string" ? part : part.toString("latin1")));
}
