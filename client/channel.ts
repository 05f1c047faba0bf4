import { isIPv4 } from "node:net";
import type { DescMessage, DescMethodServerStreaming, DescMethodUnary } from "@bufbuild/protobuf";
import type { MessageInitShape, MessageShape } from "@bufbuild/protobuf";
import { Client, Metadata } from "@grpc/grpc-js";
import type { ClientUnaryCall, ServiceError, StatusObject } from "@grpc/grpc-js";
import {
  Health,
  HealthCheckResponse_ServingStatus,
} from "../apis/generated/grpc/health/v1/health_pb.ts";
import { CONTROL_PEER_NAME, digestOfTrust, type ClientCredentials } from "../apis/identity.ts";
import { LIMITS } from "../apis/limits.ts";
import { deserializer, pathOf, serializer } from "../apis/rpc/method.ts";
import { PEERS_TRAILER, RENEW_TRAILER, TRUST_TRAILER } from "../apis/rpc/method.ts";
import { problemOfCall } from "./errors.ts";
import { abortableTls } from "./tls.ts";

/** A frozen peer keeps its sockets open, so only pings tell it from a slow one. */
const PING = { everyMs: 1500, timeoutMs: 3000 };

const CHANNEL_OPTIONS = {
  "grpc.ssl_target_name_override": CONTROL_PEER_NAME,
  "grpc.max_receive_message_length": LIMITS.messageBytes,
  "grpc.max_send_message_length": LIMITS.messageBytes,
  // Failover is ours: a new channel must not inherit the backoff of an old one.
  "grpc.use_local_subchannel_pool": 1,
  "grpc.enable_retries": 0,
  "grpc.enable_http_proxy": 0,
  "grpc.enable_channelz": 0,
  "grpc.service_config_disable_resolution": 1,
};

export interface Probe {
  hasQuorum: boolean;
  /** The addresses of all control peers, as this one knows them. */
  peers: string[];
  /** Whether the caller should have its certificate issued again. */
  isRenewalDue: boolean;
}

/** Calls to one control peer. Every failure is thrown as a Problem. */
export class Channel {
  readonly endpoint: string;
  private readonly client: Client;
  private readonly ca: string;
  private readonly metadata = new Metadata();
  private readonly closing = new AbortController();

  constructor(endpoint: string, credentials: ClientCredentials, pace = 1) {
    this.endpoint = endpoint;
    this.ca = credentials.ca;
    if (credentials.token) this.metadata.set("authorization", `Bearer ${credentials.token}`);
    const tls = abortableTls(credentials, this.closing.signal);
    // A resolver takes milliseconds to set up, which every command would pay.
    const scheme = isIPv4(endpoint.split(":")[0] ?? "") ? "ipv4" : "dns";
    this.client = new Client(`${scheme}:${endpoint}`, tls, {
      ...CHANNEL_OPTIONS,
      "grpc.keepalive_time_ms": PING.everyMs * pace,
      "grpc.keepalive_timeout_ms": PING.timeoutMs * pace,
    });
  }

  async probe(timeoutMs: number, signal: AbortSignal): Promise<Probe> {
    const [health, trailers] = await this.exchange(Health.method.check, {}, timeoutMs, signal);
    return {
      hasQuorum: health.status === HealthCheckResponse_ServingStatus.SERVING,
      peers: trailers.get(PEERS_TRAILER).flatMap((list) => list.toString().split(" ")),
      isRenewalDue:
        trailers.get(RENEW_TRAILER).length > 0 ||
        trailers.get(TRUST_TRAILER).some((digest) => digest !== digestOfTrust(this.ca)),
    };
  }

  async call<I extends DescMessage, O extends DescMessage>(
    method: DescMethodUnary<I, O>,
    request: MessageInitShape<I>,
    timeoutMs: number,
    signal: AbortSignal,
  ): Promise<MessageShape<O>> {
    const [response] = await this.exchange(method, request, timeoutMs, signal);
    return response;
  }

  /** Ends quietly when the signal fires. */
  async *stream<I extends DescMessage, O extends DescMessage>(
    method: DescMethodServerStreaming<I, O>,
    request: MessageInitShape<I>,
    signal: AbortSignal,
  ): AsyncGenerator<MessageShape<O>> {
    const call = this.client.makeServerStreamRequest(
      pathOf(method),
      serializer(method.input),
      deserializer(method.output),
      request,
      this.metadata,
    );
    // Cancelling raises an error on the stream, perhaps after the loop has stopped listening.
    call.on("error", () => undefined);
    const release = cancelOnAbort(call, signal);
    try {
      yield* call as AsyncIterable<MessageShape<O>>;
    } catch (error) {
      if (!signal.aborted) throw problemOfCall(error as ServiceError, this.endpoint);
    } finally {
      release();
      call.cancel();
    }
  }

  close(): void {
    this.client.close();
    this.closing.abort();
  }

  private exchange<I extends DescMessage, O extends DescMessage>(
    method: DescMethodUnary<I, O>,
    request: MessageInitShape<I>,
    timeoutMs: number,
    signal: AbortSignal,
  ): Promise<[MessageShape<O>, Metadata]> {
    return new Promise((resolve, reject) => {
      let response: MessageShape<O> | undefined;
      const call = this.client.makeUnaryRequest(
        pathOf(method),
        serializer(method.input),
        deserializer(method.output),
        request,
        this.metadata,
        { deadline: Date.now() + timeoutMs },
        (error, message) => {
          if (error) reject(problemOfCall(error, this.endpoint));
          response = message;
        },
      );
      const release = cancelOnAbort(call, signal);
      call.on("status", ({ metadata }: StatusObject) => {
        release();
        if (response) resolve([response, metadata]);
      });
    });
  }
}

function cancelOnAbort(call: Pick<ClientUnaryCall, "cancel">, signal: AbortSignal): () => void {
  const cancel = (): void => call.cancel();
  if (signal.aborted) cancel();
  signal.addEventListener("abort", cancel);
  return () => signal.removeEventListener("abort", cancel);
}
