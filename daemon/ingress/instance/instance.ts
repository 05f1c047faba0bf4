import { connect } from "node:net";
import { isDeepStrictEqual } from "node:util";
import type { Pool } from "undici";
import type { Endpoint } from "../../../apis/address.ts";
import { Notifier, pause } from "../../../apis/waiting.ts";
import { Line } from "../http2/line.ts";
import type { Limits } from "../limits.ts";
import { type Call, ignore, type Parcel, type Receiver, type Upstream } from "../messages.ts";
import type { LocalInstance, Stir } from "../orders.ts";
import { H2cCall } from "./h2c-call.ts";
import { createPool, Http1Call } from "./http1-call.ts";
import { WaitingCall } from "./waiting-call.ts";

/** How long others are preferred to one that could not be connected to. */
const SHUN_MS = 1000;

/** An instance on this node, with the connections to it. */
export class Instance implements Upstream {
  spec: LocalInstance;
  private readonly limits: Limits;
  private readonly onStir: (stir: Stir) => void;
  private readonly waiting = new Set<WaitingCall>();
  private readonly lines = new Set<Line>();
  private readonly idle = new Notifier();
  private pool: Pool | undefined;
  private underWay = 0;
  private served = 0;
  private shunnedUntil = 0;
  private lastUsedAt = performance.now();
  /** Whether requests wait although it has an address. */
  private isHeld = false;

  constructor(spec: LocalInstance, limits: Limits, onStir: (stir: Stir) => void) {
    this.spec = spec;
    this.limits = limits;
    this.onStir = onStir;
  }

  /** One that is not is a last resort. */
  get isFit(): boolean {
    return !this.spec.isDraining && performance.now() >= this.shunnedUntil;
  }

  /** Also lets the requests go on that have waited, if it now has an address. */
  take(spec: LocalInstance): void {
    const { address } = spec;
    if (!isDeepStrictEqual(address, this.spec.address)) {
      this.disconnect();
      this.shunnedUntil = 0;
      this.lastUsedAt = performance.now();
    }
    this.spec = spec;
    this.isHeld = false;
    for (const call of [...this.waiting]) {
      if (address) call.proceedAs(this.call(address, call.parcel, call.receiver));
    }
    if (this.waiting.size > 0) this.onStir("wanted");
  }

  send(parcel: Parcel, receiver: Receiver): Call {
    const { address } = this.spec;
    const call =
      address && !this.isHeld ? this.call(address, parcel, receiver) : this.wait(parcel, receiver);
    const sentAt = performance.now();
    this.underWay += 1;
    this.served += 1;
    return {
      resume: () => call.resume(),
      close: () => {
        call.close();
        this.lastUsedAt = performance.now();
        const { stuckAfterMs = Infinity } = this.spec;
        if (!receiver.hasAnswer && this.lastUsedAt - sentAt >= stuckAfterMs) this.doubt();
        if (--this.underWay === 0 && this.spec.isDraining) this.idle.notify();
      },
    };
  }

  /** If it has been idle for so long, it gets no request until its next order. Else says how long to wait. */
  rest(idleMs: number): number {
    const restMs = this.underWay > 0 ? idleMs : this.lastUsedAt + idleMs - performance.now();
    if (restMs <= 0) this.take({ ...this.spec, address: undefined });
    return Math.max(restMs, 0);
  }

  /** For good. Those that wait for it go elsewhere. */
  dismiss(): void {
    this.disconnect();
    for (const call of [...this.waiting]) call.strand();
  }

  /** Resolves once it has had nothing to do for a while, or when the signal fires. */
  async untilQuiet(timeoutMs: number, signal: AbortSignal): Promise<void> {
    const giveUpAt = performance.now() + timeoutMs;
    const restMs = (): number => giveUpAt - performance.now();
    while (restMs() > 0 && !signal.aborted) {
      await this.idle.until(() => this.underWay === 0, restMs(), signal);
      const { served } = this;
      await pause(Math.min(this.limits.drainQuietMs, restMs()), signal);
      if (this.served === served) return;
    }
  }

  /** Closes each connection as soon as it is idle, so that none holds up the instance's exit. */
  private disconnect(): void {
    this.pool?.close().catch(ignore);
    this.pool = undefined;
    for (const line of [...this.lines]) line.retire();
  }

  private wait(parcel: Parcel, receiver: Receiver): Call {
    if (this.waiting.size === 0 && !this.isHeld) this.onStir("wanted");
    return new WaitingCall(parcel, receiver, this.waiting);
  }

  private doubt(): void {
    if (this.isHeld || !this.spec.address) return;
    this.isHeld = true;
    this.onStir("doubted");
  }

  private call(address: Endpoint, parcel: Parcel, receiver: Receiver): Call {
    const { kind } = parcel.request;
    if (kind === "grpc" || (kind === "plain" && this.spec.protocol === "h2c")) {
      const line = [...this.lines].find(({ hasRoom }) => hasRoom) ?? this.dial(address);
      const call = new H2cCall(line, parcel, receiver);
      line.board(call);
      return call;
    }
    this.pool ??= createPool(address, this.limits.instanceConnectMs);
    return new Http1Call(receiver, this.shun).send(this.pool, parcel);
  }

  private dial(address: Endpoint): Line {
    const socket = connect({ ...address, noDelay: true });
    const timer = setTimeout(() => socket.destroy(), this.limits.instanceConnectMs).unref();
    socket.once("connect", () => clearTimeout(timer));
    const line = new Line(socket, ({ state, isGarbled }, was) => {
      if (state !== "open") this.lines.delete(line);
      if (state === "closed" && was === "opening" && !isGarbled) this.shun();
    });
    this.lines.add(line);
    return line;
  }

  private readonly shun = (): void => {
    this.shunnedUntil = performance.now() + SHUN_MS;
  };
}
