import { joinHostPort } from "../../../apis/address.ts";
import type { ComponentSpec } from "../../../apis/kinds/component.ts";
import { asProblem, messageOf } from "../../../apis/problem.ts";
import { Notifier, pause } from "../../../apis/waiting.ts";
import { isOutage } from "../../../client/connection.ts";
import type { Gateway } from "../../ingress/gateway.ts";
import type { LocalInstance } from "../../ingress/orders.ts";
import type { Log } from "../../log.ts";
import { LONGEST_REASON } from "../../node-reports.ts";
import type { Assignment } from "../../services/entries.ts";
import type { InstanceReport } from "../../services/reports.ts";
import type { Dossier } from "./dossier.ts";
import type { Launcher, LauncherParts } from "./launcher.ts";
import { SPREAD_MS } from "./lodging.ts";

export const BACKOFF = { firstMs: 250, longestMs: 30_000, forgottenAfterMs: 30_000 };
export const PULSE_EVERY_MS = 200;

export interface InstanceParts extends LauncherParts {
  gateway: Gateway;
  onChange: (service: string) => void;
  log: Log;
}

export type Offer = Pick<LocalInstance, "address" | "stuckAfterMs">;

/** Keeps one instance in service until it is retired, and the gateway and the cluster told of it. */
export abstract class Instance<Means extends Launcher = Launcher> {
  readonly dossier: Dossier;
  protected readonly parts: InstanceParts;
  protected readonly spec: ComponentSpec;
  protected readonly launcher: Means;
  protected readonly changed = new Notifier();
  /** Undefined until a new daemon has had its first look at a program that runs. */
  protected phase: InstanceReport["phase"] | undefined;
  protected failures = 0;
  protected reason: string | undefined;
  private told = "";
  /** It stays in rotation while those that take over come into it. */
  private servesUntil = 0;
  private offered: LocalInstance | undefined;

  constructor(parts: InstanceParts, launcher: Means) {
    this.parts = parts;
    this.dossier = launcher.dossier;
    this.spec = launcher.spec;
    this.launcher = launcher;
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

  /** Takes those parts of its assignment that may change. */
  async heed({ isServing, patience }: Assignment): Promise<void> {
    const { assignment: before } = this.dossier.kept;
    const assignment = { ...before, isServing, patience };
    if (JSON.stringify(assignment) === JSON.stringify(before)) return;
    if (before.isServing) this.servesUntil = performance.now() + SPREAD_MS;
    const noting = this.dossier.note({ assignment });
    this.changed.notify();
    await noting;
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
    while (!isStopping() && this.dossier.kept.goneAt === undefined) {
      try {
        await (this.dossier.kept.isRetiring ? this.takeDown(signal) : this.live(signal));
      } catch (error) {
        if (isStopping()) return;
        // Without a quorum nothing is wrong with the instance, which has only to wait.
        await this.backOff(asProblem(error).message, signal, isOutage(error) ? 0 : 1);
      }
    }
  }

  /** From its start until it has to be started afresh, or is called off. */
  protected abstract live(signal: AbortSignal): Promise<void>;

  protected async backOff(reason: string, signal: AbortSignal, failures: number): Promise<void> {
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
    const { isRetiring } = this.dossier.kept;
    const waitMs = backOffMs(this.failures);
    await this.changed.until(() => this.dossier.kept.isRetiring !== isRetiring, waitMs, signal);
  }

  private async takeDown(signal: AbortSignal): Promise<void> {
    const { launcher, dossier, offered, spec } = this;
    const { gateway } = this.parts;
    if (this.phase === "ready" && launcher.lodging) await pause(SPREAD_MS, signal);
    const giveUpAt = performance.now() + spec.stopTimeout;
    const wasCalled = this.phase === "ready" || this.phase === undefined;
    await this.enter("stopping");
    if (offered?.address) {
      await this.offer({ address: offered.address }, true);
      await gateway.drain(dossier.kept.assignment.token, spec.stopTimeout);
      if (signal.aborted) return;
    }
    await this.offer(undefined);
    if (wasCalled && launcher.isRunning) await launcher.lodging?.awaitCallers(giveUpAt, signal);
    if (!(await launcher.stop(spec.stopTimeout, signal))) return;
    await launcher.vacate();
    await dossier.close();
  }

  protected async enter(phase: InstanceReport["phase"], reason?: string): Promise<void> {
    // The gateway is told first, so that no request comes for it before it can be served.
    if (phase !== "stopping") await this.offer(this.offerIn(phase));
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

  protected offerIn(phase: InstanceReport["phase"]): Offer | undefined {
    const address = phase === "ready" ? this.launcher.endpoint : undefined;
    return address && { address };
  }

  protected async offer(offer: Offer | undefined, isDraining = false): Promise<void> {
    const { service, version } = this.dossier.kept.assignment;
    const { protocol } = this.spec;
    const offered = offer && { ...offer, service, version, protocol, isDraining };
    if (JSON.stringify(offered) === JSON.stringify(this.offered)) return;
    this.offered = offered;
    await this.repeatOffer();
  }

  protected async repeatOffer(): Promise<void> {
    const { token } = this.dossier.kept.assignment;
    await this.parts.gateway.order({ instances: new Map([[token, this.offered ?? null]]) });
  }

  protected isCalledOff(signal: AbortSignal): boolean {
    return signal.aborted || this.dossier.kept.isRetiring === true;
  }

  protected async rest(milliseconds: number, signal: AbortSignal): Promise<void> {
    await this.changed.until(() => this.isCalledOff(signal), milliseconds, signal);
  }
}

export function backOffMs(failures: number): number {
  return Math.min(BACKOFF.firstMs * 2 ** Math.max(failures - 1, 0), BACKOFF.longestMs);
}
