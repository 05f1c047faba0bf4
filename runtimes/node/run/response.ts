import type { ServerResponse } from "node:http";
import { wasDecoded } from "./decoded-bodies.ts";

type Reader = ReadableStreamDefaultReader<Uint8Array>;
type Read = ReturnType<Reader["read"]>;

/** These describe one connection, and come with a Response that was fetched over another. */
const HOP_BY_HOP = new Set(["connection", "keep-alive", "transfer-encoding", "trailer", "upgrade"]);
const ABOUT_ENCODING = new Set(["content-encoding", "content-length"]);
const BODILESS = new Set([204, 304]);

/** Names and values in one flat list, in which a name may repeat. */
function headersOf(response: Response, length?: number): string[] {
  const isDecoded = wasDecoded(response);
  const headers = length === undefined ? [] : ["content-length", String(length)];
  for (const [name, value] of response.headers) {
    if (HOP_BY_HOP.has(name) || (isDecoded && ABOUT_ENCODING.has(name))) continue;
    if (name !== "content-length" || length === undefined) headers.push(name, value);
  }
  return headers;
}

function writeHead(response: Response, outgoing: ServerResponse, length?: number): void {
  outgoing.writeHead(response.status, headersOf(response, length));
}

function drainedOrClosed(outgoing: ServerResponse): Promise<void> {
  return new Promise((resolve) => {
    const settle = (): void => {
      outgoing.off("drain", settle).off("close", settle);
      resolve();
    };
    outgoing.on("drain", settle).on("close", settle);
  });
}

/** Takes what a body has ready at once, which for text or JSON is all of it. */
async function peek(reader: Reader): Promise<{ first?: Uint8Array; rest?: Read }> {
  const nextTurn = new Promise<undefined>((resolve) => setImmediate(resolve, undefined));
  const firstRead = reader.read();
  const first = await Promise.race([firstRead, nextTurn]);
  if (!first) return { rest: firstRead };
  if (first.done) return {};
  const secondRead = reader.read();
  const second = await Promise.race([secondRead, nextTurn]);
  return second?.done ? { first: first.value } : { first: first.value, rest: secondRead };
}

async function sendBody(
  response: Response,
  reader: Reader,
  outgoing: ServerResponse,
): Promise<void> {
  const { first = "", rest } = await peek(reader);
  const isHead = outgoing.req.method === "HEAD";
  writeHead(response, outgoing, rest ? undefined : Buffer.byteLength(first));
  if (!rest || isHead) {
    outgoing.end(isHead ? "" : first);
    return;
  }
  // A wrong length would have the next answer on this connection read from the middle of this one.
  outgoing.strictContentLength = true;
  outgoing.flushHeaders();
  outgoing.write(first);
  for (let read = await rest; !read.done; read = await reader.read()) {
    if (outgoing.destroyed) return;
    if (!outgoing.write(read.value)) await drainedOrClosed(outgoing);
  }
  if (!outgoing.destroyed) outgoing.end();
}

export async function send(response: Response, outgoing: ServerResponse): Promise<void> {
  if (response.bodyUsed) throw new TypeError("The Response's body has already been read");
  if (!response.body) {
    const keepsLength = BODILESS.has(response.status) || outgoing.req.method === "HEAD";
    writeHead(response, outgoing, keepsLength ? undefined : 0);
    outgoing.end();
    return;
  }
  const reader = response.body.getReader() as Reader;
  // A stream that has failed refuses this, with the error that reading it has already reported.
  const cancel = (): void => void reader.cancel().catch(() => undefined);
  outgoing.on("close", cancel);
  if (outgoing.destroyed) cancel();
  else await sendBody(response, reader, outgoing);
}
