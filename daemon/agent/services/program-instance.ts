import type { Check } from "../../../apis/kinds/component.ts";
import { formatDuration } from "../../../apis/schema/units.ts";
import { TOO_SLOW } from "../../services/reports.ts";
import { describeEnd } from "./ending.ts";
import { BACKOFF, Instance, PULSE_EVERY_MS } from "./instance.ts";
import { probe } from "./probe.ts";
import type { ProgramLauncher } from "./program-launcher.ts";

const START_POLL = { soonestMs: 10, latestMs: 500, shareOfWait: 0.1 };
/** One that has failed its checks is unlikely to heed SIGTERM. */
const GRACE_OF_THE_FAILED_MS = 2000;

/** Keeps a Component's program running and checked. Stopping this leaves it running. */
export class ProgramInstance extends Instance<ProgramLauncher> {
  protected async live(signal: AbortSignal): Promise<void> {
    const { launcher, dossier } = this;
    await launcher.resume();
    if (!launcher.isRunning) {
      if (this.failures === 0) await this.enter("preloading");
      await dossier.note({});
      await launcher.preload();
      if (this.isCalledOff(signal)) return;
      await launcher.start();
      await this.enter("starting", this.reason);
    }
    const reason = (await this.awaitReadiness(signal)) ?? (await this.watch(signal));
    if (reason === undefined) return;

    await this.enter("unready", reason);
    if (launcher.isRunning && !(await launcher.stop(GRACE_OF_THE_FAILED_MS, signal))) return;
    await dossier.note({ restarts: dossier.kept.restarts + 1 });
    await this.backOff(reason, signal, 1);
  }

  /** This and `watch` return why it has to be started afresh, if it does. */
  private async awaitReadiness(signal: AbortSignal): Promise<string | undefined> {
    const { readiness, startTimeout } = this.spec;
    const startedAt = performance.now();
    while (!this.isCalledOff(signal)) {
      const loss = await this.loss();
      if (loss !== undefined) return loss;
      const failure = await this.check(readiness);
      if (failure === undefined) {
        if (!this.dossier.kept.wasReady) await this.dossier.note({ wasReady: true });
        await this.enter("ready");
        return undefined;
      }
      const waitedMs = performance.now() - startedAt;
      if (waitedMs > startTimeout) return `${TOO_SLOW} ${formatDuration(startTimeout)}: ${failure}`;
      if (!this.phase) await this.enter("starting");
      const { soonestMs, latestMs, shareOfWait } = START_POLL;
      await this.rest(Math.min(soonestMs + waitedMs * shareOfWait, latestMs), signal);
    }
    return undefined;
  }

  private async watch(signal: AbortSignal): Promise<string | undefined> {
    const { readiness, liveness } = this.spec;
    const readyAt = performance.now();
    const [ready, alive] = [readiness, liveness].map((check) => check && this.series(check));
    while (!this.isCalledOff(signal)) {
      const loss = await this.loss();
      if (loss !== undefined) return loss;
      const [unreadiness, death] = await Promise.all([ready?.(), alive?.()]);
      if (death !== undefined) return `its liveness check failed: ${death}`;
      if (performance.now() - readyAt > BACKOFF.forgottenAfterMs) this.failures = 0;
      await this.enter(unreadiness === undefined ? "ready" : "unready", unreadiness);
      await this.rest(PULSE_EVERY_MS, signal);
    }
    return undefined;
  }

  /** Makes a check whenever it is due, and gives the reason once too many in a row have failed. */
  private series(check: Check): () => Promise<string | undefined> {
    let dueAt = performance.now() + check.every;
    let failed: string[] = [];
    return async () => {
      if (performance.now() >= dueAt) {
        const failure = await this.check(check);
        failed = failure === undefined ? [] : [failure, ...failed].slice(0, check.failures);
        dueAt = performance.now() + check.every;
      }
      return failed.length >= check.failures ? failed[0] : undefined;
    };
  }

  private async check(check: Check): Promise<string | undefined> {
    const { endpoint } = this.launcher;
    return endpoint ? probe(endpoint, check, this.spec.protocol) : "it has no address";
  }

  private async loss(): Promise<string | undefined> {
    const { launcher, dossier } = this;
    if (launcher.isRunning) return launcher.endpoint ? undefined : "it was taken off its Network";
    await this.offer(undefined);
    return describeEnd(dossier.log, (text) => dossier.masked(text));
  }
}
