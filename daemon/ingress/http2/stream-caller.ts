import { constants, type OutgoingHttpHeaders, type ServerHttp2Stream } from "node:http2";
import type { Readable } from "node:stream";
import { type CallerWatcher, ignore } from "../messages.ts";
import { endWith, hasEndedWell, reset } from "./streams.ts";

/** What a client that speaks HTTP/2 has in common with an ingress node at the hop. */
export abstract class StreamCaller {
  watcher: CallerWatcher | undefined;
  protected readonly stream: ServerHttp2Stream;
  private readonly lingerMs: number;

  constructor(stream: ServerHttp2Stream, lingerMs: number) {
    this.stream = stream;
    this.lingerMs = lingerMs;
    stream.on("error", ignore);
    stream.on("drain", () => this.watcher?.onDrain());
    stream.once("aborted", () => this.watcher?.onGone());
    stream.once("close", () => this.watcher?.onGone());
  }

  openBody(): Readable {
    return this.stream;
  }

  isBodyWhole(): boolean {
    return hasEndedWell(this.stream);
  }

  write(chunk: Buffer): boolean {
    return this.stream.writable ? this.stream.write(chunk) : true;
  }

  abort(): void {
    reset(this.stream, constants.NGHTTP2_INTERNAL_ERROR);
  }

  protected get isOpen(): boolean {
    return !this.stream.closed && !this.stream.destroyed;
  }

  protected respond(headers: OutgoingHttpHeaders, isWhole: boolean): void {
    if (!this.isOpen) return;
    this.stream.respond(headers, isWhole ? { endStream: true } : { waitForTrailers: true });
  }

  /** A caller that goes on sending after its answer is stopped, once it has had time to read that. */
  protected conclude(trailers: OutgoingHttpHeaders): void {
    const { stream } = this;
    endWith(stream, trailers);
    stream.resume();
    if (stream.endAfterHeaders || stream.readableEnded || !this.isOpen) return;
    const linger = (): void => {
      const timer = setTimeout(() => reset(stream, constants.NGHTTP2_NO_ERROR), this.lingerMs);
      stream.once("close", () => clearTimeout(timer));
    };
    if (stream.writableFinished) linger();
    else stream.once("finish", linger);
  }
}
