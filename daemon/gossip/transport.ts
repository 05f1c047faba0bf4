import { createSocket, type Socket } from "node:dgram";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { isIP, isIPv4 } from "node:net";
import { messageOf, Problem, systemCodeOf } from "../../apis/problem.ts";
import type { Log } from "../log.ts";
import { joinHostPort, splitHostPort, type Endpoint } from "../../apis/address.ts";
import { BoundedMap } from "./bounded-map.ts";

const MAX_NAMES = 8192;
const KEEP_ANSWER_MS = 10_000;
const KEEP_FAILURE_MS = 1000;
const MAX_WAITING = 8;

interface Resolution {
  ip: string | undefined;
  /** Infinite while a lookup is under way, so that a slow resolver is asked only once. */
  expiresMs: number;
  /** Sends that wait for the first answer. */
  waiting: ((ip: string) => void)[];
}

/** A UDP socket that sends to `host:port`. What cannot be sent is lost, as on the network. */
export class Transport {
  private readonly names = new BoundedMap<string, Resolution>(MAX_NAMES);
  private readonly socket: Socket;
  /** The IP version that the socket can reach, or 0 for both. */
  private readonly family: number;
  private readonly log: Log;

  private constructor(socket: Socket, log: Log) {
    const { address } = socket.address();
    this.socket = socket;
    this.family = address === "::" ? 0 : isIP(address);
    this.log = log;
    socket.on("error", (error) => log.warn({ error: error.message }, "gossip socket failed"));
  }

  static async open(listen: Endpoint, log: Log): Promise<Transport> {
    let socket: Socket | undefined;
    try {
      const { address, family } = await lookup(listen.host);
      socket = createSocket(family === 6 ? "udp6" : "udp4");
      await once(socket.bind(listen.port, address), "listening");
      return new Transport(socket, log);
    } catch (error) {
      socket?.close();
      throw cannotListen(listen, error);
    }
  }

  onDatagram(listener: (datagram: Buffer, source: string) => void): void {
    this.socket.on("message", (datagram, { address, port }) => {
      listener(datagram, joinHostPort(address, port));
    });
  }

  send(datagram: Buffer, address: string): void {
    const endpoint = splitHostPort(address);
    if (!endpoint) return;
    const { host, port } = endpoint;
    if (isIP(host) !== 0) this.sendTo(datagram, host, port);
    else this.resolve(host, (ip) => this.sendTo(datagram, ip, port));
  }

  async close(): Promise<void> {
    // A send reaches the kernel only on a later turn of the event loop.
    await new Promise((resolve) => setImmediate(resolve));
    await once(this.socket.close(), "close");
  }

  private sendTo(datagram: Buffer, ip: string, port: number): void {
    const report = (error: unknown): void => {
      if (error) this.log.debug({ ip, port, error: messageOf(error) }, "gossip was not sent");
    };
    try {
      const host = this.family === 0 && isIPv4(ip) ? `::ffff:${ip}` : ip;
      this.socket.send(datagram, port, host, report);
    } catch (error) {
      report(error);
    }
  }

  /** The last answer serves until there is a new one: an outage of DNS must not kill nodes. */
  private resolve(host: string, use: (ip: string) => void): void {
    const entry = this.names.get(host) ?? { ip: undefined, expiresMs: 0, waiting: [] };
    this.names.set(host, entry);
    if (entry.ip !== undefined) use(entry.ip);
    else if (entry.waiting.length < MAX_WAITING) entry.waiting.push(use);
    if (performance.now() >= entry.expiresMs) void this.refresh(host, entry);
  }

  private async refresh(host: string, entry: Resolution): Promise<void> {
    entry.expiresMs = Infinity;
    try {
      entry.ip = (await lookup(host, { family: this.family })).address;
    } catch (error) {
      this.log.debug({ host, error: messageOf(error) }, "a gossip address was not resolved");
    }
    const { ip } = entry;
    entry.expiresMs = performance.now() + (ip === undefined ? KEEP_FAILURE_MS : KEEP_ANSWER_MS);
    const waiting = entry.waiting.splice(0);
    if (ip !== undefined) for (const use of waiting) use(ip);
  }
}

function cannotListen({ host, port }: Endpoint, cause: unknown): Problem {
  const isTaken = systemCodeOf(cause) === "EADDRINUSE";
  const reason = isTaken ? "the port is in use" : messageOf(cause);
  return new Problem({
    code: "Environment",
    message: `cannot listen for gossip on UDP ${joinHostPort(host, port)}: ${reason}`,
    remedy: isTaken
      ? `Stop what holds it (see "ss -ulpn sport = :${port}"), or choose another port.`
      : "Choose an address of this host, and a port that this user may open.",
    cause,
  });
}
