import { once } from "node:events";
import * as http from "node:http";
import * as http2 from "node:http2";
import { connect } from "node:net";
import type { Readable, Writable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import type { Endpoint } from "../../../apis/address.ts";
import { HOST, until } from "./support.ts";

export interface Asking {
  protocol?: "http" | "h2c";
  method?: string;
  path?: string;
  headers?: http.OutgoingHttpHeaders;
  body?: string | Buffer;
  agent?: http.Agent;
}

interface Head {
  status: number;
  headers: http.IncomingHttpHeaders;
  body: Readable;
  trailers(): object;
}

export function http2To({ host, port }: Endpoint) {
  const session = http2.connect(`http://${host}:${port}`).on("error", () => {});
  onTestFinished(() => session.destroy());
  return session;
}

/** Begins a request, whose body the caller writes and ends. */
export function begin(door: Endpoint, asking: Asking = {}) {
  const { protocol = "http", method = "GET", path = "/", agent = false } = asking;
  let request: Writable;
  let head: Promise<Head>;
  if (protocol === "http") {
    const headers = { host: HOST, connection: "keep-alive", ...asking.headers };
    request = http.request({ ...door, method, path, headers, agent });
    head = once(request, "response").then(([body]) => {
      return {
        status: body.statusCode,
        headers: body.headers,
        body,
        trailers: () => body.trailers,
      };
    });
  } else {
    const pseudo = { ":authority": HOST, ":method": method, ":path": path };
    const stream = http2To(door).request({ ...pseudo, ...asking.headers });
    let trailers = {};
    request = stream.once("trailers", (it) => (trailers = it));
    head = once(stream, "response").then(([headers]) => {
      return { status: headers[":status"], headers, body: stream, trailers: () => trailers };
    });
  }
  head.catch(() => {});
  onTestFinished(() => void request.destroy());
  return { request: request.on("error", () => {}), head };
}

export async function ask(door: Endpoint, asking: Asking = {}) {
  const { request, head } = begin(door, asking);
  request.end(asking.body);
  const { status, headers, body, trailers } = await head;
  const text = (await buffer(body)).toString();
  return { status, headers, text, trailers: trailers(), echo: () => JSON.parse(text) };
}

/** How many of some requests, one after another, each instance answered. */
export async function countAnswers(door: Endpoint, requests: number, asking: Asking = {}) {
  const agent = new http.Agent({ keepAlive: true });
  const counts: Record<string, number> = {};
  for (let count = 0; count < requests; count++) {
    const answer = await ask(door, { ...asking, agent });
    const name = answer.status === 200 ? answer.echo().name : answer.status;
    counts[name] = (counts[name] ?? 0) + 1;
  }
  agent.destroy();
  return counts;
}

/** A connection that is written to by hand. */
export function dial(door: Endpoint, text: string | Buffer = "") {
  const socket = connect({ ...door, noDelay: true }).on("error", () => {});
  onTestFinished(() => void socket.destroy());
  let heard = "";
  socket.on("data", (chunk) => (heard += chunk.toString("latin1"))).write(text);
  const closed = new Promise<string>((resolve) => socket.once("close", () => resolve(heard)));
  return { socket, heard: () => heard, closed };
}

/** The whole answer to a request line and headers, as they stand. */
export function askRaw(door: Endpoint, ...lines: string[]) {
  const text = [...lines, "Connection: close", "", ""].join("\r\n");
  return dial(door, Buffer.from(text, "latin1")).closed;
}

/** Keeps GETs, small POSTs and large POSTs under way until it is stopped. */
export function startLoad(door: Endpoint) {
  const agent = new http.Agent({ keepAlive: true });
  const load = { sent: 0, failures: [] as string[], isOn: true };
  const loop = async (body?: string) => {
    while (load.isOn && load.sent < 20_000) {
      const method = body ? "POST" : "GET";
      const answer = await ask(door, { method, body, agent }).catch((error) => error);
      const isGood = answer.status === 200 && answer.echo().body === (body ?? "");
      if (!isGood) load.failures.push(`${method}: ${answer.text?.slice(0, 80) ?? answer}`);
      load.sent += 1;
    }
  };
  const bodies = [undefined, undefined, "small", "small", "small", "large".repeat(40_000)];
  const loops = Promise.all(bodies.map(loop));
  const stop = async () => {
    load.isOn = false;
    await loops;
    agent.destroy();
    return load.failures;
  };
  onTestFinished(() => void (load.isOn = false));
  const more = async (requests: number) => {
    const goal = load.sent + requests;
    await until(() => load.sent >= goal);
  };
  return { stop, more };
}
