import { createServer, IncomingMessage, type Server, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { ignore } from "../messages.ts";
import type { Routing } from "../routing/journey.ts";
import type { Connection } from "./connections.ts";
import { Http1Caller } from "./http1-caller.ts";
import { receive } from "./reception.ts";

/**
 * Node takes every request with an Upgrade header off the parser, body and all. But an offer of
 * anything other than a WebSocket, such as Java's of h2c, is to be ignored and the request served.
 */
class Message extends IncomingMessage {
  declare private isOffering: boolean | null;

  get upgrade(): boolean {
    return this.isOffering === true && (this.method === "CONNECT" || asksForWebSocket(this));
  }

  set upgrade(isOffering: boolean | null) {
    this.isOffering = isOffering;
  }
}

/** Serves the connections that turned out to speak HTTP/1. */
export class Http1Door {
  private readonly routing: Routing;
  private readonly server: Server<typeof Message>;
  private readonly connections = new WeakMap<Socket, Connection>();

  constructor(routing: Routing) {
    const { limits } = routing;
    this.routing = routing;
    this.server = createServer({
      IncomingMessage: Message,
      maxHeaderSize: limits.headerBytes,
      headersTimeout: limits.headerMs,
      connectionsCheckingInterval: limits.sweepMs,
      requireHostHeader: false,
      insecureHTTPParser: false,
      // The exchange and the list of connections keep these deadlines.
      requestTimeout: 0,
      keepAliveTimeout: 0,
    });
    this.server.on("request", (request, response) => this.take(request, response, false));
    this.server.on("checkContinue", (request, response) => this.take(request, response, true));
    this.server.on("upgrade", (request, _socket, early) => this.takeWebSocket(request, early));
    // It is handed its connections, but keeps the deadline for headers only once it has "listened".
    this.server.emit("listening");
  }

  serve(socket: Socket, connection: Connection): void {
    this.connections.set(socket, connection);
    connection.patienceMs = this.routing.limits.idleConnectionMs;
    connection.wrapUp = () => connection.callers.size === 0 && socket.destroySoon();
    this.server.emit("connection", socket);
    // Node reads on at `resume` even if the socket has been paused again since, and then never
    // stops. The first bytes lead to that, as they are parsed within one tick.
    socket.on("resume", () => socket.isPaused() && socket.emit("pause")).resume();
  }

  close(): void {
    this.server.close();
  }

  private take(request: Message, response: ServerResponse, isExpecting: boolean): void {
    const { lingerMs, streams } = this.routing.limits;
    const connection = this.connections.get(request.socket);
    if (!connection || connection.callers.size >= streams) return void request.socket.destroy();
    // It is closing, so this one could be acted on but not answered.
    if (!request.socket.writable) return;

    const caller = new Http1Caller({ request, response, connection, isExpecting, lingerMs });
    const coding = request.headers["transfer-encoding"]?.toLowerCase();
    if (coding !== undefined && coding !== "chunked") return caller.refuse("unsupported");
    const arrival = {
      kind: request.upgrade ? "websocket" : "plain",
      method: request.method ?? "",
      target: request.url ?? "",
      fields: request.rawHeaders,
      hasBody: hasBody(request),
      client: connection.client,
    } as const;
    receive(arrival, caller, this.routing);
  }

  /** Node has let go of the connection, so any answer other than a switch is its last. */
  private takeWebSocket(request: Message, early: Buffer): void {
    const socket = request.socket.on("error", ignore);
    if (this.connections.get(socket)?.callers.size !== 0) return void socket.destroy();
    const response = new ServerResponse(request);
    response.shouldKeepAlive = false;
    try {
      response.assignSocket(socket);
    } catch {
      // An earlier answer is still being written to it.
      return void socket.destroy();
    }
    response.once("finish", () => socket.destroySoon());
    socket.on("drain", () => response.emit("drain"));
    if (early.length > 0) socket.unshift(early);
    this.take(request, response, false);
  }
}

function hasBody({ headers }: IncomingMessage): boolean {
  return headers["transfer-encoding"] !== undefined || Number(headers["content-length"]) > 0;
}

function asksForWebSocket(request: IncomingMessage): boolean {
  const { method, headers } = request;
  return method === "GET" && headers.upgrade?.toLowerCase() === "websocket" && !hasBody(request);
}
