import { once } from "node:events";
import type { Readable } from "node:stream";
import { promisify } from "node:util";
import { Metadata, Server, ServerCredentials } from "@grpc/grpc-js";
import type { sendUnaryData, ServerUnaryCall, ServerWritableStream } from "@grpc/grpc-js";
import type { StatusObject } from "@grpc/grpc-js";
import type { Credentials } from "../../apis/identity.ts";
import { outerEndpoint } from "../../apis/kinds/node.ts";
import { LIMITS } from "../../apis/limits.ts";
import { asProblem, messageOf, Problem } from "../../apis/problem.ts";
import { deserializer, pathOf, PEERS_TRAILER, serializer } from "../../apis/rpc/method.ts";
import { peersOf } from "../identity/invites.ts";
import type { Log } from "../log.ts";
import type { State } from "../state/state.ts";
import { authorize } from "./access.ts";
import { statusOf } from "./failure.ts";
import { OLDER_REFLECTION_PATH, reflectionRoute } from "./reflection.ts";
import type { Call, Caller, Route } from "./route.ts";

/** A client that reads nothing of a stream for this long is cut off. */
const DRAIN_TIMEOUT_MS = 60_000;

const SERVER_OPTIONS = {
  "grpc.max_receive_message_length": LIMITS.messageBytes,
  "grpc.max_send_message_length": LIMITS.messageBytes,
  "grpc.max_concurrent_streams": 1000,
  "grpc.keepalive_time_ms": 20_000,
  "grpc.keepalive_timeout_ms": 20_000,
  "grpc.max_connection_idle_ms": 300_000,
  "grpc.enable_channelz": 0,
};

const CALL_TYPES = {
  unary: "unary",
  server_streaming: "serverStream",
  client_streaming: "clientStream",
  bidi_streaming: "bidi",
};

export interface ApiOptions {
  endpoint: string;
  credentials: Credentials;
  routes: Route[];
  state: State;
  log: Log;
}

/** Serves the routes over mutual TLS, and returns the function that stops. */
export async function serveApi(options: ApiOptions): Promise<() => void> {
  const { endpoint, credentials, routes } = options;
  const server = new Server(SERVER_OPTIONS);
  const reflection = reflectionRoute(routes);
  for (const route of [...routes, reflection])
    register(server, pathOf(route.method), route, options);
  register(server, OLDER_REFLECTION_PATH, reflection, options);

  const identity = {
    private_key: Buffer.from(credentials.key),
    cert_chain: Buffer.from(credentials.cert),
  };
  const tls = ServerCredentials.createSsl(Buffer.from(credentials.ca), [identity], true);
  try {
    await promisify(server.bindAsync.bind(server))(endpoint, tls);
  } catch (cause) {
    const reason = /E[A-Z]{4,}/.exec(messageOf(cause))?.[0] ?? messageOf(cause);
    throw new Problem({
      code: "Environment",
      message: `the API cannot listen on ${endpoint} (${reason})`,
      remedy: "Free that port, and check that the address is one of this host's.",
      cause,
    });
  }
  return () => server.forceShutdown();
}

type AnyCall = ServerUnaryCall<unknown, object> | ServerWritableStream<unknown, object>;

function register(server: Server, path: string, route: Route, { state, log }: ApiOptions): void {
  const { method, audience, handle } = route;

  /** Authorizes and runs a call. Resolves with its status if it failed. */
  async function serve(
    call: AnyCall,
    deliver: (outcome: ReturnType<Route["handle"]>, call: Call) => Promise<void>,
  ): Promise<StatusObject | undefined> {
    const ended = new AbortController();
    call.on("cancelled", () => ended.abort());
    try {
      const caller = await authorize(state, call.getAuthContext().sslPeerCertificate, audience);
      const context = { caller, signal: ended.signal };
      const request = method.methodKind === "bidi_streaming" ? requestsOf(call) : call.request;
      await deliver(handle(request as never, context), context);
      return undefined;
    } catch (error) {
      const problem = asProblem(error);
      const isBug = problem.code === "Internal" && !ended.signal.aborted;
      if (isBug) log.error({ path, err: error }, "a call failed");
      return statusOf(problem);
    } finally {
      // Without a reason, each call would pay for a stack trace.
      ended.abort("ended");
    }
  }

  const answer = (call: AnyCall, respond: sendUnaryData<object>): void => {
    void serve(call, async (response, { caller }) => {
      respond(null, await (response as Promise<object>), peersTrailer(state, caller));
    }).then((failure) => failure && respond(failure));
  };
  const stream = (call: ServerWritableStream<unknown, object>): void => {
    void serve(call, async (responses, { signal }) => {
      for await (const response of responses as AsyncIterable<object>) {
        if (!call.write(response)) await drained(call, signal);
      }
      call.end();
    }).then((failure) => failure && call.emit("error", failure));
  };

  server.register<unknown, object>(
    path,
    method.methodKind === "unary" ? answer : stream,
    serializer(method.output) as (response: object) => Buffer,
    deserializer(method.input),
    CALL_TYPES[method.methodKind],
  );
}

/** Iterating a stream as it is would destroy it at the last request, before the last response. */
function requestsOf(call: AnyCall): AsyncIterable<unknown> {
  return (call as unknown as Readable).iterator({ destroyOnReturn: false });
}

async function drained(call: NodeJS.EventEmitter, ended: AbortSignal): Promise<void> {
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), DRAIN_TIMEOUT_MS);
  try {
    await once(call, "drain", { signal: AbortSignal.any([ended, timeout.signal]) });
  } catch (cause) {
    const message = "the stream was not being read";
    throw new Problem({ code: "Unreachable", message, remedy: "Open it again.", cause });
  } finally {
    clearTimeout(timer);
  }
}

function peersTrailer({ world }: State, caller: Caller): Metadata {
  const trailer = new Metadata();
  const addresses =
    caller.kind === "user"
      ? world.controlPeers.map(({ spec }) => outerEndpoint(spec))
      : peersOf(world).map(({ address }) => address);
  if (addresses.length > 0) trailer.set(PEERS_TRAILER, addresses.sort().join(" "));
  return trailer;
}
