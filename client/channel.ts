import type { IncomingHttpHeaders, OutgoingHttpHeaders } from "node:http2";
import { createSecureContext, type SecureContext } from "node:tls";
import type { DescMessage, DescMethodServerStreaming, DescMethodUnary } from "@bufbuild/protobuf";
import type { DescMethod, MessageInitShape, MessageShape } from "@bufbuild/protobuf";
import { splitHostPort } from "../apis/address.ts";
import {
  Health,
  HealthCheckResponse_ServingStatus,
} from "../apis/generated/grpc/health/v1/health_pb.ts";
import { digestOfTrust, type ClientCredentials } from "../apis/identity.ts";
import { deserializer, pathOf, serializer } from "../apis/rpc/method.ts";
import { PEERS_TRAILER, RENEW_TRAILER, TRUST_TRAILER } from "../apis/rpc/method.ts";
import { Call } from "./call.ts";
import { CallError, problemOfCall } from "./errors.ts";
import { Link } from "./link.ts";

export interface Probe {
  hasQuorum: boolean;
  /** The addresses of all control peers, as this one knows them. */
  peers: string[];
  /** Whether the caller should have its certificate issued again. */
  isRenewalDue: boolean;
}

/** Calls to one control peer, which is dialled when need be. Every failure is thrown as a Problem. */
export class Channel {
  readonly endpoint: string;
  private readonly ca: string;
  private readonly tls: SecureContext;
  private readonly headers: OutgoingHttpHeaders;
  private readonly pace: number;
  private link: Link | undefined;
  private isClosed = false;

  constructor(endpoint: string, { ca, cert, key, token }: ClientCredentials, pace = 1) {
    this.endpoint = endpoint;
    this.ca = ca;
    this.tls = createSecureContext({ ca, cert, key });
    this.headers = token ? { authorization: `Bearer ${token}` } : {};
    this.pace = pace;
  }

  async probe(timeoutMs: number, signal: AbortSignal): Promise<Probe> {
    const [health, trailers] = await this.exchange(Health.method.check, {}, timeoutMs, signal);
    const { [PEERS_TRAILER]: peers, [TRUST_TRAILER]: trust } = trailers;
    return {
      hasQuorum: health.status === HealthCheckResponse_ServingStatus.SERVING,
      peers: peers?.toString().split(" ") ?? [],
      isRenewalDue:
        RENEW_TRAILER in trailers || (trust !== undefined && trust !== digestOfTrust(this.ca)),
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
    const decode = deserializer(method.output);
    let call: Call | undefined;
    try {
      call = this.start(method, serializer(method.input)(request), signal);
      for (let bytes = await call.next(); bytes; bytes = await call.next()) yield decode(bytes);
    } catch (error) {
      if (!signal.aborted) throw problemOfCall(error, this.endpoint);
    } finally {
      call?.cancel();
    }
  }

  /** The calls that are under way go on. */
  close(): void {
    this.isClosed = true;
    this.link?.retire();
  }

  private async exchange<I extends DescMessage, O extends DescMessage>(
    method: DescMethodUnary<I, O>,
    request: MessageInitShape<I>,
    timeoutMs: number,
    signal: AbortSignal,
  ): Promise<[MessageShape<O>, IncomingHttpHeaders]> {
    let call: Call | undefined;
    try {
      call = this.start(method, serializer(method.input)(request), signal, timeoutMs);
      const response = await call.next();
      if (!response || (await call.next())) throw new CallError("it did not send one answer");
      return [deserializer(method.output)(response), call.trailers];
    } catch (error) {
      call?.cancel();
      throw problemOfCall(error, this.endpoint);
    }
  }

  private start(
    method: DescMethod,
    request: Buffer,
    signal: AbortSignal,
    timeoutMs?: number,
  ): Call {
    if (this.isClosed) throw new CallError("the connection was closed");
    if (!this.link?.takesCalls) this.link = this.dial();
    const { link, headers } = this;
    return new Call(link, pathOf(method), request, { headers, signal, timeoutMs });
  }

  private dial(): Link {
    const endpoint = splitHostPort(this.endpoint);
    if (!endpoint) throw new CallError("that is not a host and a port");
    this.link?.retire();
    return new Link(endpoint, this.tls, this.pace);
  }
}
