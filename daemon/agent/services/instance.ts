import { joinHostPort, type Endpoint } from "../../../apis/address.ts";
import { Component, type Check, type ComponentSpec } from "../../../apis/kinds/component.ts";
import { asProblem, hasCode, messageOf } from "../../../apis/problem.ts";
import { formatDuration } from "../../../apis/schema/units.ts";
import { Notifier, pause } from "../../../apis/waiting.ts";
import type { Gateway } from "../../ingress/gateway.ts";
import type { LocalInstance } from "../../ingress/orders.ts";
import type { Log } from "../../log.ts";
import { LONGEST_REASON } from "../../network/messages.ts";
import { TOO_SLOW, type InstanceReport } from "../../services/reports.ts";
import { specIn } from "../../state/world.ts";
import type { Dossier } from "./dossier.ts";
import { Launcher, type LauncherParts } from "./launcher.ts";
import { SPREAD_MS } from "./lodging.ts";
import { probe } from "./probe.ts";

const BACKOFF = { firstMs: 250, longestMs: 30_000, forgottenAfterMs: 30_000 };
const START_POLL = { soonestMs: 10, latestMs: 500, shareOfWait: 0.1 };
const PULSE_EVERY_MS = 200;
/** The line that says how a program has ended comes a moment after. */
const LAST_WORDS = { patienceMs: 700, pollMs: 20, bytes: 400 };
/** One that has failed its checks is unlikely to heed SIGTERM. */
const GRACE_OF_THE_FAILED_MS = 2000;

export interface InstanceParts extends LauncherParts {
  gateway: Gateway;
  onChange: (service: string) => void;
  log: Log;
}

/** Keeps one instance running and checked until it is retired. Stopping this leaves it running. */
export class Instance {
  readonly dossier: Dossier;
  private readonly parts: InstanceParts;
  private readonly spec: ComponentSpec;
  private readonly launcher: Launcher;
  private readonly changed = new Notifier();
  /** Undefined until a new daemon has had its first look at a program that runs. */
  private phase: InstanceReport["phase"] | undefined;
  private failures = 0;
  private reason: string | undefined;
  private told = "";
  /** It stays in rotation while those that take over come into it. */
  private servesUntil = 0;
  private offered: LocalInstance | undefined;

  constructor(parts: InstanceParts, dossier: Dossier) {
    this.parts = parts;
    this.dossier = dossier;
    this.spec = specIn(Component, { body: dossier.kept.assignment.component });
    this.launcher = new Launcher(parts, dossier, this.spec);
  }

  get report(): InstanceReport | undefined {
    const { phase, failures, reason } = this;
    const { assignment, restarts, wasReady } = this.dossier.kept;
    const { endpoint, lodging } = this.launcher;
    const address =
      endpoint && (lodging ? endpoint.host : joinHostPort(endpoint.host, endpoint.port));
    const { isolation } = this.parts;
    const { number } = assignment;
    const history = { restarts, failures, reason, wasReady };
    return phase && { number, phase, isolation, address: address ?? "", ...history };
  }

  async setServing(isServing: boolean): Promise<void> {
    const { assignment } = this.dossier.kept;
    if (assignment.isServing === isServing) return;
    this.servesUntil = performance.now() + SPREAD_MS;
    await this.dossier.note({ assignment: { ...assignment, isServing } });
    await this.updateRotation();
  }

  async retire(): Promise<void> {
    if (this.dossier.kept.isRetiring) return;
    const noting = this.dossier.note({ isRetiring: true });
    this.changed.notify();
    await noting;
  }

  /** Returns when the signal fires, or once it has been retired and taken down. */
  async run(signal: AbortSignal): Promise<void> {
    const isStopping = (): boolean => signal.aborted;
    await this.launcher.resume();
    while (!isStopping() && this.dossier.kept.goneAt === undefined) {
      try {
        await (this.dossier.kept.isRetiring ? this.takeDown(signal) : this.live(signal));
      } catch (error) {
        if (isStopping()) return;
        // Without a quorum nothing is wrong with the instance, which has only to wait.
        const isOutage = hasCode(error, "NoQuorum", "Unreachable");
        await this.backOff(asProblem(error).message, signal, isOutage ? 0 : 1);
      }
    }
  }

