import type { ClientHttp2Stream, OutgoingHttpHeaders } from "node:http2";
import { endToEnd, type Fields, folded, valueIn } from "../fields.ts";
import { StreamCall } from "../http2/stream-call.ts";

/** A request to an instance in HTTP/2 without TLS. */
export class H2cCall extends StreamCall {
  strand(): void {
    this.fail(this.line.isGarbled ? "unfit" : "unreached");
  }

  protected headers(): OutgoingHttpHeaders {
    const { request, version } = this.parcel;
    return Object.assign(folded(request.fields), {
      ":method": request.method,
      ":scheme": "http",
      ":authority": request.authority,
      ":path": request.path,
      "tend-version": version,
      ...(request.kind === "grpc" && { te: "trailers" }),
    });
  }

  protected onSent(): void {
    this.receiver?.onTaken();
  }

  protected onResponse(stream: ClientHttp2Stream, fields: Fields, isWhole: boolean): void {
    const status = Number(valueIn(fields, ":status"));
    this.receiver?.onAnswer({ status, fields: endToEnd(fields), isWhole });
    this.relay(stream);
  }

  protected trailersFrom(fields: Fields): Fields {
    return endToEnd(fields);
  }
}
