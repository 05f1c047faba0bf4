import type { ClientHttp2Stream, OutgoingHttpHeaders } from "node:http2";
import type { Fields } from "../fields.ts";
import { StreamCall } from "../http2/stream-call.ts";
import { pack, unpack } from "./wire.ts";

/** A request that is passed to another node. */
export class HopCall extends StreamCall {
  strand(): void {
    this.fail("unreached");
  }

  protected headers(): OutgoingHttpHeaders {
    const { service, version, request } = this.parcel;
    return { ":method": "POST", ...pack("tend-request", { service, version, request }) };
  }

  protected onSent(stream: ClientHttp2Stream): void {
    if (this.parcel.body) stream.on("headers", () => this.receiver?.onTaken());
  }

  protected onResponse(stream: ClientHttp2Stream, fields: Fields): void {
    const answer = unpack("tend-answer", fields);
    if (answer?.status === 101) return this.handOver(stream, answer.fields);
    if (answer) {
      this.receiver?.onAnswer(answer);
      return this.relay(stream);
    }
    const failure = unpack("tend-failure", fields) ?? "lost";
    if (failure === "stale") this.line.retire();
    this.fail(failure === "stale" ? "unreached" : failure);
  }

  protected trailersFrom(fields: Fields): Fields | undefined {
    return unpack("tend-trailers", fields);
  }
}
