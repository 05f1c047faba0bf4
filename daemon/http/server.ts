// A control peer's HTTP port. Unlike the API it asks for no certificate.
import { existsSync, readFileSync } from "node:fs";
import { createServer as createPlainServer, type Server } from "node:http";
import { createServer as createSecureServer, Server as SecureServer } from "node:https";
import type { Socket } from "node:net";
import { getRequestListener, type HttpBindings } from "@hono/node-server";
import type { Hono, MiddlewareHandler } from "hono";
import { PORT_OFFSETS } from "../../apis/kinds/node.ts";
import { messageOf, Problem } from "../../apis/problem.ts";
import { bearerIn } from "../access/bearer-tokens.ts";
import type { Proof } from "../access/caller.ts";
import type { Gate } from "../access/gate.ts";
import { Lobby } from "../access/lobby.ts";
import type { Home } from "../home/home.ts";
import { listen } from "../listening.ts";
import type { Log } from "../log.ts";
import { isLoopback } from "../network/naming.ts";
import { newApp } from "./app.ts";
import { wrongMethod } from "./failure.ts";
import { TIMEOUTS } from "./timeouts.ts";

const IDLE_SOCKET_MS = 90_000;

/** What a route is given with its request. */
export interface Visit extends HttpBindings {
  proof: Proof;
  /** Keeps the connection from being dropped for newer ones. Only for a known caller's last request. */
  vouch: () => void;
}

/** Serves the routes, and returns the function that stops. */
export async function serveHttp(
  home: Home,
  routes: Hono[],
  gate: Gate,
  log: Log,
): Promise<() => void> {
  const app = newApp(log);
  const lobby = new Lobby();
  const all = routes.flatMap((it) => it.routes);
  for (const { method, path, handler } of all) {
    app.on(method, path, guard(gate, lobby, `${method} ${path}`), handler);
  }
  for (const { method, path } of all) app.all(path, ({ req }) => wrongMethod(req.method, method));

  const answer = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  const server = serverFor(home).on("request", (request, response) => {
    void answer(request, response);
  });
  server.on("connection", (socket: Socket) => lobby.enter(socket));
  server.timeout = IDLE_SOCKET_MS;
  await listen(server, "HTTP", home.listenHost, home.settings.port + PORT_OFFSETS.http);
  const unsubscribe = home.changed.subscribe(() => {
    const isRenewed = server instanceof SecureServer && !existsSync(home.path("pki", "http.crt"));
    if (isRenewed) server.setSecureContext(identityOf(home));
  });
  return () => {
    unsubscribe();
    server.close();
    server.closeAllConnections();
  };
}

function guard(gate: Gate, lobby: Lobby, route: string): MiddlewareHandler<{ Bindings: Visit }> {
  return async ({ req, env }, next) => {
    const { socket } = env.incoming;
    const token = bearerIn(req.header("authorization"));
    env.proof = { address: socket.remoteAddress ?? "", token };
    env.vouch = () => lobby.leave(socket);
    const pass = await gate.enter(route, env.proof);
    try {
      await pass.authorize(req.param());
      await next();
    } finally {
      pass.leave();
    }
  };
}

function serverFor(home: Home): Server {
  if (home.settings.plainHttp) return plainServerFor(home);
  try {
    return createSecureServer({ ...TIMEOUTS, ...identityOf(home) });
  } catch (cause) {
    throw new Problem({
      code: "Environment",
      message: `cannot serve HTTPS with ${home.path("pki", "http.crt")}: ${messageOf(cause)}`,
      remedy: `Put its private key in ${home.path("pki", "http.key")}, both as PEM, or remove them.`,
      cause,
    });
  }
}

/** The nodes of an isolated dev cluster are reached through loopback alone. */
function plainServerFor(home: Home): Server {
  const host = home.settings.forwardedFrom?.address ?? home.listenHost;
  if (isLoopback(host)) return createPlainServer(TIMEOUTS);
  throw new Problem({
    code: "Refused",
    message: `HTTP without TLS is served only on a loopback address, which ${host} is not`,
    remedy: `Remove "plainHttp" from ${home.path("node.json")}, or use an address in 127.0.0.0/8.`,
  });
}

/** The operator's certificate, if there is one, and else the node's. */
function identityOf(home: Home): Record<"cert" | "key", string> {
  const { cert, key } = home.credentials;
  const read = (name: string): string => readFileSync(home.path("pki", name), "utf8");
  const hasOwn = existsSync(home.path("pki", "http.crt"));
  return hasOwn ? { cert: read("http.crt"), key: read("http.key") } : { cert, key };
}
