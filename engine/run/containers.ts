// What groups, includes and flushes have in common: their steps report for themselves.
import { formatLocation, Problem } from "../../apis/problem.ts";
import type { StepCounts } from "../../apis/report.ts";
import { misplacedFlush } from "../compile/handlers.ts";
import type { Container, Role, Step } from "../compile/model.ts";
import { placed } from "../compile/problems.ts";
import { Unknowable } from "../module/overlay.ts";
import { whenReady } from "../not-yet.ts";
import { doubtAssignments } from "./controls.ts";
import { noteValidation, recover, runValidated } from "./group.ts";
import { Flush } from "./handlers/flush.ts";
import { enterInclude, type Inclusion } from "./include.ts";
import { lineageWithin } from "./lineage.ts";
import { outcomeOfError, type Outcome } from "./outcome.ts";
import { STAGES, within, type Place } from "./place.ts";
import { withRetries } from "./retry.ts";
import { notingDone } from "./roles/done.ts";
import { enterRole } from "./roles/enter.ts";
import { renderSettings } from "./settings.ts";
import type { Runner } from "./state.ts";
import { surroundersOf } from "./surroundings.ts";
import type { Turn } from "./turn.ts";
import { withDerived } from "./verdict.ts";

/** Runs the steps that a container stands for, and returns the failure that ended them. */
type Contents = (attempt: number) => Promise<Outcome | undefined>;

/**
 * `foregone` is the outcome that its condition has settled already. A container has a line of its
 * own in the report only if it is not entered, or for a failure that is none of its steps'.
 */
export async function runContainer(
  runner: Runner,
  turn: Turn<Container>,
  foregone: Outcome | undefined,
): Promise<Outcome> {
  const { step, scope, item } = turn;
  const { body } = step;
  const lineage = lineageWithin(step, item, turn.place.lineage);
  const place = { ...turn.place, frame: scope.frame, doubt: foregone?.doubt, lineage };
  const isSkipped = foregone?.status === "skipped";
  if (isSkipped && lineage !== turn.place.lineage) runner.run.handlers.skipped.add(lineage);
  if (isSkipped && body.type === "steps") {
    if (body.validate) noteValidation(runner.run, body.validate, place);
    // Each is reported, and registers its result, as a step that is skipped by itself does.
    const skipped = { ...place, skip: foregone.note };
    const failure = await runner.runSteps(body.steps, within(skipped, 0));
    const lastFailure = await runner.runSteps(body.always, within(skipped, STAGES.always));
    // A barrier holds for a node that skips its step too.
    return failure ?? lastFailure ?? foregone;
  }
  const isSettled = foregone && foregone.status !== "unknown";
  return isSettled ? reported(runner, turn, foregone) : enter(runner, { ...turn, place });
}

async function enter(runner: Runner, turn: Turn<Container>): Promise<Outcome> {
  const { run } = runner;
  const { step, scope, place } = turn;
  const before = { ...run.tally.counts };
  const stakesBefore = run.tenure.holdings.count;
  let inner: Place;
  let contents: Contents;
  try {
    const settings = await whenReady(() => renderSettings(run, step, scope, place));
    const isRetried = place.isRetried || step.retry !== undefined;
    inner = { ...place, ...settings, isRetried, isGuarded: place.isGuarded || isGuard(step) };
    inner.surrounders = surroundersOf(turn);
    if (step.whenEach) inner.conditions = [...place.conditions, step.whenEach];
    contents = await contentsOf(runner, { ...turn, place: inner });
  } catch (error) {
    const outcome = outcomeOfError(place.doubt === undefined ? error : new Unknowable(place.doubt));
    if (outcome.doubt !== undefined) {
      // Steps that cannot be seen might change anything.
      run.forecast.distrust([], outcome.doubt);
      doubtAssignments(step, scope, run, outcome.doubt);
    }
    return reported(runner, turn, outcome);
  }

  const outcome = await repeat(runner, { ...turn, place: inner }, contents);
  const { problem, values, report } = outcome;
  const unforeseen = step.derive && (outcome.unforeseen ?? outcome.doubt);
  let failure: Outcome | undefined = problem && { status: "failed", problem, values, report };
  if (step.body.type === "steps") {
    const aftermath = {
      ...inner,
      deadline: place.deadline,
      isSelected: true,
      isRetried: place.isRetried,
    };
    const mayBeUndone = failure && step.body.rescue.length > 0;
    if (mayBeUndone) run.tenure.holdings.suspend(stakesBefore);
    failure = await recover(runner, step.body, aftermath, failure);
  }
  return (
    failure ?? {
      ...summarize(before, run.tally.counts),
      values: problem ? undefined : values,
      unforeseen,
    }
  );
}

