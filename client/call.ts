import { constants, type ClientHttp2Stream } from "node:http2";
import type { IncomingHttpHeaders, OutgoingHttpHeaders } from "node:http2";
import { CallError, STATUS } from "./errors.ts";
import { framed, FrameReader } from "./frames.ts";
import type { Link } from "./link.ts";

const GRPC_HEADERS = { ":method": "POST", "content-type": "application/grpc", te: "trailers" };

export interface CallOptions {
  headers: OutgoingHttpHeaders;
  signal: AbortSignal;
  timeoutMs?: number;
}

/** One gRPC call: a request, and any number of responses. */
export class Call {
  /** Empty until the call has ended. */
  trailers: IncomingHttpHeaders = {};
  private readonly link: Link;
  private readonly stream: ClientHttp2Stream;
  private readonly signal: AbortSignal;
  private readonly timer: NodeJS.Timeout | undefined;
  private readonly reader = new FrameReader();
  private unread: Buffer[] = [];
  private outcome: { failure: unknown } | "succeeded" | undefined;
  private wake: (() => void) | undefined;

  constructor(link: Link, path: string, request: Uint8Array, options: CallOptions) {
    const { headers, signal, timeoutMs } = options;
    if (signal.aborted) throw cancelled();
    const body = framed(request);
    const timeout = timeoutMs === undefined ? undefined : `${Math.ceil(timeoutMs)}m`;
    this.link = link;
    this.signal = signal;
    this.stream = link.open({
      ":path": path,
      "grpc-timeout": timeout,
      ...GRPC_HEADERS,
      ...headers,
    });
    this.stream
      .on("response", (headers) => this.begin(headers))
      .on("data", (chunk: Buffer) => this.receive(chunk))
      .on("trailers", (trailers: IncomingHttpHeaders) => (this.trailers = trailers))
      .on("end", () => this.conclude())
      .on("error", (error) => this.fail(link.failure ?? error))
      .on("close", () => this.outcome ?? this.fail(link.failure ?? new CallError("it hung up")))
      .end(body);
    signal.addEventListener("abort", this.cancel);
    if (timeoutMs !== undefined) this.timer = setTimeout(() => this.fail(late()), timeoutMs);
  }

  /** The next response, or undefined after the last. Those that came before a failure are given. */
  async next(): Promise<Buffer | undefined> {
    while (this.unread.length === 0 && !this.outcome) {
      this.stream.resume();
      await new Promise<void>((wake) => (this.wake = wake));
    }
    if (this.unread.length > 0) return this.unread.shift();
    if (typeof this.outcome === "object") throw this.outcome.failure;
    return undefined;
  }

  readonly cancel = (): void => {
    if (this.outcome) return;
    this.unread = [];
    this.fail(cancelled());
  };

  private begin(headers: IncomingHttpHeaders): void {
    // A call that fails at once has its trailers here.
    if ("grpc-status" in headers) this.trailers = headers;
    else if (!headers["content-type"]?.startsWith(GRPC_HEADERS["content-type"]))
      this.fail(new CallError("it does not speak gRPC"));
  }

  private receive(chunk: Buffer): void {
    if (this.outcome) return;
    try {
      this.unread = this.unread.concat(this.reader.read(chunk));
    } catch (error) {
      return this.fail(error);
    }
    // So a slow reader holds the peer up, and does not fill its own memory.
    if (this.unread.length > 1) this.stream.pause();
    if (this.unread.length > 0) this.wake?.();
  }

  private conclude(): void {
    const status = this.trailers["grpc-status"];
    // The stream has broken, and is about to say why.
    if (status === undefined) return;
    if (status !== "0") this.fail(CallError.of(this.trailers));
    else if (!this.reader.isBetweenMessages) this.fail(new CallError("its answer was cut short"));
    else this.end("succeeded");
  }

  private fail(failure: unknown): void {
    this.end({ failure });
  }

  private end(outcome: NonNullable<Call["outcome"]>): void {
    if (this.outcome) return;
    this.outcome = outcome;
    clearTimeout(this.timer);
    this.signal.removeEventListener("abort", this.cancel);
    // A peer drops a client that resets many streams, so one that is ending anyway is left to.
    const isOver = this.stream.readableEnded && this.stream.writableLength === 0;
    if (!isOver) this.stream.resume().close(constants.NGHTTP2_CANCEL);
    this.link.release();
    this.wake?.();
  }
}

function cancelled(): CallError {
  return new CallError("the call was cancelled");
}

function late(): CallError {
  return new CallError("no answer in time", STATUS.deadlineExceeded);
}
