import { once } from "node:events";
import { createServer, get, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { serveHttp, type Visit } from "../../../daemon/http/server.ts";
import { EventStream } from "../../../daemon/rest/event-stream.ts";

test("events are written no faster than the client reads them", async () => {
  const server = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const request = get(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  const [incoming, outgoing] = (await once(server, "request")) as [IncomingMessage, ServerResponse];
  const visit = { incoming, outgoing, vouch() {} } as Visit;
  const stream = new EventStream(visit, new AbortController().signal);

  const event = { filling: "x".repeat(100_000) };
  let mostHeld = 0;
  const write = async () => {
    for (let count = 0; count < 100; count++) {
      const sent = stream.send(event);
      mostHeld = Math.max(mostHeld, outgoing.writableLength);
      await sent;
    }
  };
  const writing = Promise.all([write(), write()]).then(() => stream.close());
  const [response] = await once(request, "response");
  await expect.poll(() => outgoing.writableNeedDrain).toBe(true);
  expect((await text(response)).match(/^data: /gm)).toHaveLength(200);
  await writing;
  expect(mostHeld).toBeLessThan(250_000);
});

test("HTTP without TLS is refused on any address but loopback", async () => {
  const home = { settings: { plainHttp: true }, listenHost: "192.0.2.1", path: () => "node.json" };
  await expect(serveHttp(home as never, [], {} as never, {} as never)).rejects.toMatchObject({
    code: "Refused",
    remedy: expect.stringContaining("plainHttp"),
  });
});
