// Gets certificates from files and from servers. Whether they are to be trusted is not its concern.
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { isIP } from "node:net";
import { connect } from "node:tls";
import { messageOf, Problem } from "../../apis/problem.ts";
import { TimeLimit, type Host } from "../../engine/module/index.ts";
import { locate } from "../paths/locate.ts";
import { wholeOf } from "./content.ts";

const PEM = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;
const HANDSHAKE_MS = 30_000;

export interface Endpoint {
  host: string;
  port: number;
  serverName?: string;
}

/** The file is PEM, which may hold a chain and a key, or DER. */
export function certificatesIn(path: string, host: Host): X509Certificate[] {
  const { id, exists, nearest } = locate(path, host, { follow: true });
  if (!exists || nearest.state.type !== "file") {
    const remedy = "Put it on the host, or correct the path.";
    throw new Problem({ code: "NotFound", message: `there is no file ${path}`, remedy });
  }
  const bytes = wholeOf(id, host);
  try {
    return (bytes.toString("latin1").match(PEM) ?? [bytes]).map((it) => new X509Certificate(it));
  } catch (cause) {
    const message = `${path} holds no certificate that can be read`;
    throw new Problem({ code: "StepFailed", message, remedy: "Give a PEM or DER file.", cause });
  }
}

/** The server's own, and none of its chain, of which clients may well use other links. */
export async function certificateAt(endpoint: Endpoint, host: Host): Promise<X509Certificate> {
  const { serverName = isIP(endpoint.host) ? undefined : endpoint.host, port } = endpoint;
  const deadline = Math.min(host.deadline, performance.now() + HANDSHAKE_MS);
  const patience = new TimeLimit({ deadline, signal: host.signal });
  const options = { host: endpoint.host, port, servername: serverName, rejectUnauthorized: false };
  const socket = connect(options).on("error", () => undefined);
  void patience.reached.then(() => socket.destroy(new Error("no answer")));
  try {
    await once(socket, "secureConnect");
    const certificate = socket.getPeerX509Certificate();
    if (!certificate) throw new Error("it presents none");
    return certificate;
  } catch (error) {
    const reason = (error as NodeJS.ErrnoException).code ?? messageOf(error);
    throw new Problem({
      code: "StepFailed",
      message: `cannot get the certificate of port ${port} of ${endpoint.host} (${reason})`,
      remedy: "See that it speaks TLS from the start, without STARTTLS.",
    });
  } finally {
    socket.destroy();
    patience.lift();
  }
}
