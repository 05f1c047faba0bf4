import { once } from "node:events";
import { createServer, type AddressInfo } from "node:net";
import { onTestFinished } from "vitest";

/** Says this to each caller on the machine's loopback, until the test ends. Gives the port. */
export async function serveOnLoopback(greeting: string) {
  const server = createServer((socket) => socket.on("error", () => undefined).end(greeting));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}
