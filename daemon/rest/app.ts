// The REST API. It only reads, and only by way of the RPCs.
import { setMaxListeners } from "node:events";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { Hono, type Handler } from "hono";
import { printJson } from "../../apis/manifests/print.ts";
import { fromPlain } from "../../apis/values/plain.ts";
import type { LocalCalls } from "../api/local-calls.ts";
import { newApp } from "../http/app.ts";
import type { Visit } from "../http/server.ts";
import type { Log } from "../log.ts";
import type { State } from "../state/state.ts";
import { BASE_PATH, type Endpoint } from "./endpoint.ts";
import { endpointsOf } from "./endpoints.ts";
import { EventStream } from "./event-stream.ts";
import { queryReader } from "./query.ts";

const HEADERS = {
  "content-type": "application/json",
  "cache-control": "no-store",
  "x-content-type-options": "nosniff",
};

export function restApi(state: State, calls: LocalCalls, log: Log): Hono {
  // Made at the first request, which most peers never get.
  let app: Hono | undefined;
  const build = (): Hono => {
    const routes = newApp(log);
    for (const it of endpointsOf(state)) routes.get(BASE_PATH + it.path, handlerOf(it, calls));
    return routes;
  };
  const door = new Hono();
  door.get(`${BASE_PATH}/*`, ({ req, env }) => (app ??= build()).fetch(req.raw, env));
  return door;
}

function handlerOf(endpoint: Endpoint, calls: LocalCalls): Handler<{ Bindings: Visit }> {
  const { json, events } = endpoint;
  const readQuery = queryReader(endpoint.query ?? {});
  return async ({ req, env }) => {
    const ended = new AbortController();
    const end = (): void => ended.abort("ended");
    // A watch has a call open for each of its kinds.
    setMaxListeners(0, ended.signal);
    if (env.outgoing.destroyed) end();
    env.outgoing.once("close", end);
    const asked = {
      api: calls.session(env.proof, ended.signal),
      namespace: req.param("namespace") ?? "",
      name: req.param("name") ?? "",
      query: readQuery(req.url),
      lastEventId: req.header("last-event-id"),
    };
    if (json && !(events?.if && asked.query[events.if])) {
      const body = printJson(fromPlain(await json.read(asked)));
      return new Response(`${body}\n`, { headers: HEADERS });
    }

    const stream = new EventStream(env, ended.signal);
    try {
      await events?.send(asked, stream);
      stream.open();
      stream.close();
    } catch (error) {
      if (!stream.isOpen && !ended.signal.aborted) throw error;
      stream.close(error);
    } finally {
      end();
    }
    return RESPONSE_ALREADY_SENT;
  };
}
