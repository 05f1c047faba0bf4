// What a Trigger makes of some Events, gathered for one write. Its counts, its cursor and the Runs
// that it starts are stored together, so a new leader neither repeats nor loses a firing.
import { randomUUID } from "node:crypto";
import { digestOf } from "../../apis/digest.ts";
import type { SpecOf } from "../../apis/kinds/kind.ts";
import { Trigger, type TriggerStatus } from "../../apis/kinds/trigger.ts";
import { referenceTo } from "../../apis/object.ts";
import { formatDuration } from "../../apis/schema/units.ts";
import { withinHours } from "../../apis/time/hours.ts";
import { decodeMap, encodeValue } from "../../apis/values/codec.ts";
import { putObject } from "../objects/edits.ts";
import { HOLD } from "../runs/hold.ts";
import { newPause } from "../runs/restraints.ts";
import { objectId, type ObjectRecord, type PauseRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn } from "../state/world.ts";
import type { Operation } from "../store/store.ts";
import type { Sighting, TallyRecord } from "./records.ts";
import { afterFiring, expiryOf, firesTooOften, isCooling, loopIn, withEvent } from "./tally.ts";
import { BREAKER, triggerEvent, triggerStatus } from "./trigger-news.ts";
import { runOfWork } from "./work.ts";

/** These keep a round within one transaction. */
const MOST_WRITES = 60;
const MOST_CHARACTERS = 100_000;
const MOST_GROUPS = 5000;
const MOST_DELIVERIES = 100;

export class TriggerRound {
  private readonly state: State;
  private readonly trigger: ObjectRecord;
  private readonly spec: SpecOf<typeof Trigger>;
  private readonly id: string;
  private readonly now: number;
  private readonly isOpenAt: (time: number) => boolean;
  /** By id. Undefined is one to remove. */
  private readonly changed = new Map<string, TallyRecord | undefined>();
  private readonly runs: ObjectRecord[] = [];
  private readonly others: Operation[] = [];
  private readonly progress: Omit<TriggerStatus, "observedGeneration" | "conditions">;
  private pause: PauseRecord | undefined;
  private characters = 0;

  constructor(state: State, trigger: ObjectRecord, now: number) {
    this.state = state;
    this.trigger = trigger;
    this.spec = specIn(Trigger, trigger);
    this.id = objectId(referenceTo(trigger));
    this.now = now;
    const { hours, timeZone } = this.spec;
    this.isOpenAt = hours ? withinHours(hours, timeZone) : () => true;
    this.pause = state.cache.pauses.get(this.id) ?? state.cache.pauses.get(HOLD);
    const before = state.cache.statuses.get(this.id) as TriggerStatus | undefined;
    const { fired = 0, ignored = 0, lastAt, lastRun, problem } = before ?? {};
    const isCurrent = before?.observedGeneration === trigger.metadata.generation;
    this.progress = { fired, ignored, lastAt, lastRun, problem: isCurrent ? problem : undefined };
  }

  get isFull(): boolean {
    const writes = this.changed.size + this.runs.length + this.others.length;
    return writes >= MOST_WRITES || this.characters >= MOST_CHARACTERS;
  }

  get status(): TriggerStatus {
    return { ...triggerStatus(this.state, this.trigger, this.pause), ...this.progress };
  }

  hear(sighting: Sighting, group: string, time: number): void {
    const id = `${this.id}/${digestOf(group).slice(0, 32)}`;
    this.fireIfDue(id, time);
    if (this.pause || !this.isOpenAt(time) || isCooling(this.tally(id), time)) {
      this.progress.ignored += 1;
      return;
    }
    const { tallies } = this.state.cache;
    if (!tallies.row(id) && tallies.sizeOf(this.id) >= MOST_GROUPS) {
      return this.trip(sighting, `its Events fall into more than ${MOST_GROUPS} groups`);
    }
    this.set(id, withEvent(this.tally(id), sighting, time, this.spec));
    this.fireIfDue(id, time);
  }

  complain(problem: string): void {
    this.progress.problem = problem;
  }

