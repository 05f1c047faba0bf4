// The answers that the ingress gives itself.

const GRPC = { deadline: 4, exhausted: 8, unimplemented: 12, internal: 13, unavailable: 14 };

export const REFUSALS = {
  badHost: { status: 400, grpc: GRPC.internal, text: "the request must name one valid host" },
  badPath: { status: 400, grpc: GRPC.internal, text: "the path must be absolute, without . or .." },
  unknown: { status: 404, grpc: GRPC.unimplemented, text: "no service has this host and path" },
  method: { status: 405, grpc: GRPC.unimplemented, text: "this path takes other methods" },
  stalled: { status: 408, grpc: GRPC.deadline, text: "the request's body stopped coming" },
  largeBody: { status: 413, grpc: GRPC.exhausted, text: "the request's body is too large" },
  busy: { status: 429, grpc: GRPC.exhausted, text: "too many requests are waiting" },
  largeHead: { status: 431, grpc: GRPC.exhausted, text: "the request's headers are too large" },
  unsupported: {
    status: 501,
    grpc: GRPC.unimplemented,
    text: "this method or transfer coding is not supported",
  },
  lost: { status: 502, grpc: GRPC.unavailable, text: "the instance gave no answer" },
  unfit: { status: 502, grpc: GRPC.unavailable, text: "the instance's answer is not valid here" },
  unreached: { status: 503, grpc: GRPC.unavailable, text: "no instance is ready" },
  late: { status: 504, grpc: GRPC.deadline, text: "the instance took too long to answer" },
} as const;

export type Refusal = keyof typeof REFUSALS;

export const PLAIN_TEXT = "text/plain; charset=utf-8";
