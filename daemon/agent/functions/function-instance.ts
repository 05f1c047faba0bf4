import { messageOf } from "../../../apis/problem.ts";
import { formatSize } from "../../../apis/schema/units.ts";
import { LONGEST_TIMER_MS } from "../../../apis/waiting.ts";
import type { Stir } from "../../ingress/orders.ts";
import type { InstanceReport } from "../../services/reports.ts";
import { describeEnd } from "../services/ending.ts";
import { BACKOFF, backOffMs, Instance, PULSE_EVERY_MS, type Offer } from "../services/instance.ts";
import type { Specialiser } from "./specialiser.ts";

/** After a request has timed out, those that wait for its verdict must not wait long. */
const DOUBT_PING_MS = 500;
/** Of a request's timeout, which began at its ingress node. */
const SHARE_WAITED_HERE = 0.5;
/** Finds an endless loop whose client has left before its timeout. */
const PING_EVERY_MS = 5000;
const GRACE_OF_THE_IDLE_MS = 1000;
const STUCK = "it was stuck, and did not answer a ping";

/** A place for a Function on this node. It has a process only while it is awake. */
export class FunctionInstance extends Instance<Specialiser> {
  private stirred: Stir | undefined;
  /** How many of its lives in a row have been cut short. */
  private mishaps = 0;

  stir(stir: Stir): void {
    this.stirred = stir;
    this.changed.notify();
    if (this.phase === "stopping") this.inBackground(this.offer(undefined));
  }

  protected async live(signal: AbortSignal): Promise<void> {
    const { launcher, dossier } = this;
    if (this.phase !== "resting") {
      if (!this.phase) await dossier.note({});
      if (this.failures === 0 && !dossier.kept.secrets) await this.enter("preloading");
      await launcher.preload();
      if (!dossier.kept.wasReady && this.mayRest) await dossier.note({ wasReady: true });
    }
    // One whose code has failed to load is tried on, so that its status is true.
    if (this.failures === 0 && (this.mayRest || this.phase === "resting")) await this.sleep(signal);
    if (this.isCalledOff(signal)) return;

    await this.wake();
    const wokenAt = performance.now();
    const reason = await this.watch(signal);
    if (this.isCalledOff(signal)) return;

    if (reason === undefined || performance.now() - wokenAt > BACKOFF.forgottenAfterMs)
      this.mishaps = 0;
    if (reason !== undefined) {
      this.mishaps += 1;
      this.inBackground(dossier.note({ restarts: dossier.kept.restarts + 1 }));
    }
    this.stirred = undefined;
    await this.enter("resting", reason && dossier.masked(reason));
    // Requests that have come since it ended stir it anew.
    await this.repeatOffer();
    await launcher.stop(reason === undefined ? GRACE_OF_THE_IDLE_MS : 0);
  }

  protected override offerIn(phase: InstanceReport["phase"]): Offer | undefined {
    if (phase === "resting") return {};
    const offer = super.offerIn(phase);
    return offer && { ...offer, stuckAfterMs: SHARE_WAITED_HERE * this.launcher.timeoutMs };
  }

  private get mayRest(): boolean {
    return this.dossier.kept.assignment.patience?.restAfterMs !== undefined;
  }

  /** A request ends it at once, also when it is backing off after a crash. */
  private async sleep(signal: AbortSignal): Promise<void> {
    await this.enter("resting", this.reason);
    const isOver = (): boolean => this.stirred === "wanted" || this.isCalledOff(signal);
    if (this.mishaps > 0) await this.changed.until(isOver, backOffMs(this.mishaps), signal);
    const isNeeded = (): boolean => isOver() || !this.mayRest;
    while (!isNeeded()) await this.changed.until(isNeeded, LONGEST_TIMER_MS, signal);
  }

  private async wake(): Promise<void> {
    const { launcher, dossier } = this;
    await launcher.stop(0);
    try {
      await launcher.start((log) => this.inBackground(dossier.addLife(log)));
    } catch (error) {
      await launcher.stop(0);
      throw error;
    }
    this.failures = 0;
    if (!dossier.kept.wasReady) this.inBackground(dossier.note({ wasReady: true }));
    await this.enter("ready");
  }

  /** Returns why it has to be ended, or nothing if it has been idle or is called off. */
  private async watch(signal: AbortSignal): Promise<string | undefined> {
    const { launcher, dossier } = this;
    const ping = { dueAt: performance.now() + PING_EVERY_MS, hasFailed: false };
    let idleCheckAt = 0;
    while (!this.isCalledOff(signal)) {
      const { generic, endpoint, timeoutMs } = launcher;
      if (!generic || !endpoint) return "it was taken off its Network";
      if (!launcher.isRunning) {
        await this.offer({});
        return describeEnd(generic.sandbox.log, (text) => dossier.masked(text));
      }
      if (ping.hasFailed || !(await this.dispelDoubt())) return STUCK;
      if (this.parts.isolation === "process" && generic.sandbox.memory > this.spec.memory) {
        return `it took more than its ${formatSize(this.spec.memory)} of memory`;
      }
      if (performance.now() >= ping.dueAt) {
        ping.dueAt = Infinity;
        void generic.isAnswering(timeoutMs + DOUBT_PING_MS).then((isWell) => {
          Object.assign(ping, { dueAt: performance.now() + PING_EVERY_MS, hasFailed: !isWell });
        });
      }
      const { token, patience: { restAfterMs } = {} } = dossier.kept.assignment;
      if (restAfterMs !== undefined && performance.now() >= idleCheckAt) {
        const waitMs = await this.parts.gateway.rest(token, restAfterMs);
        if (waitMs === 0) return undefined;
        idleCheckAt = performance.now() + Math.min(waitMs, PING_EVERY_MS);
      }
      await this.enter("ready");
      const hasNews = (): boolean => this.stirred === "doubted" || this.isCalledOff(signal);
      await this.changed.until(hasNews, PULSE_EVERY_MS, signal);
    }
    return undefined;
  }

  /** A request may time out because it waits for something, and then the instance is not to blame. */
  private async dispelDoubt(): Promise<boolean> {
    if (this.stirred !== "doubted") return true;
    this.stirred = undefined;
    if (!(await this.launcher.generic?.isAnswering(DOUBT_PING_MS))) return false;
    await this.repeatOffer();
    return true;
  }

  /** For what no request should wait for. */
  private inBackground(work: Promise<void>): void {
    work.catch((error: unknown) => {
      this.parts.log.warn({ reason: messageOf(error) }, "cannot note a change to an instance");
    });
  }
}
