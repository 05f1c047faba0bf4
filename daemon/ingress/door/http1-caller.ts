import type { IncomingMessage, ServerResponse } from "node:http";
import type { Duplex, Readable } from "node:stream";
import { type Fields, hasName } from "../fields.ts";
import type { Answer, Caller, CallerWatcher } from "../messages.ts";
import { PLAIN_TEXT, type Refusal, REFUSALS } from "../refusals.ts";
import type { Connection } from "./connections.ts";

const NOTHING = Buffer.alloc(0);

interface Options {
  request: IncomingMessage;
  response: ServerResponse;
  connection: Connection;
  /** It sends its body only when told to. */
  isExpecting: boolean;
  lingerMs: number;
}

/** A client that speaks HTTP/1. */
export class Http1Caller implements Caller {
  watcher: CallerWatcher | undefined;
  private readonly options: Options;
  private readonly response: ServerResponse;
  private isHeadPending = false;
  private isWatchingDrain = false;

  constructor(options: Options) {
    this.options = options;
    this.response = options.response;
    options.connection.enter(this);
  }

  openBody(): Readable {
    if (this.options.isExpecting) this.response.writeContinue();
    return this.options.request;
  }

  isBodyWhole(): boolean {
    return this.options.request.complete;
  }

  begin({ status, fields }: Answer): void {
    if (this.options.connection.isRetiring) this.response.shouldKeepAlive = false;
    this.response.writeHead(status, withLengthLast(fields));
    // The head goes out with the first of the body if that is at hand, and does not wait for it.
    this.isHeadPending = true;
    process.nextTick(() => this.isHeadPending && this.response.write(NOTHING));
  }

  write(chunk: Buffer): boolean {
    this.isHeadPending = false;
    if (this.response.write(chunk)) return true;
    if (!this.isWatchingDrain) this.response.on("drain", () => this.watcher?.onDrain());
    this.isWatchingDrain = true;
    return false;
  }

  end(trailers: Fields): void {
    this.isHeadPending = false;
    try {
      if (trailers.length > 0) this.response.addTrailers(pairsOf(trailers));
    } catch {
      return this.abort();
    }
    this.response.end();
    this.options.connection.leave(this);
    if (!this.options.request.complete) this.linger();
  }

  switchProtocols(fields: Fields): Duplex {
    const { request, connection } = this.options;
    const { socket } = request;
    const lines = pairsOf(["Connection", "Upgrade", "Upgrade", "websocket", ...fields])
      .map(([name, value]) => `${name}: ${value}\r\n`)
      .join("");
    this.response.detachSocket(socket);
    socket.write(`HTTP/1.1 101 Switching Protocols\r\n${lines}\r\n`, "latin1");
    socket.once("close", () => connection.leave(this));
    return socket;
  }

  refuse(refusal: Refusal, more: Fields = []): void {
    const { status, text } = REFUSALS[refusal];
    const body = Buffer.from(`${text}\n`);
    if (this.response.headersSent) return this.abort();
    // After these, nobody can say where a next request would begin.
    if (status === 400 || status === 408 || status === 501) this.response.shouldKeepAlive = false;
    const fields = [...more, "content-type", PLAIN_TEXT, "content-length", String(body.length)];
    this.begin({ status, fields, isWhole: false });
    this.write(body);
    this.end([]);
  }

  abort(): void {
    this.isHeadPending = false;
    this.response.destroy();
  }

  /** To close on a client that is still sending would reset it before it has read its answer. */
  private linger(): void {
    const { request, lingerMs } = this.options;
    request.resume();
    this.response.once("finish", () => {
      if (request.complete) return;
      const timer = setTimeout(
        () => request.complete || request.socket.destroy(),
        lingerMs,
      ).unref();
      request.once("end", () => clearTimeout(timer));
    });
  }
}

/** Node mangles a Content-Disposition that is not ASCII if it comes after the length. */
function withLengthLast(fields: Fields): Fields {
  for (let at = 0; at < fields.length - 2; at += 2) {
    if (!hasName(fields[at] ?? "", "content-length")) continue;
    return [...fields.slice(0, at), ...fields.slice(at + 2), ...fields.slice(at, at + 2)];
  }
  return fields;
}

function pairsOf(fields: Fields): [string, string][] {
  return fields.flatMap((name, at): [string, string][] =>
    at % 2 === 0 ? [[name, fields[at + 1] ?? ""]] : [],
  );
}
