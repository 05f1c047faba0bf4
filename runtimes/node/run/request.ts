import type { IncomingMessage, ServerResponse } from "node:http";
import { Refusal } from "./reply.ts";

const READ_AHEAD = new ByteLengthQueuingStrategy({ highWaterMark: 64 * 1024 });

/** Unlike Readable.toWeb, this leaves the connection fit for the answer if reading stops early. */
function bodyOf(incoming: IncomingMessage, outgoing: ServerResponse): ReadableStream<Uint8Array> {
  let isOpen = true;
  const discardRest = (): void => {
    isOpen = false;
    incoming.resume();
  };
  const start = (controller: ReadableStreamDefaultController<Uint8Array>): void => {
    incoming.on("data", (chunk: Buffer) => {
      if (!isOpen) return;
      controller.enqueue(chunk);
      if ((controller.desiredSize ?? 0) <= 0) incoming.pause();
    });
    incoming.on("end", () => {
      if (isOpen) controller.close();
      isOpen = false;
    });
    outgoing.on("close", () => {
      if (isOpen) controller.error(new Error("The request ended before its body was read"));
      discardRest();
    });
  };
  return new ReadableStream(
    { start, pull: () => void incoming.resume(), cancel: discardRest },
    READ_AHEAD,
  );
}

function hasBody({ method, headers }: IncomingMessage): boolean {
  if (method === "GET" || method === "HEAD") return false;
  return "transfer-encoding" in headers || Number(headers["content-length"]) > 0;
}

export function requestFrom(
  incoming: IncomingMessage,
  outgoing: ServerResponse,
  signal: AbortSignal,
): Request {
  const { method, url = "/", headers, rawHeaders } = incoming;
  const scheme = headers["x-forwarded-proto"] === "https" ? "https" : "http";
  const body = hasBody(incoming) ? bodyOf(incoming, outgoing) : null;
  try {
    const address = url.startsWith("/") ? `${scheme}://${headers.host || "localhost"}${url}` : url;
    const request = new Request(address, { method, body, signal, duplex: "half" });
    for (let index = 0; index < rawHeaders.length; index += 2) {
      request.headers.append(rawHeaders[index] ?? "", rawHeaders[index + 1] ?? "");
    }
    request.headers.delete("tend-params");
    return request;
  } catch {
    throw new Refusal(400, "The request's method, host or path is not valid.");
  }
}

export function paramsOf({ headers }: IncomingMessage): Record<string, string> {
  const encoded = headers["tend-params"];
  return typeof encoded === "string" ? Object.fromEntries(new URLSearchParams(encoded)) : {};
}
