import type { ServerHttp2Stream } from "node:http2";
import type { Duplex, Readable } from "node:stream";
import { type Fields, folded } from "../fields.ts";
import { StreamCaller } from "../http2/stream-caller.ts";
import type { Answer, Caller } from "../messages.ts";
import { PLAIN_TEXT, type Refusal, REFUSALS } from "../refusals.ts";
import type { Connection } from "./connections.ts";

interface Options {
  connection: Connection;
  isGrpc: boolean;
  /** It sends its body only when told to. */
  isExpecting: boolean;
  lingerMs: number;
}

/** A client that speaks HTTP/2. */
export class Http2Caller extends StreamCaller implements Caller {
  private readonly options: Options;

  constructor(stream: ServerHttp2Stream, options: Options) {
    super(stream, options.lingerMs);
    this.options = options;
    options.connection.enter(this);
    stream.once("close", () => options.connection.leave(this));
  }

  override openBody(): Readable {
    if (this.options.isExpecting && this.isOpen) this.stream.additionalHeaders({ ":status": 100 });
    return super.openBody();
  }

  begin({ status, fields, isWhole }: Answer): void {
    this.respond(Object.assign(folded(fields), { ":status": status }), isWhole);
  }

  end(trailers: Fields): void {
    this.conclude(folded(trailers));
    this.options.connection.leave(this);
  }

  switchProtocols(): Duplex {
    throw new Error("WebSockets are not offered over HTTP/2");
  }

  refuse(refusal: Refusal, more: Fields = []): void {
    const { status, grpc, text } = REFUSALS[refusal];
    if (this.options.isGrpc) {
      const outcome = { "grpc-status": grpc, "grpc-message": text };
      this.respond({ "content-type": "application/grpc", ...outcome }, true);
    } else {
      this.respond({ ...folded(more), ":status": status, "content-type": PLAIN_TEXT }, false);
      this.write(Buffer.from(`${text}\n`));
    }
    this.end([]);
  }
}
