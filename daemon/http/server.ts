// A control peer's HTTP port. Unlike the API it asks for no certificate, so each route checks its caller.
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer as createPlainServer, type Server } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { joinHostPort } from "../../apis/address.ts";
import { HTTP_PORT_OFFSET } from "../../apis/kinds/node.ts";
import { asProblem, messageOf, Problem, systemCodeOf } from "../../apis/problem.ts";
import type { Home } from "../home/home.ts";
import type { Log } from "../log.ts";
import { problemResponse } from "./failure.ts";

const MOST_CONNECTIONS = 512;
const TIMEOUTS = {
  handshakeTimeout: 10_000,
  headersTimeout: 10_000,
  requestTimeout: 30_000,
  connectionsCheckingInterval: 5000,
};
const IDLE_SOCKET_MS = 90_000;

/** Serves the routes, and returns the function that stops. */
export async function serveHttp(home: Home, routes: Hono[], log: Log): Promise<() => void> {
  const app = new Hono();
  for (const route of routes) app.route("/", route);
  app.notFound(({ req }) => {
    const message = `nothing here answers ${req.method} at that path`;
    return problemResponse(new Problem({ code: "NotFound", message, remedy: "Check the URL." }));
  });
  app.onError((error, { req }) => {
    const problem = asProblem(error);
    if (problem.code === "Internal") log.error({ path: req.path, err: error }, "a request failed");
    return problemResponse(problem);
  });

  const answer = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  const server = serverFor(home).on("request", (request, response) => {
    void answer(request, response);
  });
  server.maxConnections = MOST_CONNECTIONS;
  server.timeout = IDLE_SOCKET_MS;
  await listen(server, home.listenHost, home.settings.port + HTTP_PORT_OFFSET);
  return () => {
    server.close();
    server.closeAllConnections();
  };
}

function serverFor(home: Home): Server {
  if (home.settings.plainHttp) return createPlainServer(TIMEOUTS);
  const own = { cert: home.path("pki", "http.crt"), key: home.path("pki", "http.key") };
  const { cert, key } = existsSync(own.cert) ? own : home.credentialFiles("node");
  try {
    return createSecureServer({ ...TIMEOUTS, cert: readFileSync(cert), key: readFileSync(key) });
  } catch (cause) {
    throw new Problem({
      code: "Environment",
      message: `cannot serve HTTPS with ${cert}: ${messageOf(cause)}`,
      remedy: `Put its private key in ${key}, both as PEM, or remove them.`,
      cause,
    });
  }
}

async function listen(server: Server, host: string, port: number): Promise<void> {
  try {
    await once(server.listen(port, host), "listening");
  } catch (cause) {
    const reason = systemCodeOf(cause) ?? messageOf(cause);
    throw new Problem({
      code: "Environment",
      message: `cannot listen for HTTP on ${joinHostPort(host, port)} (${reason})`,
      remedy: "Free that port, and check that the address is one of this host's.",
      cause,
    });
  }
}