/** Whether it does something about a failure of its steps, which may undo those before it. */
function isGuard({ body, retry }: Step): boolean {
  if (retry) return true;
  if (body.type !== "steps") return false;
  return body.validate !== undefined || body.rescue.length + body.always.length > 0;
}

async function contentsOf(runner: Runner, turn: Turn<Container>): Promise<Contents> {
  const { step, scope, place } = turn;
  const { body } = step;
  const runIncluded = async ({ steps, inside }: Inclusion, attempt: number): ReturnType<Contents> =>
    tracedTo(step, await runner.runSteps(steps, inAttempt(inside, attempt)));
  if (body.type === "steps")
    return (attempt) => runValidated(runner, body, inAttempt(place, attempt));
  if (body.type === "include") {
    const inclusion = await enterInclude(runner.run, { ...turn, step: { ...step, body } });
    return (attempt) => runIncluded(inclusion, attempt);
  }
  if (body.type === "role") {
    const role = await enterRole(runner.run, turn as Turn<Role>);
    return (attempt) => notingDone(runner.run, role, () => runIncluded(role, attempt));
  }

  const isOn = (): Promise<boolean> => whenReady(() => !place.dryRun && body.isOn(scope));
  if (!(await runner.run.transcript.decide("flush", isOn))) return () => Promise.resolve(undefined);
  if (place.isInHandler || place.isValidated) {
    throw new Problem(misplacedFlush(place.isInHandler ? "handler" : "validate"));
  }
  return () =>
    new Flush(runner, place).run().catch((error: unknown) => {
      if (runner.run.options.signal.aborted) throw error;
      return reported(runner, turn, outcomeOfError(error));
    });
}

function inAttempt(place: Place, attempt: number): Place {
  const inner = within(place, attempt);
  if (attempt > 0) inner.round += `/${place.position.length}:${attempt}`;
  return inner;
}

/** The failed step's own line does not say which of a file's inclusions it was in. */
function tracedTo({ at }: Step, failure: Outcome | undefined): Outcome | undefined {
  if (!failure?.problem || !at) return failure;
  const { remedy } = failure.problem;
  const trace = ` Included from ${formatLocation(at)}.`;
  if (remedy.includes(trace)) return failure;
  return { ...failure, problem: { ...failure.problem, remedy: remedy + trace } };
}

async function repeat(runner: Runner, turn: Turn<Container>, contents: Contents): Promise<Outcome> {
  const { job, options, tally, facts, otherFacts, transcript } = runner.run;
  const { step, scope, place } = turn;
  let attempts = 0;
  const attempt = async (): Promise<Outcome> => {
    const before = { ...tally.counts };
    const outcome = (await contents(attempts++)) ?? summarize(before, tally.counts);
    if (!step.derive) return outcome;
    return whenReady(() => withDerived(step, scope, outcome)).catch((error: unknown) =>
      outcome.problem ? outcome : reported(runner, turn, outcomeOfError(error)),
    );
  };
  if (!step.retry) return attempt();

  const patience = {
    get deadline() {
      return runner.run.clock.realTimeOf(place.deadline ?? Infinity);
    },
    signal: options.signal,
    isPlan: job.isPlan,
    transcript,
    onRetry: ({ report }: Outcome) => {
      tally.remark(report, "retried");
      facts.forget();
      otherFacts.forget();
    },
  };
  const outcome = await withRetries(step, scope, patience, attempt).catch(outcomeOfError);
  const isOwnFailure = outcome.problem && !outcome.report;
  return isOwnFailure ? reported(runner, turn, outcome) : outcome;
}

function reported({ run }: Runner, { step, label }: Turn, outcome: Outcome): Outcome {
  const own = { ...outcome, problem: outcome.problem && placed(outcome.problem, step.at) };
  return { ...own, report: run.tally.add(label, own) };
}

function summarize(before: StepCounts, after: StepCounts): Outcome {
  const any = (status: keyof StepCounts): boolean => after[status] > before[status];
  if (any("changed")) return { status: "changed" };
  if (!any("unknown")) return { status: "unchanged" };
  return { status: "unknown", doubt: "depends on steps whose outcome is unknown" };
}
