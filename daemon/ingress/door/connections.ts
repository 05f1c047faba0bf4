import type { Socket } from "node:net";
import { Notifier } from "../../../apis/waiting.ts";
import type { Limits } from "../limits.ts";
import type { Caller } from "../messages.ts";

/** A client's connection to a door. */
export class Connection {
  readonly socket: Socket;
  /** Of the door. */
  readonly address: string;
  readonly client: { ip: string; scheme: "http" | "https" };
  /** Those that have yet to be answered in full. */
  readonly callers = new Set<Caller>();
  /** How long it may be without a request. */
  patienceMs: number;
  idleSince = performance.now();
  isRetiring = false;
  /** Its protocol's way to close once the requests under way are answered. */
  wrapUp: () => void = () => this.socket.destroy();
  private readonly idle: Set<Connection>;

  constructor(socket: Socket, address: string, idle: Set<Connection>, patienceMs: number) {
    this.socket = socket;
    this.address = address;
    this.client = {
      ip: (socket.remoteAddress ?? "").replace(/^::ffff:(?=\d+\.)/, ""),
      scheme: "http",
    };
    this.patienceMs = patienceMs;
    this.idle = idle.add(this);
  }

  enter(caller: Caller): void {
    this.callers.add(caller);
    this.idle.delete(this);
  }

  leave(caller: Caller): void {
    if (!this.callers.delete(caller) || this.callers.size > 0 || this.socket.destroyed) return;
    this.idleSince = performance.now();
    this.idle.add(this);
    if (this.isRetiring) this.wrapUp();
  }

  retire(): void {
    if (this.isRetiring) return;
    this.isRetiring = true;
    this.idleSince = performance.now();
    this.wrapUp();
  }
}

/** Keeps the connections of all doors within their number, and ends those that idle. */
export class Connections {
  private readonly limits: Limits;
  private readonly all = new Set<Connection>();
  /** The longest idle first. */
  private readonly idle = new Set<Connection>();
  private readonly departures = new Notifier();
  private timer: NodeJS.Timeout | undefined;

  constructor(limits: Limits) {
    this.limits = limits;
  }

  /** When all are taken the longest idle makes way, so that loiterers cannot keep a client out. */
  admit(socket: Socket, address: string): Connection | undefined {
    if (this.all.size >= this.limits.connections) {
      const [oldest] = this.idle;
      if (!oldest) return undefined;
      this.drop(oldest);
    }
    const connection = new Connection(socket, address, this.idle, this.limits.headerMs);
    this.all.add(connection);
    socket.once("close", () => this.drop(connection));
    this.timer ??= setInterval(() => this.sweep(), this.limits.sweepMs).unref();
    return connection;
  }

  retire(address: string): void {
    for (const connection of this.all) if (connection.address === address) connection.retire();
  }

  /** Once all have been retired. */
  async close(): Promise<void> {
    await this.departures.until(() => this.all.size === 0, this.limits.closeMs);
    for (const connection of this.all) this.drop(connection);
    clearInterval(this.timer);
  }

  private sweep(): void {
    const now = performance.now();
    for (const connection of this.idle) {
      if (now - connection.idleSince < connection.patienceMs) continue;
      if (connection.isRetiring) this.drop(connection);
      else connection.retire();
    }
  }

  private drop(connection: Connection): void {
    if (!this.all.delete(connection)) return;
    this.idle.delete(connection);
    connection.socket.destroy();
    for (const caller of [...connection.callers]) caller.watcher?.onGone();
    this.departures.notify();
  }
}
