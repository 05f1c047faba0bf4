import { type IncomingHttpHeaders, performServerHandshake } from "node:http2";
import type { ServerHttp2Stream } from "node:http2";
import type { Socket } from "node:net";
import { type Fields, hasName } from "../fields.ts";
import { ignore } from "../messages.ts";
import type { Routing } from "../routing/journey.ts";
import type { Connection } from "./connections.ts";
import { Http2Caller } from "./http2-caller.ts";
import { receive } from "./reception.ts";

const GRPC = /^application\/grpc(?:$|[+;])/i;
/** In megabytes. It counts what waits to be sent, which is up to 128 KiB for each stream. */
const SESSION_MEMORY = 48;
const STREAM_WINDOW = 128 * 1024;
const CONNECTION_WINDOW = 1024 * 1024;

/** Serves a connection that turned out to speak HTTP/2. */
export function serveHttp2(socket: Socket, connection: Connection, routing: Routing): void {
  const { limits } = routing;
  const session = performServerHandshake(socket, {
    maxSessionMemory: SESSION_MEMORY,
    // Beyond these a stream is reset. Up to them, headers that are too large get a proper answer.
    maxHeaderListPairs: 2 * limits.headerFields,
    settings: {
      maxHeaderListSize: 4 * limits.headerBytes,
      maxConcurrentStreams: limits.streams,
      initialWindowSize: STREAM_WINDOW,
    },
  });
  session.on("error", ignore).setLocalWindowSize(CONNECTION_WINDOW);
  // Node would wait for the client to close its end, which it need never do.
  socket.once("finish", () => setTimeout(() => socket.destroy(), limits.sweepMs).unref());
  connection.wrapUp = () => session.close();

  const onStream = (
    stream: ServerHttp2Stream,
    headers: IncomingHttpHeaders,
    _flags: number,
    fields: Fields,
  ): void => {
    connection.patienceMs = limits.idleConnectionMs;
    const isGrpc = GRPC.test(headers["content-type"] ?? "");
    const isExpecting = headers.expect?.toLowerCase() === "100-continue";
    const { lingerMs } = limits;
    const arrival = {
      kind: isGrpc ? "grpc" : "plain",
      method: headers[":method"] ?? "",
      target: headers[":path"] ?? "",
      fields: withOneCookie(fields, headers.cookie),
      hasBody: !stream.endAfterHeaders,
      client: connection.client,
    } as const;
    receive(
      arrival,
      new Http2Caller(stream, { connection, isGrpc, isExpecting, lingerMs }),
      routing,
    );
  };
  session.on("stream", onStream);
}

/** HTTP/2 may send each cookie by itself, which an HTTP/1 server would not understand. */
function withOneCookie(fields: Fields, joined: string | undefined): Fields {
  if (joined === undefined) return fields;
  const others = fields.filter((_, at) => !hasName(fields[at - (at % 2)] ?? "", "cookie"));
  return [...others, "cookie", joined];
}
