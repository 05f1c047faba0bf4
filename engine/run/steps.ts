import { setImmediate as letEventsIn } from "node:timers/promises";
import { LIMITS } from "../../apis/limits.ts";
import { hasCode, Problem } from "../../apis/problem.ts";
import type { Value } from "../../apis/values/value.ts";
import { TOO_MANY_STEPS } from "../compile/includes.ts";
import { isContainer, type Single, type Step } from "../compile/model.ts";
import { notAList } from "../compile/step.ts";
import { Unknowable } from "../module/overlay.ts";
import { whenReady } from "../not-yet.ts";
import { trailOf } from "../ownership/trail.ts";
import { Attempt, type Turn } from "./attempt.ts";
import { runContainer } from "./containers.ts";
import { Frame } from "./frame.ts";
import { labelOf, oneLine, tryRendering } from "./label.ts";
import {
  CANCELLED,
  endsSteps,
  loopResultOf,
  outcomeOfError,
  resultOf,
  type Outcome,
} from "./outcome.ts";
import type { Place } from "./place.ts";
import { constant, failing, Scope } from "./scope.ts";
import type { Runner, RunState } from "./state.ts";
import { reasonToLeaveOut } from "./tags.ts";

/** Steps use synchronous I/O, so a cancellation is heard only when they pause. */
const LONGEST_BUSY_MS = 20;

/** Says why a step is skipped, if it is. It may also end the step by throwing. */
type Check = (scope: Scope) => string | undefined;

/** Carries out a step that stands for no others. `foregone` is what its condition has settled. */
type Performer = (turn: Turn<Single>, foregone: Outcome | undefined) => Promise<Outcome>;

const NO_ITEMS = "the loop has no items";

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
    for (const [index, step] of steps.entries()) {
      const failure = await this.runStep(step, place);
      if (!failure) continue;
      for (const rest of steps.slice(index)) this.run.tenure.passage.passOver(rest, place.trail);
      return failure;
    }
    return undefined;
  }

  private async runStep(step: Step, outer: Place): Promise<Outcome | undefined> {
    const { globals, job, library } = this.run;
    const scope = new Scope(globals, new Frame(outer.frame, step.vars));
    const place = step.tags.length > 0 ? { ...outer, tags: [...outer.tags, ...step.tags] } : outer;
    const skip = place.skip ?? reasonToLeaveOut(step, place, job, library);
    if (skip !== undefined) return this.runOnce(step, scope, place, () => skip);

    const check: Check = (context) => reasonToSkip(step, context);
    const { loop } = step;
    if (!loop) return this.runOnce(step, scope, place, check);

    this.run.tenure.passage.noteLoop(step, place.trail);
    let items: Value[];
    try {
      const value = await whenReady(() => loop.items(scope));
      if (!Array.isArray(value)) throw new Problem(notAList(value, loop.at));
      if (value.length > LIMITS.stepsInRun) throw new Problem({ ...TOO_MANY_STEPS, at: loop.at });
      items = value;
    } catch (error) {
      const doubt = error instanceof Unknowable ? error.message : place.doubt;
      const item = doubt === undefined ? undefined : failing(new Unknowable(doubt));
      const context = item ? scope.withItem(loop.as, item) : scope;
      return this.runOnce(step, context, place, () => excuseLoop(step, context, error));
    }
    if (items.length === 0) return this.runOnce(step, scope, place, () => NO_ITEMS);

    const done: [Value, Outcome][] = [];
    for (const item of items) {
      const context = scope.withItem(loop.as, constant(item));
      const outcome = await this.takeTurn(step, context, place, check, item);
      done.push([item, outcome]);
      if (endsSteps(outcome)) break;
    }
    if (step.register !== undefined) {
      scope.assign(step.register, constant(loopResultOf(done, loop.as, mayFail(step))));
    }
    return done.map(([, outcome]) => outcome).find(endsSteps);
  }

  private async runOnce(
    step: Step,
    scope: Scope,
    place: Place,
    check: Check,
  ): Promise<Outcome | undefined> {
    const outcome = await this.takeTurn(step, scope, place, check);
    if (step.register !== undefined) {
      if (step.loop && outcome.status === "skipped") outcome.values = new Map([["results", []]]);
      scope.assign(step.register, constant(resultOf(outcome, mayFail(step))));
    }
    return endsSteps(outcome) ? outcome : undefined;
  }

  private async takeTurn(
    step: Step,
    scope: Scope,
    place: Place,
    check: Check,
    item?: Value,
  ): Promise<Outcome> {
    const { options, tally } = this.run;
    if (performance.now() - this.pausedAt > LONGEST_BUSY_MS) {
      await letEventsIn();
      this.pausedAt = performance.now();
    }
    const isCancelled = (): boolean => options.signal.aborted;
    if (isCancelled()) throw new Problem(CANCELLED);
    if (++this.turns > LIMITS.stepsInRun) throw new Problem({ ...TOO_MANY_STEPS, at: step.at });

    const foregone = await settleBeforehand(check, scope, place);
    const isPatient = foregone?.status !== "skipped";
    const label = await whenReady(() => labelOf(step, scope, { item, isPatient }));
    options.onProgress(tally.progress(label));
    const turn = {
      scope,
      place: { ...place, trail: trailOf(step, place.trail, item) },
      label,
      item,
    };
    const outcome = isContainer(step)
      ? await runContainer(this, { ...turn, step }, foregone)
      : await this.performer({ ...turn, step: step as Step<Single> }, foregone);
    this.run.tenure.passage.noteTurn(
      { step, label, item },
      place.trail,
      wasCarriedOut(step, outcome),
    );
    if (!outcome.problem) return outcome;
    if (isCancelled()) throw new Problem(outcome.problem);

    const ignores = await whenReady(() => tryRendering(step.settings, "ignoreErrors", scope));
    if (ignores === true) tally.remark(outcome.report, "ignored");
    return { ...outcome, isIgnored: ignores === true };
  }
}

/** The outcome of a step that is not to be carried out. */
async function settleBeforehand(
  check: Check,
  scope: Scope,
  { doubt }: Place,
): Promise<Outcome | undefined> {
  try {
    const note = await whenReady(() => check(scope));
    if (note !== undefined) return { status: "skipped", note };
  } catch (error) {
    if (doubt === undefined) return outcomeOfError(error);
  }
  return doubt === undefined ? undefined : outcomeOfError(new Unknowable(doubt));
}

/** A loop that has no items has dropped them, and a container's steps speak for themselves. */
function wasCarriedOut(step: Step, { status, note, report }: Outcome): boolean {
  if (status === "unknown") return isContainer(step) && !report;
  return status === "changed" || status === "unchanged" || note === NO_ITEMS;
}

function mayFail({ written }: Step): boolean {
  return Boolean(written.get("ignoreErrors")?.value);
}

function reasonToSkip({ when }: Step, scope: Scope): string | undefined {
  const clause = when?.(scope);
  return clause === undefined ? undefined : oneLine(`does not hold: ${clause}`);
}

/** `when: users is defined` excuses `loop: "{{ users }}"`. Otherwise the loop's error stands. */
function excuseLoop(step: Step, scope: Scope, loopError: unknown): string {
  try {
    const reason = reasonToSkip(step, scope);
    if (reason !== undefined) return reason;
  } catch (error) {
    // The condition may speak of the item, and there is none.
    if (!hasCode(error, "Undefined")) throw error;
  }
  throw loopError;
}
