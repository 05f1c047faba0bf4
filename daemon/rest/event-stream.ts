// Server-sent events, written no faster than the client reads them.
import { printJsonLine } from "../../apis/manifests/print.ts";
import { asProblem } from "../../apis/problem.ts";
import { fromPlain } from "../../apis/values/plain.ts";
import { drained } from "../api/drained.ts";
import { problemDocument } from "../http/failure.ts";
import type { Visit } from "../http/server.ts";

export const EVENTS_TYPE = "text/event-stream";

/** Well within the minute after which proxies commonly drop a quiet connection. */
const HEARTBEAT_MS = 10_000;
/** How long a client has to read the end of a stream. */
const FAREWELL_MS = 5000;

const HEADERS = {
  "content-type": EVENTS_TYPE,
  "cache-control": "no-store",
  "x-content-type-options": "nosniff",
  "x-accel-buffering": "no",
  // Once it is vouched for, only its stream counts against the caller's quota.
  connection: "close",
};

export class EventStream {
  private readonly visit: Visit;
  private readonly signal: AbortSignal;
  private heartbeat: NodeJS.Timeout | undefined;
  /** Shared by all who write while the client is behind. */
  private backlog: Promise<void> | undefined;

  constructor(visit: Visit, signal: AbortSignal) {
    this.visit = visit;
    this.signal = signal;
  }

  /** Until it is, a failure can still be answered with its own status. */
  get isOpen(): boolean {
    return this.visit.outgoing.headersSent;
  }

  /** Call it only once the gate has let the caller in. */
  open(): void {
    if (this.isOpen) return;
    const { incoming, outgoing, vouch } = this.visit;
    vouch();
    outgoing.writeHead(200, HEADERS).flushHeaders();
    if (incoming.method === "HEAD") outgoing.end();
    this.heartbeat = setInterval(() => {
      if (!outgoing.writableNeedDrain && !outgoing.writableEnded) outgoing.write(":\n\n");
    }, HEARTBEAT_MS);
  }

  send(data: object, id?: string): Promise<void> {
    const line = `data: ${printJsonLine(fromPlain(data))}\n\n`;
    return this.write(id === undefined ? line : `id: ${id}\n${line}`);
  }

  /** Moves on the place from which a client would resume, without an event. */
  mark(id: string): Promise<void> {
    return this.write(`id: ${id}\n\n`);
  }

  /** A failure is its last event. */
  close(failure?: unknown): void {
    const { outgoing } = this.visit;
    clearInterval(this.heartbeat);
    if (outgoing.writableEnded || outgoing.destroyed) return;
    if (failure !== undefined) {
      const document = problemDocument(asProblem(failure));
      outgoing.write(`event: problem\ndata: ${JSON.stringify(document)}\n\n`);
    }
    outgoing.end();
    const timer = setTimeout(() => outgoing.destroy(), FAREWELL_MS);
    outgoing.once("close", () => clearTimeout(timer));
  }

  private async write(text: string): Promise<void> {
    const { outgoing } = this.visit;
    this.signal.throwIfAborted();
    this.open();
    if (outgoing.writableEnded || outgoing.write(text)) return;
    this.backlog ??= drained(outgoing, this.signal).finally(() => (this.backlog = undefined));
    await this.backlog;
  }
}
