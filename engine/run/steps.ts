import { setImmediate as letEventsIn } from "node:timers/promises";
import { LIMITS } from "../../apis/limits.ts";
import { Problem } from "../../apis/problem.ts";
import type { Value } from "../../apis/values/value.ts";
import { TOO_MANY_STEPS } from "../compile/includes.ts";
import { isContainer, type Single, type Step } from "../compile/model.ts";
import { Suspended } from "../module/host.ts";
import { Unknowable } from "../module/overlay.ts";
import { whenReady } from "../not-yet.ts";
import { trailOf } from "../ownership/trail.ts";
import { Attempt } from "./attempt.ts";
import { keeping } from "./bequest.ts";
import { preliminariesOf, reasonToSkip, type Check } from "./condition.ts";
import { runContainer } from "./containers.ts";
import { forfeitBarriers, passBarrier } from "./fleet/barrier.ts";
import { runOnOneNode } from "./fleet/once.ts";
import { seated } from "./fleet/serial.ts";
import { Frame } from "./frame.ts";
import { tryRendering } from "./label.ts";
import { excuseLoop, itemsOf, nameOfItem, namesAt, NO_ITEMS, unknownNames } from "./loop.ts";
import { CANCELLED, endsSteps, loopResultOf, resultOf, type Outcome } from "./outcome.ts";
import { placeOf, type Place, type Upcoming } from "./place.ts";
import { reasonToSkipRole } from "./roles/done.ts";
import { constant, Scope } from "./scope.ts";
import type { Runner, RunState, Stop } from "./state.ts";
import { reasonToLeaveOut } from "./tags.ts";
import type { Turn } from "./turn.ts";
import { itemsAfter, stepsAfter } from "./upcoming.ts";

/** Steps use synchronous I/O, so a cancellation is heard only when they pause. */
const LONGEST_BUSY_MS = 20;

/** Carries out a step that stands for no others. `foregone` is what its condition has settled. */
type Performer = (turn: Turn<Single>, foregone: Outcome | undefined) => Promise<Outcome>;

/** Takes a run through steps: their conditions, loops and results. */
export class StepRunner implements Runner {
  readonly run: RunState;
  private readonly performer: Performer;
  private pausedAt = performance.now();
  private turns = 0;

  constructor(run: RunState, performer?: Performer) {
    this.run = run;
    this.performer = performer ?? ((turn, foregone) => new Attempt(run, turn).make(foregone));
  }

  async runSteps(steps: readonly Step[], place: Place): Promise<Outcome | undefined> {
    const { stop, tenure, globals } = this.run;
    for (const [index, step] of steps.entries()) {
      if (stop.isReached) {
        tenure.passage.passOver(step, place.trail);
        continue;
      }
      const own = placeOf(step, index, place);
      own.doubt ??= stop.doubt;
      own.upcoming = () => stepsAfter(steps, index, place, globals);
      const work = (): Promise<Outcome | undefined> => this.runStep(step, own);
      const failure = await (step.isKept ? keeping(this.run, work) : work());
      if (!failure) continue;
      for (const rest of steps.slice(index)) tenure.passage.passOver(rest, place.trail);
      await forfeitBarriers(this.run, steps.slice(index), place);
      return failure;
    }
    return undefined;
  }

  /** `serial` and `barrier` are about a whole step, with all the items of its loop. */
  private async runStep(step: Step, place: Place): Promise<Outcome | undefined> {
    const { run } = this;
    const scope = new Scope(run.globals, Frame.of(step, place.frame));
    if (!place.isGuarded) run.transcript.markWaypoint();
    if (run.job.isPlan) return this.runItems(step, scope, place);

    const work = (where: Place): Promise<Outcome | undefined> => this.runItems(step, scope, where);
    const failure = await (step.isSerial ? seated(run, { step, scope, place }, work) : work(place));
    return step.isBarrier ? passBarrier(run, { step, scope, place }, failure) : failure;
  }

  private async runItems(step: Step, scope: Scope, place: Place): Promise<Outcome | undefined> {
    const { job, library, transcript } = this.run;
    const skip = place.skip ?? reasonToLeaveOut(step, place, job, library);
    if (skip !== undefined) return this.runWhole(step, scope, place, () => skip);

    const check: Check = (context) =>
      reasonToSkip(step, context, place) ?? reasonToSkipRole(this.run, step, context);
    const { loop } = step;
    if (!loop) return this.runWhole(step, scope, place, check);

    this.run.tenure.passage.noteLoop(step, place.trail);
    let items: Value[];
    try {
      items = await transcript.decide("loop", () => itemsOf(loop, scope));
    } catch (error) {
      const doubt = error instanceof Unknowable ? error.message : place.doubt;
      const context =
        doubt === undefined ? scope : scope.withItem(unknownNames(loop, new Unknowable(doubt)));
      return this.runWhole(step, context, place, () => excuseLoop(check, context, error));
    }
    if (items.length === 0) return this.runWhole(step, scope, place, () => NO_ITEMS);

    const done: [Value, Outcome][] = [];
    const seen = new Map<string, number>();
    let { isGuarded } = place;
    for (const [index, item] of items.entries()) {
      if (this.run.stop.isReached) {
        this.run.tenure.passage.passOver(step, place.trail, item);
        continue;
      }
      if (!isGuarded) transcript.markWaypoint();
      const context = scope.withItem(namesAt(loop, items, index));
      const path = step.once || isContainer(step) ? place.path + nameOfItem(item, seen) : "";
      const upcoming = (): Iterable<Upcoming> => itemsAfter(items, index, { step, scope, place });
      const own = { ...place, isGuarded, path, position: [...place.position, index], upcoming };
      const outcome = await this.takeTurn(step, context, own, check, item);
      done.push([item, outcome]);
      if (!endsSteps(outcome)) continue;
      if (!loop.keepsGoing) break;
      // A retry has to start at the first item that failed.
      isGuarded = true;
    }
    if (step.register !== undefined) {
      scope.assign(step.register, constant(loopResultOf(done, loop, mayFail(step, place))));
    }
    return done.map(([, outcome]) => outcome).find(endsSteps);
  }

