// Where the local API is served. Only root can reach the socket.
import { once } from "node:events";
import { chmodSync, mkdirSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { messageOf } from "../../../apis/problem.ts";
import { TIMEOUTS } from "../../http/timeouts.ts";
import type { Log } from "../../log.ts";
import { RUN_FOLDER } from "../../network/naming.ts";
import type { Listener, LocalHost } from "./local-api.ts";

const SOCKET = `${RUN_FOLDER}/api.sock`;
const MOST_CONNECTIONS = 512;

export async function serveLocalApi(host: LocalHost, signal: AbortSignal, log: Log): Promise<void> {
  // The routes take over a MiB, and most nodes are never called.
  let routes: Promise<Listener> | undefined;
  const server = createServer(TIMEOUTS, (request, response) => {
    routes ??= import("./local-api.ts").then(({ listenerFor }) => listenerFor(host, log));
    void routes.then((answer) => answer(request, response));
  });
  server.maxConnections = MOST_CONNECTIONS;
  try {
    mkdirSync(RUN_FOLDER, { recursive: true });
    chmodSync(RUN_FOLDER, 0o700);
    rmSync(SOCKET, { force: true });
    await once(server.listen(SOCKET), "listening");
    chmodSync(SOCKET, 0o600);
    if (!signal.aborted) await once(signal, "abort");
  } catch (error) {
    log.warn({ reason: messageOf(error) }, "containers cannot be attached to Networks here");
  }
  server.close();
  server.closeAllConnections();
}
