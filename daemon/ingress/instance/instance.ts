import { connect } from "node:net";
import type { Pool } from "undici";
import { Notifier, pause } from "../../../apis/waiting.ts";
import { Line } from "../http2/line.ts";
import type { Limits } from "../limits.ts";
import { type Call, ignore, type Parcel, type Receiver, type Upstream } from "../messages.ts";
import type { LocalInstance } from "../orders.ts";
import { H2cCall } from "./h2c-call.ts";
import { createPool, Http1Call } from "./http1-call.ts";

/** How long others are preferred to one that could not be connected to. */
const SHUN_MS = 1000;

/** An instance on this node, with the connections to it. */
export class Instance implements Upstream {
  spec: LocalInstance;
  private readonly limits: Limits;
  private readonly lines = new Set<Line>();
  private readonly idle = new Notifier();
  private pool: Pool | undefined;
  private underWay = 0;
  private served = 0;
  private shunnedUntil = 0;

  constructor(spec: LocalInstance, limits: Limits) {
    this.spec = spec;
    this.limits = limits;
  }

  /** One that is not is a last resort. */
  get isFit(): boolean {
    return !this.spec.isDraining && performance.now() >= this.shunnedUntil;
  }

  send(parcel: Parcel, receiver: Receiver): Call {
    const { kind } = parcel.request;
    const isHttp2 = kind === "grpc" || (kind === "plain" && this.spec.protocol === "h2c");
    const call = isHttp2 ? this.sendHttp2(parcel, receiver) : this.sendHttp1(parcel, receiver);
    this.underWay += 1;
    this.served += 1;
    return {
      resume: () => call.resume(),
      close: () => {
        call.close();
        if (--this.underWay === 0 && this.spec.isDraining) this.idle.notify();
      },
    };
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
  disconnect(): void {
    this.pool?.close().catch(ignore);
    this.pool = undefined;
    for (const line of [...this.lines]) line.retire();
  }

  private sendHttp1(parcel: Parcel, receiver: Receiver): Call {
    this.pool ??= createPool(this.spec.address, this.limits.instanceConnectMs);
    return new Http1Call(receiver, this.shun).send(this.pool, parcel);
  }

  private sendHttp2(parcel: Parcel, receiver: Receiver): Call {
    const line = [...this.lines].find(({ hasRoom }) => hasRoom) ?? this.dial();
    const call = new H2cCall(line, parcel, receiver);
    line.board(call);
    return call;
  }

  private dial(): Line {
    const socket = connect({ ...this.spec.address, noDelay: true });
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
