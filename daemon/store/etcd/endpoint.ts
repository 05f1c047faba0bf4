import { createRequire } from "node:module";
import { isIP } from "node:net";
import { checkServerIdentity } from "node:tls";
import type * as grpc from "@grpc/grpc-js";
import type * as etcd from "etcd3";
import { Host } from "etcd3/lib/connection-pool.js";
import type { Credentials } from "../../../apis/identity.ts";
import { MiB } from "../../../apis/limits.ts";
import { hostOf } from "./url.ts";

/** etcd3 accepts credentials only from its own copy of gRPC, which is not the one in our bundle. */
const requireAsEtcd3 = createRequire(createRequire(import.meta.url).resolve("etcd3"));
const { ChannelCredentials, Metadata } = requireAsEtcd3("@grpc/grpc-js") as typeof grpc;

/** Each call that tend makes, with its request and its response. */
interface Calls {
  range: [etcd.IRangeRequest, etcd.IRangeResponse];
  txn: [etcd.ITxnRequest, etcd.ITxnResponse];
  compact: [etcd.ICompactionRequest, etcd.ICompactionResponse];
  leaseGrant: [etcd.ILeaseGrantRequest, etcd.ILeaseGrantResponse];
  leaseRevoke: [etcd.ILeaseRevokeRequest, etcd.ILeaseRevokeResponse];
  memberList: [etcd.IMemberListRequest, etcd.IMemberListResponse];
  memberAdd: [etcd.IMemberAddRequest, etcd.IMemberAddResponse];
  memberRemove: [etcd.IMemberRemoveRequest, etcd.IMemberRemoveResponse];
  memberPromote: [etcd.IMemberPromoteRequest, etcd.IMemberPromoteResponse];
  defragment: [object, etcd.IDefragmentResponse];
  alarm: [etcd.IAlarmRequest, etcd.IAlarmResponse];
  status: [object, etcd.IStatusResponse & { errors: string[]; dbSizeInUse: string }];
}

interface Streams {
  watch: [etcd.IWatchRequest, etcd.IWatchResponse];
  leaseKeepAlive: [etcd.ILeaseKeepAliveRequest, etcd.ILeaseKeepAliveResponse];
}

type Method = keyof Calls | keyof Streams;

const SERVICES = {
  range: "KV",
  txn: "KV",
  compact: "KV",
  watch: "Watch",
  leaseGrant: "Lease",
  leaseRevoke: "Lease",
  leaseKeepAlive: "Lease",
  memberList: "Cluster",
  memberAdd: "Cluster",
  memberRemove: "Cluster",
  memberPromote: "Cluster",
  defragment: "Maintenance",
  alarm: "Maintenance",
  status: "Maintenance",
} as const satisfies Record<Method, string>;

/** A member answers these from what it knows itself, so they work without quorum. */
const LOCAL_METHODS: readonly Method[] = ["memberList", "status"];

const CHANNEL_OPTIONS = {
  // etcd sends a watcher's backlog in one message, however large.
  "grpc.max_receive_message_length": -1,
  "grpc-node.flow_control_window": 4 * MiB,
  "grpc.initial_reconnect_backoff_ms": 100,
  "grpc.max_reconnect_backoff_ms": 500,
  "grpc.keepalive_time_ms": 10_000,
  "grpc.keepalive_timeout_ms": 10_000,
  "grpc.enable_http_proxy": 0,
  "grpc.enable_retries": 0,
};

type Stub = {
  [M in keyof Calls]: (
    request: Calls[M][0],
    metadata: grpc.Metadata,
    callback: (error: Error | null, response: Calls[M][1]) => void,
  ) => grpc.ClientUnaryCall;
};

type StreamStub = {
  [M in keyof Streams]: (
    metadata: grpc.Metadata,
  ) => grpc.ClientDuplexStream<Streams[M][0], Streams[M][1]>;
};

/** Responses are read by iterating, which throws when the stream fails. */
export interface Stream<Request, Response> extends AsyncIterable<Response> {
  write(request: Request): void;
}

/**
 * One member's client URL. etcd3 supplies only the gRPC stubs: its own calls have no deadline and
 * repeat writes, and its watcher loses events. Every call here ends when its signal fires.
 */
export class Endpoint {
  readonly url: string;
  private readonly credentials: Credentials;
  private current: { host: Host; cert: string };
  private isClosed = false;

  constructor(url: string, credentials: Credentials) {
    this.url = url;
    this.credentials = credentials;
    this.current = { host: hostAt(url, credentials), cert: credentials.cert };
  }

  async call<M extends keyof Calls>(
    method: M,
    request: Calls[M][0],
    signal: AbortSignal,
  ): Promise<Calls[M][1]> {
    const { stub, metadata } = this.connect(method);
    signal.throwIfAborted();
    const calls: Stub = stub;
    return new Promise((resolve, reject) => {
      const cancel = (): void => call.cancel();
      const call = calls[method](request, metadata, (error, response) => {
        signal.removeEventListener("abort", cancel);
        if (error) reject(error);
        else resolve(response);
      });
      signal.addEventListener("abort", cancel);
    });
  }

  /** The stream stays open until the signal fires. */
  open<M extends keyof Streams>(
    method: M,
    signal: AbortSignal,
  ): Stream<Streams[M][0], Streams[M][1]> {
    const { stub, metadata } = this.connect(method);
    signal.throwIfAborted();
    const streams: StreamStub = stub;
    const stream = streams[method](metadata);
    // Cancelling raises an error after the reader has left.
    stream.on("error", () => undefined);
    signal.addEventListener("abort", () => stream.cancel(), { once: true });
    return stream;
  }

  close(): void {
    this.isClosed = true;
    this.current.host.close();
  }

  private connect(method: Method): { stub: Stub & StreamStub; metadata: grpc.Metadata } {
    const metadata = new Metadata();
    // Without this, a member that has no leader keeps the caller waiting in silence.
    if (!LOCAL_METHODS.includes(method)) metadata.set("hasleader", "true");
    const stub = this.host().getServiceClient(SERVICES[method]) as grpc.Client & Stub & StreamStub;
    return { stub, metadata };
  }

  /** A channel reconnects with the certificate that it began with. Closing one lets its calls end. */
  private host(): Host {
    const { cert } = this.credentials;
    if (cert === this.current.cert || this.isClosed) return this.current.host;
    const { host: old } = this.current;
    setImmediate(() => old.close());
    this.current = { host: hostAt(this.url, this.credentials), cert };
    return this.current.host;
  }
}

function hostAt(url: string, { ca, cert, key }: Credentials): Host {
  const hostname = hostOf(url);
  const tls = ChannelCredentials.createSsl(Buffer.from(ca), Buffer.from(key), Buffer.from(cert), {
    checkServerIdentity: (_name, certificate) => checkServerIdentity(hostname, certificate),
  });
  return new Host(url.replace(/\/$/, ""), tls, {
    ...CHANNEL_OPTIONS,
    // TLS allows no address as the server's name. The check above is still of the address.
    ...(isIP(hostname) ? { "grpc.ssl_target_name_override": "etcd" } : {}),
  });
}
