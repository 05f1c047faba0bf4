import { once } from "node:events";
import { createServer, type AddressInfo, type Socket } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { choosePeer } from "../../client/choose-peer.ts";
import { createAuthority, issueCredentials } from "../../daemon/identity/certificates.ts";

async function listening() {
  const server = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const endpoint = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const credentials = await issueCredentials(await createAuthority("ca"), {
    name: "a",
    kind: "user",
  });
  return { server, endpoint, credentials };
}

test("a peer that accepts a connection and says nothing is hung up on", async () => {
  const { server, endpoint, credentials } = await listening();
  const giveUp = new AbortController();
  const choice = choosePeer([endpoint], credentials, giveUp.signal);
  const [socket] = (await once(server, "connection")) as [Socket];
  await once(
    socket.on("error", () => undefined),
    "data",
  );
  giveUp.abort();

  await expect(choice).rejects.toMatchObject({ code: "Unreachable" });
  await expect.poll(() => socket.destroyed).toBe(true);
});

test("a peer that hangs up in the handshake is not taken for another cluster's", async () => {
  const { server, endpoint, credentials } = await listening();
  server.on("connection", (socket) => socket.once("data", () => socket.end()));
  const choice = choosePeer([endpoint], credentials, new AbortController().signal);
  await expect(choice).rejects.toThrow(`${endpoint}: it hung up`);
});