  private async live(signal: AbortSignal): Promise<void> {
    const { launcher, dossier } = this;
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
      const loss = await this.loss(signal);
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
      const loss = await this.loss(signal);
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

  private async loss(signal: AbortSignal): Promise<string | undefined> {
    const { launcher, dossier } = this;
    if (launcher.isRunning) return launcher.endpoint ? undefined : "it was taken off its Network";
    await this.offer(undefined);
    const lastLines = (): string[] =>
      dossier.output(undefined, LAST_WORDS.bytes).text.trimEnd().split("\n");
    const giveUpAt = performance.now() + LAST_WORDS.patienceMs;
    while (!lastLines().at(-1)?.startsWith("tend: ") && performance.now() < giveUpAt) {
      await this.rest(LAST_WORDS.pollMs, signal);
      if (this.isCalledOff(signal)) break;
    }
    return describeEnd(lastLines());
  }

  private async backOff(reason: string, signal: AbortSignal, failures: number): Promise<void> {
    const { service, number } = this.dossier.kept.assignment;
    const shown = this.dossier.masked(reason);
    this.failures += failures;
    this.parts.log[this.failures > 1 ? "debug" : "warn"](
      { service, number, reason: shown },
      "an instance has failed",
    );
    await this.enter("failing", shown).catch((error: unknown) => {
      this.parts.log.warn({ service, number, reason: messageOf(error) }, "cannot note a failure");
    });
    const { firstMs, longestMs } = BACKOFF;
    const { isRetiring } = this.dossier.kept;
    const waitMs = Math.min(firstMs * 2 ** Math.max(this.failures - 1, 0), longestMs);
    await this.changed.until(() => this.dossier.kept.isRetiring !== isRetiring, waitMs, signal);
  }

  private async takeDown(signal: AbortSignal): Promise<void> {
    const { launcher, dossier, offered, spec } = this;
    const { gateway } = this.parts;
    if (this.phase === "ready" && launcher.lodging) await pause(SPREAD_MS, signal);
    const giveUpAt = performance.now() + spec.stopTimeout;
    const wasCalled = this.phase === "ready" || this.phase === undefined;
    await this.enter("stopping");
    if (offered) {
      await this.offer(offered.address, true);
      await gateway.drain(dossier.kept.assignment.token, spec.stopTimeout);
      if (signal.aborted) return;
      await this.offer(undefined);
    }
    if (wasCalled && launcher.isRunning) await launcher.lodging?.awaitCallers(giveUpAt, signal);
    if (!(await launcher.stop(spec.stopTimeout, signal))) return;
    await launcher.vacate();
    await dossier.close();
  }

  private async enter(phase: InstanceReport["phase"], reason?: string): Promise<void> {
    // The gateway is told first, so that no request comes for it before it can be served.
    if (phase !== "stopping")
      await this.offer(phase === "ready" ? this.launcher.endpoint : undefined);
    [this.phase, this.reason] = [phase, reason?.slice(0, LONGEST_REASON)];
    await this.updateRotation();
    const report = JSON.stringify(this.report);
    if (report !== this.told) this.parts.onChange(this.dossier.kept.assignment.service);
    this.told = report;
  }

  private async updateRotation(): Promise<void> {
    const { phase } = this;
    if (!phase) return;
    const isServing =
      this.dossier.kept.assignment.isServing || performance.now() < this.servesUntil;
    const idleness = isServing ? undefined : "its version has no traffic";
    await this.launcher.lodging?.keepOut(phase === "ready" ? idleness : `it is ${phase}`);
  }

  private async offer(address: Endpoint | undefined, isDraining = false): Promise<void> {
    const { token, service, version } = this.dossier.kept.assignment;
    const { protocol } = this.spec;
    const offered = address && { service, version, address, protocol, isDraining };
    if (JSON.stringify(offered) === JSON.stringify(this.offered)) return;
    this.offered = offered;
    await this.parts.gateway.order({ instances: new Map([[token, offered ?? null]]) });
  }

  private isCalledOff(signal: AbortSignal): boolean {
    return signal.aborted || this.dossier.kept.isRetiring === true;
  }

  private async rest(milliseconds: number, signal: AbortSignal): Promise<void> {
    await this.changed.until(() => this.isCalledOff(signal), milliseconds, signal);
  }
}

/** From the end of its log, whose last line is tend's own if it says how the program ended. */
function describeEnd(lines: string[]): string {
  const [, ending] = /^tend: (.*)/.exec(lines.at(-1) ?? "") ?? [];
  const own = lines.slice(0, ending === undefined ? undefined : -1);
  const last = own.slice(own.findLastIndex((line) => line.startsWith("tend: ")) + 1);
  const words = last
    .map((line) => line.trim())
    .filter(Boolean)
    .join(" | ");
  return `it ${ending ?? "has ended"}${words === "" ? "" : `, after printing: ${words}`}`;
}
