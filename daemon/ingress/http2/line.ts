import { type ClientHttp2Session, connect } from "node:http2";
import type { Socket } from "node:net";
import { ignore } from "../messages.ts";

const OPEN_WITHIN_MS = 5000;
const IDLE_MS = 60_000;
const FAREWELL_MS = 1000;
/** At 1,000 resets nghttp2 suspects an attack, and would end everybody's streams. */
const MOST_RESETS = 400;
/** Well before stream ids run out. */
const MOST_CALLS = 1e9;

/** So that a distant peer is not held up by flow control, nor a slow one by the memory limit. */
export const ROOMY = {
  settings: { initialWindowSize: 256 * 1024, enablePush: false },
  maxSessionMemory: 1024,
  maxHeaderListPairs: 1024,
};
export const CONNECTION_WINDOW = 16 * 1024 * 1024;

/** What a line needs of the calls on it. */
export interface Passenger {
  begin(session: ClientHttp2Session): void;
  /** The line will not open in time, and nothing was sent. */
  strand(): void;
  isUnanswered(): boolean;
  doubt(): void;
}

/**
 * One HTTP/2 connection to an instance or a node. No request is written until the other end has
 * sent its settings, so a connection that is refused in any way has provably carried none.
 */
export class Line {
  state: "opening" | "open" | "retired" | "closed" = "opening";
  readonly socket: Socket;
  readonly session: ClientHttp2Session;
  readonly passengers = new Set<Passenger>();
  /** By the other end's GOAWAY, it has acted on no later stream. */
  lastStreamId = Infinity;
  /** It takes no calls while the other end is suspected to be gone. */
  isSilent = false;
  /** The other end said something, but not in HTTP/2. */
  isGarbled = false;
  private readonly onChange: (line: Line, was: Line["state"]) => void;
  private timer: NodeJS.Timeout;
  private resets = 0;
  private calls = 0;

  constructor(socket: Socket, onChange: Line["onChange"]) {
    this.socket = socket;
    this.onChange = onChange;
    this.timer = setTimeout(() => this.destroy(), OPEN_WITHIN_MS).unref();
    this.session = connect("http://tend", { ...ROOMY, createConnection: () => socket });
    this.session.once("remoteSettings", () => this.open());
    this.session.on("goaway", (_code: number, lastStreamId: number) => {
      this.lastStreamId = lastStreamId;
      this.retire();
    });
    this.session.on("error", ignore).once("close", () => this.destroy());
    socket.on("error", ignore).once("close", () => this.destroy());
  }

  get hasRoom(): boolean {
    if (this.state === "opening") return true;
    if (this.state !== "open" || this.isSilent) return false;
    if (this.session.closed || this.session.destroyed) return false;
    return this.passengers.size < (this.session.remoteSettings.maxConcurrentStreams ?? Infinity);
  }

  board(passenger: Passenger): void {
    this.passengers.add(passenger);
    if (this.state === "open") passenger.begin(this.session);
    if (++this.calls >= MOST_CALLS) this.retire();
  }

  leave(passenger: Passenger, wasReset: boolean): void {
    this.passengers.delete(passenger);
    if (wasReset && ++this.resets >= MOST_RESETS) this.retire();
    if (this.passengers.size > 0) return;
    if (this.state === "open") this.timer.refresh();
    if (this.state === "retired") this.hangUp();
  }

  /** It takes no more calls, and closes after those that it has. */
  retire(): void {
    if (this.state === "opening") this.destroy();
    if (this.state !== "open") return;
    this.become("retired");
    if (this.passengers.size === 0) this.hangUp();
  }

  destroy(): void {
    if (this.state === "closed") return;
    const wasOpening = this.state === "opening";
    this.isGarbled = wasOpening && this.socket.bytesRead > 0;
    clearTimeout(this.timer);
    this.become("closed");
    if (wasOpening) this.strandAll();
    this.session.destroy();
    this.socket.destroy();
  }

  /** Only while it is opening. */
  strandAll(): void {
    for (const passenger of [...this.passengers]) passenger.strand();
  }

  private open(): void {
    if (this.state !== "opening" || this.session.destroyed) return;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.passengers.size === 0 && this.retire(), IDLE_MS).unref();
    this.session.setLocalWindowSize(CONNECTION_WINDOW);
    this.isSilent = false;
    const waiting = [...this.passengers];
    this.become("open");
    for (const passenger of waiting) passenger.begin(this.session);
  }

  /** Not before the last call has left, because a session that is closing cannot ping. */
  private hangUp(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.destroy(), FAREWELL_MS).unref();
    this.session.close();
  }

  private become(state: Line["state"]): void {
    const was = this.state;
    this.state = state;
    this.onChange(this, was);
  }
}
