// What groups, includes and flushes have in common: their steps report for themselves.
import { formatLocation } from "../../apis/problem.ts";
import type { StepCounts } from "../../apis/report.ts";
import type { Container, Step } from "../compile/model.ts";
import { placed } from "../compile/problems.ts";
import { Unknowable } from "../module/overlay.ts";
import { whenReady } from "../not-yet.ts";
import type { Turn } from "./attempt.ts";
import { flushMidway } from "./flush.ts";
import { recover, runValidated } from "./group.ts";
import { enterInclude } from "./include.ts";
import { outcomeOfError, type Outcome } from "./outcome.ts";
import type { Place } from "./place.ts";
import { withRetries } from "./retry.ts";
import { renderSettings } from "./settings.ts";
import type { Runner } from "./state.ts";

/** Runs the steps that a container stands for, and returns the failure that ended them. */
type Contents = () => Promise<Outcome | undefined>;

/** `foregone` is the outcome that its condition has settled already. */
export async function runContainer(
  runner: Runner,
  turn: Turn<Container>,
  foregone: Outcome | undefined,
): Promise<Outcome> {
  const { step, scope } = turn;
  const { body } = step;
  const place = { ...turn.place, frame: scope.frame, doubt: foregone?.doubt };
  if (foregone?.status === "skipped" && body.type === "steps") {
    // Each is reported, and registers its result, as a step that is skipped by itself does.
    await runner.runSteps([...body.steps, ...body.always], { ...place, skip: foregone.note });
    return { ...foregone, isReported: true };
  }

  const isSettled = foregone && foregone.status !== "unknown";
  const outcome = isSettled ? foregone : await enter(runner, { ...turn, place });
  outcome.problem &&= placed(outcome.problem, step.at);
  return outcome;
}

async function enter(runner: Runner, turn: Turn<Container>): Promise<Outcome> {
  const { run } = runner;
  const { step, scope, place } = turn;
  const before = { ...run.tally.counts };
  let inner: Place;
  let contents: Contents;
  try {
    inner = { ...place, ...(await whenReady(() => renderSettings(run, step, scope, place))) };
    contents = await contentsOf(runner, { ...turn, place: inner });
  } catch (error) {
    const outcome = outcomeOfError(place.doubt === undefined ? error : new Unknowable(place.doubt));
    if (outcome.doubt === undefined) return outcome;
    // Steps that cannot be seen might change anything, and define any name.
    run.forecast.distrust([], outcome.doubt);
    run.globals.doubt = outcome.doubt;
    return outcome;
  }

  const summary = (failure: Outcome | undefined): Outcome =>
    failure ? { ...failure, isReported: true } : summarize(before, run.tally.counts);
  const outcome = await repeat(runner, { ...turn, place: inner }, async () =>
    summary(await contents()),
  );
  if (step.body.type !== "steps") return outcome;

  const aftermath = { ...inner, deadline: place.deadline, isSelected: true };
  const failure = await recover(runner, step.body, aftermath, outcome);
  return failure || outcome.problem
    ? summary(failure)
    : { ...summary(undefined), values: outcome.values };
}

async function contentsOf(runner: Runner, turn: Turn<Container>): Promise<Contents> {
  const { step, scope, place } = turn;
  const { body } = step;
  if (body.type === "steps") return () => runValidated(runner, body, place);
  if (body.type === "flushHandlers") {
    const isOn = await whenReady(() => body.isOn(scope));
    return isOn ? flushMidway(runner, place) : () => Promise.resolve(undefined);
  }
  const { steps, inside } = await enterInclude(runner.run, { ...turn, step: { ...step, body } });
  return async () => tracedTo(step, await runner.runSteps(steps, inside));
}

/** The failed step's own line does not say which of a file's inclusions it was in. */
function tracedTo({ at }: Step, failure: Outcome | undefined): Outcome | undefined {
  if (!failure?.problem || !at) return failure;
  const { remedy } = failure.problem;
  const trace = ` Included from ${formatLocation(at)}.`;
  if (remedy.includes(trace)) return failure;
  return { ...failure, problem: { ...failure.problem, remedy: remedy + trace } };
}

/** A failure of `retry` itself is the container's own, and gets a line of its own. */
async function repeat(
  { run }: Runner,
  { step, scope, place, label }: Turn<Container>,
  attempt: () => Promise<Outcome>,
): Promise<Outcome> {
  const { job, options, tally } = run;
  if (!step.retry) return attempt();

  let last: Outcome | undefined;
  const patience = {
    deadline: place.deadline ?? Infinity,
    signal: options.signal,
    isPlan: job.isPlan,
    onRetry: ({ report }: Outcome) => tally.remark(report, "retried"),
  };
  const outcome = await withRetries(
    step,
    scope,
    patience,
    async () => (last = await attempt()),
  ).catch(outcomeOfError);
  if (options.signal.aborted || (outcome.isReported && (last?.problem || !outcome.problem)))
    return outcome;
  outcome.problem &&= placed(outcome.problem, step.at);
  return { ...outcome, isReported: true, report: tally.add(label, outcome) };
}

function summarize(before: StepCounts, after: StepCounts): Outcome {
  const any = (status: keyof StepCounts): boolean => after[status] > before[status];
  if (any("changed")) return { status: "changed", isReported: true };
  if (!any("unknown")) return { status: "unchanged", isReported: true };
  return {
    status: "unknown",
    doubt: "depends on steps whose outcome is unknown",
    isReported: true,
  };
}
