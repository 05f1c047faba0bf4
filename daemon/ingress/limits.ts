/** Every deadline and bound of the request path that a Service does not set for itself. */
export const LIMITS = {
  /** For a client's first bytes and TLS handshake, and then for a request's headers. */
  headerMs: 10_000,
  headerBytes: 16 * 1024,
  headerFields: 256,
  /** Between two pieces of a request's body. */
  bodyStallMs: 30_000,
  /** For a client to take more of an answer. */
  readStallMs: 60_000,
  /** For a stream or a WebSocket on which nothing moves either way. */
  quietMs: 3_600_000,
  /** Longer than the minute for which most load balancers keep theirs. */
  idleConnectionMs: 75_000,
  /** For a client that is still sending to notice that it has been answered. */
  lingerMs: 5000,
  connections: 10_000,
  /** At once on one connection of a client. */
  streams: 256,
  /** How often the deadlines of connections are looked at. */
  sweepMs: 1000,

  /** How much of a body is kept, so that it can be sent again. */
  replayBytes: 64 * 1024,
  /** How many instances one request may reach. */
  deliveries: 3,
  holdMs: 10_000,
  held: 8192,
  heldOfOneService: 2048,

  instanceConnectMs: 1500,
  /** The unit in which another node's silence is counted. */
  beatMs: 200,
  /** Between two tries to connect to a node that could not be reached. */
  redialMs: 200,
  /** After so long, a silent node is given up together with the requests that it has. */
  deadNodeMs: 15_000,

  rebindMs: 2000,
  drainQuietMs: 1000,
  closeMs: 8000,
};

export type Limits = Readonly<typeof LIMITS>;