  /** Fires the groups that have waited long enough, and forgets stale ones. Says when to be back. */
  passTime(): number {
    const stored = this.state.cache.tallies.inGroup(this.id).map(({ id }) => id);
    let wakeAt = Infinity;
    for (const id of new Set([...stored, ...this.changed.keys()])) {
      if (this.isFull) return this.now;
      this.fireIfDue(id, this.now);
      const tally = this.tally(id);
      const until = tally.pending?.dueAt ?? expiryOf(tally, this.spec);
      if (until <= this.now) this.set(id, undefined);
      else wakeAt = Math.min(wakeAt, until);
    }
    return wakeAt;
  }

  async operations(): Promise<Operation[]> {
    const { tallies } = this.state.cache;
    return [
      ...Array.from(this.changed, ([id, it]) => (it ? tallies.put(id, it) : tallies.remove(id))),
      ...(await Promise.all(this.runs.map((run) => putObject(this.state, run)))),
      ...this.others,
    ];
  }

  /** Events that an earlier spec matched no longer count, but its cooldown holds. */
  private tally(id: string): TallyRecord {
    const { generation } = this.trigger.metadata;
    const tally = this.changed.has(id) ? this.changed.get(id) : this.state.cache.tallies.get(id);
    if (tally?.generation === generation) return tally;
    return { hits: [], generation, coolsAt: tally?.coolsAt };
  }

  private set(id: string, tally: TallyRecord | undefined): void {
    if (!this.changed.has(id)) this.characters += JSON.stringify(tally ?? "").length;
    else this.characters += tally?.pending?.event.length ?? 0;
    this.changed.set(id, tally);
  }

  private fireIfDue(id: string, time: number): void {
    const tally = this.tally(id);
    const { pending } = tally;
    if (!pending || pending.dueAt > time) return;
    if (this.pause || !this.isOpenAt(this.now)) {
      this.progress.ignored += pending.count;
      return this.set(id, { ...tally, pending: undefined });
    }

    const { limit, within } = this.spec.breaker;
    const loop = loopIn(pending.chain, this.trigger.metadata.name);
    if (loop || firesTooOften(tally, this.now, this.spec)) {
      this.set(id, undefined);
      const flood = `it fired ${limit} times within ${formatDuration(within)}`;
      return this.trip(pending, loop ? `it feeds itself: ${loop.join(" -> ")}` : flood);
    }
    this.set(id, afterFiring(tally, this.now, this.spec));
    this.fire(pending);
  }

  private fire({ node, chain, count, ...sighting }: Sighting & { count: number }): void {
    const { state, trigger, spec, progress } = this;
    const event = decodeMap(sighting.event).set("count", BigInt(count));
    const triggers = [...chain, trigger.metadata.name];
    const given = { event: encodeValue(event), node, chain };
    this.characters += trigger.body.spec.length + given.event.length;
    progress.fired += 1;
    progress.lastAt = new Date(this.now).toISOString();
    progress.problem = undefined;

    if (spec.webhook) this.queueDelivery(given);
    if (spec.function !== undefined) this.queueDelivery(given, spec.function);
    if (spec.steps && !spec.target && node === undefined) {
      this.fail(given, 'the Event names no node, and the Trigger has no "target"');
    } else if (spec.steps ?? spec.taskBooks) {
      const run = runOfWork(state, trigger, spec, { reason: "triggered", triggers, event }, node);
      this.runs.push(run);
      progress.lastRun = run.metadata.name;
    }
  }

  private queueDelivery(sighting: Sighting, fn?: string): void {
    const { deliveries } = this.state.cache;
    if (deliveries.sizeOf(this.id) >= MOST_DELIVERIES) {
      return this.fail(sighting, `${MOST_DELIVERIES} of its calls are waiting already`);
    }
    const name = `${String(this.progress.fired).padStart(12, "0")}-${randomUUID()}`;
    this.others.push(
      deliveries.put(`${this.id}/${name}`, { ...sighting, attempts: 0, function: fn }),
    );
  }

  private fail(sighting: Sighting, reason: string): void {
    this.complain(reason);
    this.others.push(triggerEvent(this.state.cache, this.trigger, "failed", sighting, reason));
  }

  private trip(sighting: Sighting, reason: string): void {
    const { cache } = this.state;
    this.pause = newPause(BREAKER, reason.slice(0, 1000), this.spec.breaker.pause);
    this.others.push(
      cache.pauses.put(this.id, this.pause),
      triggerEvent(cache, this.trigger, "tripped", sighting, reason),
    );
  }
}
