import { once } from "node:events";
import { connect } from "node:tls";
import type { Credentials } from "../../apis/identity.ts";

/** The certificate of a port that answers an HTTP/2 greeting from these credentials. */
export async function greet(host: string, port: number, { cert, key }: Partial<Credentials>) {
  const socket = connect({
    host,
    port,
    cert,
    key,
    rejectUnauthorized: false,
    ALPNProtocols: ["h2"],
  });
  socket.write("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n");
  const answered = once(socket, "data").then(() => socket.getPeerX509Certificate());
  return Promise.race([answered, once(socket, "close").then(() => undefined)])
    .catch(() => undefined)
    .finally(() => socket.destroy());
}
