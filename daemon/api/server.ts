import type { Readable } from "node:stream";
import { Metadata, Server, ServerCredentials } from "@grpc/grpc-js";
import type { sendUnaryData, ServerUnaryCall, ServerWritableStream } from "@grpc/grpc-js";
import type { StatusObject } from "@grpc/grpc-js";
import { digestOfTrust } from "../../apis/identity.ts";
import { outerEndpoint } from "../../apis/kinds/node.ts";
import { LIMITS } from "../../apis/limits.ts";
import { asProblem, type Problem } from "../../apis/problem.ts";
import { deserializer, pathOf, serializer } from "../../apis/rpc/method.ts";
import { PEERS_TRAILER, RENEW_TRAILER, TRUST_TRAILER } from "../../apis/rpc/method.ts";
import type { Caller } from "../access/caller.ts";
import { isRenewalDue } from "../access/credentials.ts";
import type { Gate, Pass } from "../access/gate.ts";
import type { Home } from "../home/home.ts";
import { peersOf } from "../identity/registrar.ts";
import type { Log } from "../log.ts";
import type { State } from "../state/state.ts";
import { drained } from "./drained.ts";
import { statusOf } from "./failure.ts";
import { gateInterceptor } from "./interceptor.ts";
import { OLDER_REFLECTION_PATH, reflectionRoute } from "./reflection.ts";
import type { Call, Route } from "./route.ts";
import { TlsListener } from "./tls-listener.ts";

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
  home: Home;
  routes: Route[];
  gate: Gate;
  state: State;
  log: Log;
  /** Hears how each call has ended. A stream has no duration. */
  onCall: (path: string, problem: Problem | undefined, elapsedMs?: number) => void;
}

/** Serves the routes over TLS, and returns the function that stops. */
export async function serveApi(options: ApiOptions): Promise<() => void> {
  const { home, routes, gate, onCall } = options;
  const reflection = reflectionRoute(routes);
  const passes = new WeakMap<Metadata, Pass>();
  const listener = new TlsListener(home, (socket) => injector.injectConnection(socket));
  const canonical = (path: string): string =>
    path === OLDER_REFLECTION_PATH ? pathOf(reflection.method) : path;
  const interceptor = gateInterceptor({ gate, listener, passes, canonical, onRefusal: onCall });
  const server = new Server({ ...SERVER_OPTIONS, interceptors: [interceptor] });
  const injector = server.createConnectionInjector(ServerCredentials.createInsecure());

  const site = { ...options, server, passes };
  for (const route of [...routes, reflection]) register(site, pathOf(route.method), route);
  register(site, OLDER_REFLECTION_PATH, reflection);
  await listener.listen();
  return () => {
    server.forceShutdown();
    listener.close();
  };
}

type AnyCall = ServerUnaryCall<unknown, object> | ServerWritableStream<unknown, object>;
type Site = ApiOptions & { server: Server; passes: WeakMap<Metadata, Pass> };

function register(site: Site, path: string, route: Route): void {
  const { server, passes, log, onCall } = site;
  const { method, handle } = route;

  /** Authorizes and runs a call. Resolves with its status if it failed. */
  async function serve(
    call: AnyCall,
    deliver: (outcome: ReturnType<Route["handle"]>, call: Call) => Promise<object | undefined>,
  ): Promise<StatusObject | undefined> {
    const startedAt = performance.now();
    const pass = passes.get(call.metadata);
    // A call that is cancelled counts against its caller until its work has really stopped.
    passes.delete(call.metadata);
    const ended = new AbortController();
    call.on("cancelled", () => ended.abort());
    let problem: Problem | undefined;
    try {
      if (!pass) throw new Error("a call has got past the gate");
      const context = { caller: pass.caller, signal: ended.signal, confirm: pass.confirm };
      const request = method.methodKind === "bidi_streaming" ? requestsOf(call) : call.request;
      await pass.authorize(request);
      const delivery = deliver(handle(request as never, context), context);
      pass.conclude(await unlessRevoked(delivery, pass.revoked, ended));
      return undefined;
    } catch (error) {
      problem = asProblem(error);
      pass?.conclude(problem);
      const isBug = problem.code === "Internal" && !ended.signal.aborted;
      if (isBug) log.error({ path, err: error }, "a call failed");
      return statusOf(problem);
    } finally {
      // Without a reason, each call would pay for a stack trace.
      ended.abort("ended");
      pass?.leave();
      onCall(
        path,
        problem,
        method.methodKind === "unary" ? performance.now() - startedAt : undefined,
      );
    }
  }

  const answer = (call: AnyCall, respond: sendUnaryData<object>): void => {
    void serve(call, async (pending, { caller, signal }) => {
      const response = await (pending as Promise<object>);
      if (!signal.aborted) respond(null, response, trailersFor(site, caller));
      return response;
    }).then((failure) => failure && respond(failure));
  };
  const stream = (call: ServerWritableStream<unknown, object>): void => {
    void serve(call, async (responses, { signal }) => {
      for await (const response of responses as AsyncIterable<object>) {
        if (signal.aborted) break;
        if (!call.write(response)) await drained(call, signal);
      }
      if (!signal.aborted) call.end();
      return undefined;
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

/** A revocation ends the call in that very instant, so that not one more response gets out. */
function unlessRevoked<Result>(
  delivery: Promise<Result>,
  revoked: AbortSignal,
  ended: AbortController,
): Promise<Result> {
  return new Promise((resolve, reject) => {
    const end = (): void => {
      reject(asProblem(revoked.reason));
      ended.abort("revoked");
    };
    if (revoked.aborted) end();
    revoked.addEventListener("abort", end);
    delivery.then(resolve, reject);
  });
}

/** Iterating a stream as it is would destroy it at the last request, before the last response. */
function requestsOf(call: AnyCall): AsyncIterable<unknown> {
  return (call as unknown as Readable).iterator({ destroyOnReturn: false });
}

function trailersFor({ state: { world, cache }, home }: Site, caller: Caller): Metadata {
  const trailer = new Metadata();
  if (!caller.holder) trailer.set(TRUST_TRAILER, digestOfTrust(home.credentials.ca));
  if (caller.kind === "stranger") return trailer;
  if (isRenewalDue(cache, caller)) trailer.set(RENEW_TRAILER, "true");
  const addresses =
    caller.kind === "user"
      ? world.controlPeers.map(({ spec }) => outerEndpoint(spec))
      : peersOf(world).map(({ address }) => address);
  if (addresses.length > 0) trailer.set(PEERS_TRAILER, addresses.sort().join(" "));
  return trailer;
}
