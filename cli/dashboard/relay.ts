// A browser does not know the cluster's CA, and should not be taught a CA that could vouch for any
// site. The CLI knows it, so it can check a peer on the browser's behalf.
import { once } from "node:events";
import { createServer, type AddressInfo } from "node:net";
import { pipeline } from "node:stream";
import { connect, type TLSSocket } from "node:tls";

const HANDSHAKE_MS = 3000;
const MOST_CONNECTIONS = 100;

function connectTo({ hostname, port }: URL, ca: string): TLSSocket {
  const socket = connect({ host: hostname.replace(/^\[|\]$/g, ""), port: Number(port || 443), ca });
  socket.setTimeout(HANDSHAKE_MS, () => socket.destroy(new Error("it did not answer in time")));
  return socket.once("secureConnect", () => socket.setTimeout(0));
}

/** The SHA-256 fingerprint of the certificate there. It rejects unless that is from this CA. */
export async function fingerprintAt(url: URL, ca: string): Promise<string> {
  const socket = connectTo(url, ca);
  try {
    await once(socket, "secureConnect");
    return socket.getPeerCertificate().fingerprint256;
  } finally {
    socket.destroy();
  }
}

/** Carries connections from a port on loopback to there. */
export async function relayTo(
  url: URL,
  ca: string,
): Promise<{ url: URL; ended: Promise<unknown> }> {
  const server = createServer((browser) => {
    const peer = connectTo(url, ca);
    // The page tells of a broken connection, and makes another.
    const hangUp = (): void => [browser, peer].forEach((it) => it.destroy());
    browser.on("error", hangUp);
    peer.on("error", hangUp).once("secureConnect", () => pipeline(browser, peer, browser, hangUp));
  });
  server.maxConnections = MOST_CONNECTIONS;
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  return { url: new URL(`http://127.0.0.1:${port}`), ended: once(server, "close") };
}
