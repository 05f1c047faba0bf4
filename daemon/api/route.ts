import type { DescMessage, DescMethod, MessageInitShape, MessageShape } from "@bufbuild/protobuf";
import type { DescMethodBiDiStreaming } from "@bufbuild/protobuf";
import type { DescMethodServerStreaming, DescMethodUnary } from "@bufbuild/protobuf";
import type { Caller } from "../access/caller.ts";

export interface Call {
  caller: Caller;
  /** Fires when the call ends, for whatever reason. */
  signal: AbortSignal;
  /** Throws if the caller has lost the right to it since it began. */
  confirm: () => void;
}

/** Who may make it is for `access/policy.ts` to say. */
export interface Route {
  method: DescMethod;
  /** Given the request or, for a two-way stream, an iterable of them. */
  handle: (request: never, call: Call) => Promise<object> | AsyncIterable<object>;
}

export function unary<I extends DescMessage, O extends DescMessage>(
  method: DescMethodUnary<I, O>,
  handle: (request: MessageShape<I>, call: Call) => Promise<MessageInitShape<O>>,
): Route {
  return { method, handle };
}

export function streaming<I extends DescMessage, O extends DescMessage>(
  method: DescMethodServerStreaming<I, O>,
  handle: (request: MessageShape<I>, call: Call) => AsyncIterable<MessageInitShape<O>>,
): Route {
  return { method, handle };
}

export function twoWay<I extends DescMessage, O extends DescMessage>(
  method: DescMethodBiDiStreaming<I, O>,
  handle: (requests: AsyncIterable<MessageShape<I>>) => AsyncIterable<MessageInitShape<O>>,
): Route {
  return { method, handle };
}
