// One request over one connection, directly or through a proxy.
import { once } from "node:events";
import type { ClientRequest, IncomingMessage, OutgoingHttpHeaders } from "node:http";
import type { Socket } from "node:net";
import { formatDuration } from "../../apis/schema/units.ts";
import { tlsOptions, type TlsChoices } from "./tls.ts";
import { basicAuthorization, withoutCredentials } from "./url.ts";

export interface Hop extends TlsChoices {
  url: URL;
  method: string;
  headers: OutgoingHttpHeaders;
  body: string | Buffer | undefined;
  proxy: URL | undefined;
}

export async function send(hop: Hop, signal: AbortSignal, idleMs = 0): Promise<IncomingMessage> {
  const outgoing = await open(hop, signal);
  let answer: IncomingMessage | undefined;
  const giveUp = (): void => {
    (answer ?? outgoing).destroy(new Error(`nothing came for ${formatDuration(idleMs)}`));
  };
  outgoing.on("socket", (socket) => socket.setTimeout(idleMs, giveUp));
  return new Promise((resolve, reject) => {
    outgoing.on("error", reject).on("response", (message) => {
      answer = message;
      // Whoever reads the body is told. Nobody may, and an unheard error ends the process.
      resolve(message.on("error", () => undefined));
    });
    outgoing.end(hop.body);
  });
}

async function open(hop: Hop, signal: AbortSignal): Promise<ClientRequest> {
  const { method, body, proxy } = hop;
  const url = withoutCredentials(hop.url);
  const length = body === undefined ? {} : { "content-length": Buffer.byteLength(body) };
  const headers = { host: url.host, ...hop.headers, ...length };
  const options = { method, headers, signal, agent: false };

  if (url.protocol === "https:") {
    const tls = tlsOptions(hop);
    const https = await import("node:https");
    const socket = proxy && (await tunnel(url, proxy, signal));
    return https.request(url, { ...options, ...tls, agent: new https.Agent({ socket }) });
  }
  const http = await import("node:http");
  if (!proxy) return http.request(url, options);
  return http.request(withoutCredentials(proxy), {
    ...options,
    path: url.origin + url.pathname + url.search,
    headers: { ...headers, ...headersFor(proxy) },
  });
}

async function tunnel(url: URL, proxy: URL, signal: AbortSignal): Promise<Socket> {
  const { request } = await import("node:http");
  const path = `${url.hostname}:${url.port || 443}`;
  const headers = { host: path, ...headersFor(proxy) };
  const options = { method: "CONNECT", path, headers, signal, agent: false };
  const asking = request(withoutCredentials(proxy), options).end();
  const [{ statusCode }, socket] = (await once(asking, "connect")) as [IncomingMessage, Socket];
  if (statusCode === 200) return socket;
  socket.destroy();
  throw new Error(`the proxy answered with status ${statusCode ?? 0}`);
}

function headersFor(proxy: URL): OutgoingHttpHeaders {
  const authorization = basicAuthorization(proxy);
  return authorization === undefined ? {} : { "proxy-authorization": authorization };
}
