// Takes one deploy from its lock to its end. What it remembers is only clocks and counts, which a
// new leader starts afresh.
import { formatDuration } from "../../apis/schema/units.ts";
import { describeSplit, isSameSplit, versionsIn, type Weights } from "../../apis/traffic.ts";
import type { Leadership } from "../controllers/controller.ts";
import type { Tally } from "../ingress/orders.ts";
import { isFinished, runStatus } from "../runs/run-records.ts";
import { parseRecord, splitId } from "../state/records.ts";
import { canvass } from "./canvass.ts";
import { failed, succeeded } from "./deploy-record.ts";
import { ErrorWatch } from "./error-watch.ts";
import type { Deploy, RosterRecord } from "./records.ts";
import type { Obstacle, Survey } from "./survey.ts";

/** Longer than a caller takes to find another control peer. */
const ABANDONED_AFTER_MS = 8000;
/** What is lacking may be on its way, if it was applied along with the Service. */
const LACK_PATIENCE_MS = 3000;
const JOIN_PATIENCE_MS = 60_000;
/** For all that has no limit of its own, such as a node that never takes its instance up. */
const STEP_LIMIT_MS = 1_800_000;
const MOST_FAILED_STARTS = 5;
const COUNT_EVERY_MS = 1000;

export interface Move {
  roster: RosterRecord;
  /** Set if it needs a new node for so many instances. */
  lacking?: number;
}

export class Conductor {
  readonly deploy: string;
  private readonly leadership: Leadership;
  private readonly id: string;
  private readonly errors: ErrorWatch | undefined;
  /** Since when each of a few things has been as it is. */
  private readonly clocks = new Map<string, { value: unknown; since: number }>();
  private counting: Promise<void> | undefined;
  /** When the latest count that is complete was begun. */
  private countedAt = -Infinity;

  constructor(leadership: Leadership, id: string, { id: deploy, watch }: Deploy) {
    this.leadership = leadership;
    this.id = id;
    this.deploy = deploy;
    this.errors = watch && new ErrorWatch(watch.version);
  }

  advance(survey: Survey, deploy: Deploy, canGrow: boolean): Move {
    const { roster } = survey;
    const [step = deploy.to] = deploy.steps;
    const sign = this.leadership.state.cache.attendances.row(this.id)?.modRevision;
    if (deploy.isAttended && this.timeAs("attended", sign) > ABANDONED_AFTER_MS) {
      return { roster: failed(roster, deploy, "whoever had started it went away") };
    }
    this.count();
    if (deploy.watch && isSameSplit(step, roster.traffic)) {
      return { roster: this.watch(survey, deploy, deploy.watch) };
    }

    const obstacle = survey.obstacleTo(step);
    const stepMs = this.timeAs("step", deploy.steps.length);
    const lackMs = this.timeAs("lack", obstacle?.lacking);
    if (!obstacle) return { roster: this.publish(roster, deploy, step) };
    if (stepMs > STEP_LIMIT_MS || this.isHopeless(obstacle)) {
      return { roster: failed(roster, deploy, obstacle.message) };
    }
    if (!obstacle.lacking || lackMs < LACK_PATIENCE_MS) {
      return { roster: saying(roster, deploy, obstacle.message) };
    }
    return this.seekRoom(roster, deploy, obstacle, canGrow);
  }

  private isHopeless({ failures = 0, isTooSlow = false }: Obstacle): boolean {
    return isTooSlow || failures >= MOST_FAILED_STARTS;
  }

  private publish(roster: RosterRecord, deploy: Deploy, step: Weights): RosterRecord {
    if (!deploy.watch) {
      if (deploy.steps.length <= 1) return succeeded(roster, deploy);
      return { ...roster, traffic: step, deploy: { ...deploy, steps: deploy.steps.slice(1) } };
    }
    // Counts are differences, so the first must be in before the version gets a request.
    if (this.countedAt === -Infinity) return roster;
    this.errors?.beginStep();
    return { ...roster, traffic: step };
  }

  private watch(
    survey: Survey,
    deploy: Deploy,
    { version, forMs }: NonNullable<Deploy["watch"]>,
  ): RosterRecord {
    const { roster } = survey;
    const isDown = versionsIn(roster.traffic).includes(version) && survey.readyOf(version) === 0;
    const alarm = this.errors?.alarm ?? (isDown ? survey.obstacleTo(roster.traffic)?.message : "");
    if (alarm) return failed(roster, deploy, `${alarm}; it was rolled back`);

    const watchedSince = performance.now() - this.timeAs("watched", deploy.steps.length);
    if (this.countedAt < watchedSince + forMs) {
      const message = `serving ${describeSplit(roster.traffic)}; watching errors for ${formatDuration(forMs)}`;
      return saying(roster, deploy, message);
    }
    if (deploy.steps.length <= 1) return succeeded(roster, deploy);
    return { ...roster, deploy: { ...deploy, steps: deploy.steps.slice(1) } };
  }

  /** A node is asked for again only if the last one helped, so that no mistake buys machines. */
  private seekRoom(roster: RosterRecord, deploy: Deploy, lack: Obstacle, canGrow: boolean): Move {
    const { cache } = this.leadership.state;
    const { lacking = 0, message } = lack;
    const giveUp = (more: string): Move => ({ roster: failed(roster, deploy, message + more) });
    const { provisioned } = deploy;
    const run = provisioned && splitId(provisioned.run);
    const isRunning = run && cache.objects.row(`Run/${provisioned.run}`) && !isFinished(cache, run);
    if (!run || (!isRunning && lacking < provisioned.lacking)) {
      return canGrow ? { roster, lacking } : giveUp("");
    }

    const waitedMs = this.timeAs("provisioning", isRunning || run.name);
    const work = `the Run ${run.name} of the Zone ${provisioned.zone}`;
    if (isRunning) return { roster: saying(roster, deploy, `waiting for a new node from ${work}`) };
    if (runStatus(cache, run)?.phase !== "succeeded") return giveUp(`; and ${work} failed`);
    return waitedMs > JOIN_PATIENCE_MS
      ? giveUp(`; and ${work} brought no node that fits`)
      : { roster };
  }

  /** In the background, so that a slow node holds up no other Service. */
  private count(): void {
    const { errors, id: service } = this;
    const startedAt = performance.now();
    if (!errors || this.counting || startedAt - this.countedAt < COUNT_EVERY_MS) return;
    this.counting = canvass(this.leadership, ["ingress"], { kind: "tally", service }).then(
      (answers) => {
        for (const [node, text] of answers)
          errors.take(node, parseRecord<Record<string, Tally>>(text));
        this.countedAt = startedAt;
        this.counting = undefined;
      },
    );
  }

  /** For how long it has had this value. */
  private timeAs(name: string, value: unknown): number {
    const known = this.clocks.get(name);
    const clock = known && known.value === value ? known : { value, since: performance.now() };
    this.clocks.set(name, clock);
    return performance.now() - clock.since;
  }
}

function saying(roster: RosterRecord, deploy: Deploy, message: string): RosterRecord {
  return { ...roster, deploy: { ...deploy, message } };
}
