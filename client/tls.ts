import type { Socket } from "node:net";
import { credentials, type ChannelCredentials } from "@grpc/grpc-js";
import type { ClientCredentials } from "../apis/identity.ts";

/**
 * TLS whose unfinished handshakes can be dropped. A frozen peer's kernel still accepts the
 * connection, and grpc-js would wait for its half of the handshake for ever, even once closed.
 */
export function abortableTls(
  { ca, cert, key }: ClientCredentials,
  signal: AbortSignal,
): ChannelCredentials {
  const tls = credentials.createSsl(
    ...[ca, key, cert].map((pem) => (pem ? Buffer.from(pem) : null)),
  );
  const createConnector = tls._createSecureConnector.bind(tls);
  tls._createSecureConnector = (...args) => {
    const connector = createConnector(...args);
    const connect = connector.connect.bind(connector);
    connector.connect = (socket: Socket) => {
      const drop = (): void => void socket.destroy();
      signal.addEventListener("abort", drop);
      const handshake = connect(socket).finally(() => signal.removeEventListener("abort", drop));
      if (signal.aborted) drop();
      return handshake;
    };
    return connector;
  };
  return tls;
}
