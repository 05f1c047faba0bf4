import { setImmediate as letEventsIn } from "node:timers/promises";
import { hasCode, Problem, type ProblemData } from "../../apis/problem.ts";
import type { Value } from "../../apis/values/value.ts";
import { notAList, type Step } from "../compile/step.ts";
import { Unknowable } from "../module/overlay.ts";
import { Attempt } from "./attempt.ts";
import { labelOf, oneLine, tryRendering } from "./label.ts";
import { loopResultOf, resultOf, type Outcome } from "./outcome.ts";
import { Scope } from "./scope.ts";
import type { RunState } from "./state.ts";

/** Steps use synchronous I/O, so a cancellation is heard only when they pause. */
const LONGEST_BUSY_MS = 20;

/** Takes a run through its steps and handlers. A failure that ends the run is thrown. */
export class StepRunner {
  private readonly run: RunState;
  private pausedAt = performance.now();

  constructor(run: RunState) {
    this.run = run;
  }

  async runSteps(steps: readonly Step[]): Promise<void> {
    for (const step of steps) await this.runStep(step);
  }

  async runHandlers(): Promise<void> {
    const { handlers } = this.run;
    for (const { name, handler, doubt } of handlers.due()) {
      await this.runStep(handler, doubt);
      handlers.remove([name]);
    }
  }

  /** With a `doubt`, a plan cannot tell whether the step would be reached. */
  private async runStep(step: Step, doubt?: string): Promise<void> {
    const scope = new Scope(this.run.globals, step.vars);
    const check = (context: Scope): string | undefined => {
      const reason = reasonToSkip(step, context);
      if (reason === undefined && doubt !== undefined) throw new Unknowable(doubt);
      return reason;
    };
    const { loop } = step;
    if (!loop) return this.runOnce(step, scope, () => check(scope));

    let items: Value[];
    try {
      const value = loop.items(scope);
      if (!Array.isArray(value)) throw new Problem(notAList(value, loop.at));
      items = value;
    } catch (error) {
      return this.runOnce(step, scope, () => excuseLoop(step, scope, error));
    }

    if (items.length === 0) await this.attempt(step, scope, () => "the loop has no items");
    const done: [Value, Outcome][] = [];
    for (const item of items) {
      const context = scope.with(loop.as, item);
      done.push([item, await this.attempt(step, context, () => check(context), item)]);
    }
    if (step.register === undefined) return;
    this.run.globals.registered.set(step.register, loopResultOf(done, loop.as, mayFail(step)));
  }

  private async runOnce(step: Step, scope: Scope, check: () => string | undefined): Promise<void> {
    const outcome = await this.attempt(step, scope, check);
    if (step.register === undefined) return;
    if (step.loop && outcome.status === "skipped") outcome.values = new Map([["results", []]]);
    this.run.globals.registered.set(step.register, resultOf(outcome, mayFail(step)));
  }

  private async attempt(
    step: Step,
    scope: Scope,
    check: () => string | undefined,
    item?: Value,
  ): Promise<Outcome> {
    const { options, tally } = this.run;
    if (performance.now() - this.pausedAt > LONGEST_BUSY_MS) {
      await letEventsIn();
      this.pausedAt = performance.now();
    }
    const isCancelled = (): boolean => options.signal.aborted;
    if (isCancelled()) throw new Problem(CANCELLED);

    const name = labelOf(step, scope, item);
    options.onProgress(tally.progress(name));
    const outcome = await new Attempt(this.run, step, scope, name).make(check);
    const { problem } = outcome;
    const isIgnored =
      problem && !isCancelled() && tryRendering(step.settings, "ignoreErrors", scope) === true;
    if (isIgnored) outcome.note = "ignored";
    tally.add(name, outcome);
    if (problem && !isIgnored) throw new Problem(problem);
    return outcome;
  }
}

const CANCELLED: ProblemData = {
  code: "StepFailed",
  message: "the run ended early, because tend was told to stop on this host",
  remedy: "Run it again to finish the remaining steps.",
};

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
