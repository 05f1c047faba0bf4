import { setMaxListeners } from "node:events";
import { asProblem } from "../apis/problem.ts";
import { pause } from "../apis/waiting.ts";
import type { ControlPeer } from "./control-peer.ts";
import type { Gossip } from "./gossip/index.ts";
import type { Home } from "./home/home.ts";
import type { Log } from "./log.ts";

const IDLE_CHECK_MS = 3_600_000;
const RETRY_PAUSE_MS = 5000;

/** Runs a control peer for as long as this node has that role, which may come and go. */
export class ControlRole {
  private readonly home: Home;
  private readonly gossip: Gossip;
  private readonly log: Log;
  private readonly stopping = new AbortController();
  private peer: ControlPeer | undefined;

  constructor(home: Home, gossip: Gossip, log: Log) {
    this.home = home;
    this.gossip = gossip;
    this.log = log;
  }

  /** Undefined on a node that is no control peer. */
  get isWell(): boolean | undefined {
    return this.home.isControl ? (this.peer?.isWell() ?? false) : undefined;
  }

  /**
   * Throws if a control peer cannot start. One that was promoted is started by `run`, and tried
   * again, since its agent has to stay up to hear of its demotion.
   */
  async start(): Promise<void> {
    if (this.home.isControl && !this.home.settings.wasPromoted) await this.startPeer();
  }

  /** Resolves once it has been stopped; rejects if the peer cannot go on. */
  async run(): Promise<void> {
    const { home, log } = this;
    const { signal } = this.stopping;
    for (;;) {
      await this.peer?.ended;
      this.peer = undefined;
      if (signal.aborted) return;
      if (!home.isControl) home.dropControlFiles();
      if (!(await home.changed.until(() => home.isControl, IDLE_CHECK_MS, signal))) continue;
      await this.startPeer().catch(async (error: unknown) => {
        if (signal.aborted || !home.isControl) return;
        const { message: reason, remedy } = asProblem(error);
        log.error({ reason, remedy }, "cannot become a control peer, and will try again");
        await pause(RETRY_PAUSE_MS, signal);
      });
    }
  }

  stop(): void {
    this.stopping.abort();
  }

  private async startPeer(): Promise<void> {
    const { home, gossip, log } = this;
    const { startControlPeer } = await import("./control-peer.ts");
    const term = new AbortController();
    setMaxListeners(0, term.signal);
    const end = (): void => term.abort();
    this.stopping.signal.addEventListener("abort", end, { signal: term.signal });
    const unsubscribe = home.changed.subscribe(() => home.isControl || end());
    term.signal.addEventListener("abort", unsubscribe);
    if (this.stopping.signal.aborted) end();
    try {
      this.peer = await startControlPeer(home, gossip, term.signal, log);
    } catch (error) {
      end();
      throw error;
    }
  }
}
