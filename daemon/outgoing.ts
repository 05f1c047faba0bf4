// Requests that a control peer makes to servers that operators have named.
import type { IncomingMessage } from "node:http";

export interface Outgoing {
  headers: Record<string, string>;
  /** In place of the public CAs. */
  ca?: string;
  signal: AbortSignal;
  /** With one, it is a POST. */
  body?: string;
}

/** Follows no redirect, which would take a token along, and keeps no connection. */
export async function sendRequest(url: URL, { body, ...rest }: Outgoing): Promise<IncomingMessage> {
  const { request } = await (url.protocol === "http:" ? import("node:http") : import("node:https"));
  const method = body === undefined ? "GET" : "POST";
  const options = { ...rest, method, agent: false, rejectUnauthorized: true };
  return new Promise((resolve, reject) => {
    request(url, options, resolve).on("error", reject).end(body);
  });
}

/** Returns undefined if it is larger. */
export async function readAnswer(
  response: IncomingMessage,
  mostBytes: number,
): Promise<string | undefined> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    if ((bytes += chunk.length) > mostBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}