  /** A step that has no items to go through. */
  private async runWhole(
    step: Step,
    scope: Scope,
    place: Place,
    check: Check,
  ): Promise<Outcome | undefined> {
    // The steps of a skipped loop stand where those of its first item would.
    const own = step.loop ? { ...place, position: [...place.position, 0] } : place;
    const outcome = await this.takeTurn(step, scope, own, check);
    if (step.register !== undefined) {
      if (step.loop && outcome.status === "skipped") outcome.values = new Map([["results", []]]);
      scope.assign(step.register, constant(resultOf(outcome, mayFail(step, place))));
    }
    return endsSteps(outcome) ? outcome : undefined;
  }

  private async takeTurn(...turn: Parameters<StepRunner["carryOut"]>): Promise<Outcome> {
    let hasFailed = true;
    try {
      const outcome = await this.carryOut(...turn);
      hasFailed = outcome.problem !== undefined;
      return outcome;
    } finally {
      this.run.glimpses.resume();
      this.run.strides.advance({ hasFailed });
    }
  }

  private async carryOut(
    step: Step,
    scope: Scope,
    place: Place,
    check: Check,
    item?: Value,
  ): Promise<Outcome> {
    const { options, tally, transcript, tenure, forecast } = this.run;
    await this.mayGoOn(step);
    const { label, foregone, delegate, isDryRun } = await transcript.decide("turn", () =>
      preliminariesOf({ step, scope, place, item }, check),
    );
    options.onProgress(tally.progress(label));

    const trail = trailOf(step, place.trail, item);
    const dryRun = isDryRun === false ? undefined : (place.dryRun ?? (isDryRun && forecast.fork()));
    const turn = { step, scope, place: { ...place, trail, delegate, dryRun }, label, item };
    const perform = (given: Turn): Promise<Outcome> =>
      isContainer(step)
        ? runContainer(this, { ...given, step }, foregone)
        : this.performer(given as Turn<Single>, foregone && { ...foregone });
    const isShared = step.once !== undefined && !foregone;
    const outcome = await (isShared ? runOnOneNode(this.run, turn, perform) : perform(turn));
    const wasDone = !dryRun && wasCarriedOut(step, outcome);
    tenure.passage.noteTurn({ step, label, item }, place.trail, wasDone);
    if (step.body.type === "stop" && !dryRun) noteStop(this.run.stop, outcome);
    if (!outcome.problem) return outcome;
    if (options.signal.aborted) throw new Problem(outcome.problem);

    const own = await whenReady(() => tryRendering(step.settings, "ignoreErrors", scope));
    // A failure that has come out of a container is one that its steps were not to ignore.
    const ignores = own ?? (!isContainer(step) && place.ignoresErrors);
    if (ignores === true) tally.remark(outcome.report, "ignored");
    return { ...outcome, isIgnored: ignores === true };
  }

  private async mayGoOn({ at }: Step): Promise<void> {
    const { options, transcript } = this.run;
    if (performance.now() - this.pausedAt > LONGEST_BUSY_MS) {
      await letEventsIn();
      this.pausedAt = performance.now();
    }
    // What has been done belongs in the report and the record, however the run ends.
    if (transcript.isReplaying) return;
    if (options.signal.aborted) throw new Problem(CANCELLED);
    if (options.stopping?.aborted && transcript.isKept) throw new Suspended();
    if (++this.turns > LIMITS.stepsInRun) throw new Problem({ ...TOO_MANY_STEPS, at });
  }
}

/** A loop that has no items has dropped them, and a container's steps speak for themselves. */
function wasCarriedOut(step: Step, { status, note, report }: Outcome): boolean {
  if (status === "unknown") return isContainer(step) && !report;
  return status === "changed" || status === "unchanged" || note === NO_ITEMS;
}

function noteStop(stop: Stop, { stops, doubt }: Outcome): void {
  stop.isReached ||= stops;
  stop.doubt ??= doubt === undefined ? undefined : `the run may have stopped by now; that ${doubt}`;
}

function mayFail({ written }: Step, { ignoresErrors }: Place): boolean {
  return Boolean(written.get("ignoreErrors")?.value ?? ignoresErrors);
}
