import type { DescMessage, DescMethod, MessageInitShape, MessageShape } from "@bufbuild/protobuf";
import type { DescMethodBiDiStreaming } from "@bufbuild/protobuf";
import type { DescMethodServerStreaming, DescMethodUnary } from "@bufbuild/protobuf";

/** Who is calling, as their certificate says. */
export interface Caller {
  kind: string;
  name: string;
  /** A Node's uuid. */
  id: string;
}

/** Who may make a call. `anyone` still means a holder of one of this cluster's certificates. */
export type Audience = "anyone" | "operators" | "nodes" | "controlPeers" | "invited";

export interface Call {
  caller: Caller;
  /** Fires when the call ends, for whatever reason. */
  signal: AbortSignal;
}

export interface Route {
  method: DescMethod;
  audience: Audience;
  /** Given the request or, for a two-way stream, an iterable of them. */
  handle: (request: never, call: Call) => Promise<object> | AsyncIterable<object>;
}

export function unary<I extends DescMessage, O extends DescMessage>(
  method: DescMethodUnary<I, O>,
  audience: Audience,
  handle: (request: MessageShape<I>, call: Call) => Promise<MessageInitShape<O>>,
): Route {
  return { method, audience, handle };
}

export function streaming<I extends DescMessage, O extends DescMessage>(
  method: DescMethodServerStreaming<I, O>,
  audience: Audience,
  handle: (request: MessageShape<I>, call: Call) => AsyncIterable<MessageInitShape<O>>,
): Route {
  return { method, audience, handle };
}

export function twoWay<I extends DescMessage, O extends DescMessage>(
  method: DescMethodBiDiStreaming<I, O>,
  audience: Audience,
  handle: (requests: AsyncIterable<MessageShape<I>>) => AsyncIterable<MessageInitShape<O>>,
): Route {
  return { method, audience, handle };
}
