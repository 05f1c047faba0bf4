// The course of one run: its steps, what they no longer claim, its handlers, and `verify`.
import { policiesOf, rolloutOf } from "../../apis/kinds/task-book.ts";
import type { ProblemData } from "../../apis/problem.ts";
import type { CompiledTaskBook } from "../compile/taskbook.ts";
import { selectsByTags } from "../job.ts";
import { whenReady } from "../not-yet.ts";
import { readState } from "../ownership/catalog.ts";
import { Debts, recordedIn } from "../ownership/debts.ts";
import { notifiedBy, type Reaction, type Stake } from "../ownership/model.ts";
import { Pruner } from "../ownership/prune.ts";
import { isSame } from "../ownership/same.ts";
import { stageAt, type Worksite } from "../ownership/worksite.ts";
import { enact } from "./enact.ts";
import { Flush } from "./handlers/flush.ts";
import { hostOf } from "./host.ts";
import { outcomeOfError } from "./outcome.ts";
import { rehearse } from "./rehearsal.ts";
import { restoreLeftovers } from "./restoring.ts";
import { announceRoles } from "./roles/announce.ts";
import type { RunState } from "./state.ts";
import { StepRunner } from "./steps.ts";
import { verify } from "./verification.ts";

/** Returns the problem that ended the run, if one did. */
export async function runCourse(
  { steps, verify: checks }: CompiledTaskBook,
  run: RunState,
  { isResumed }: { isResumed: boolean },
): Promise<ProblemData | undefined> {
  const { handlers, job, transcript } = run;
  const runner = new StepRunner(run);
  if (!isResumed) await restoreLeftovers(run);
  announceRoles(run, steps, handlers.roster.outermost);
  const failure = await runner
    .runSteps(steps, handlers.roster.outermost)
    .finally(() => suspendOvertaken(run));
  if (failure || run.stop.isReached) return failure?.problem;

  transcript.markWaypoint();
  await whenReady(() => handlers.deliver());
  const isWhole = !selectsByTags(job);
  const site = worksiteOf(run);
  const stepsBefore = run.tally.steps.length;
  const unsettled = isWhole && !transcript.isReplaying ? await settleFolds(run, site) : undefined;
  if (unsettled) return unsettled;
  const pruner = await prune(run, site, { isWhole });
  const failedReplay = transcript.isReplaying ? undefined : await pruner.runHandlers();
  if (isWhole) {
    run.tenure.settled = pruner.stakes;
    run.tally.orphans = pruner.orphans;
  }
  if (failedReplay) return failedReplay;
  await reportTidying(run, stepsBefore);

  handlers.reassignOrphans();
  const failedHandler = await new Flush(runner).run();
  const problem = (await pruner.undoer.insist()) ?? failedHandler?.problem ?? pruner.problem;
  if (problem) return problem;
  transcript.markWaypoint();
  handlers.closeBooks({ isWhole });
  // A plan may not have seen every file that the run would include.
  const complaint = isWhole && run.forecast.doubt === undefined ? handlers.complaint() : undefined;
  if (complaint || job.isPlan || checks.length === 0) return complaint;

  // Whatever has been done stands by now, however long this takes.
  run.journal.record(run.tally.steps, "verify", { type: "query" });
  return verify(checks, rolloutOf(job.taskBook.spec.value)?.verifyTimeout ?? 0, run);
}

/** A resumed run finds nothing left to prune, but has to report what it had pruned. */
async function reportTidying({ transcript, tally }: RunState, from: number): Promise<void> {
  const wasReplaying = transcript.isReplaying;
  const changes = await transcript.decide("pruned", () =>
    tally.steps.slice(from).filter(({ status }) => status === "changed"),
  );
  if (wasReplaying) for (const step of changes) tally.add(step.name, step);
}

async function suspendOvertaken({ job, tenure, options, tally }: RunState): Promise<void> {
  if (job.isPlan) return;
  const host = hostOf(options, performance.now() + job.stepTimeoutMs);
  const edited = new Set((await tenure.holdings.suspendOvertaken(host)).map(({ step }) => step));
  for (const step of tally.steps.filter(({ name }) => edited.has(name))) {
    tally.remark(
      step,
      "a later step changes its files, so it is redone at each run and never repaired",
    );
  }
}

function worksiteOf(run: RunState): Worksite {
  const { job, handlers, tenure, tally, facts } = run;
  const isLive = (id: string): boolean => handlers.roster.byId.has(id);
  return {
    ...run,
    isPlan: job.isPlan,
    stepTimeoutMs: job.stepTimeoutMs,
    debts: new Debts(handlers.ledger, tenure.previous?.reactions ?? [], isLive),
    onWaiting: (text) => run.options.onProgress(tally.progress(text)),
    record(label, intent) {
      run.glimpses.suspend();
      run.journal.record(tally.steps, label, intent);
      if (intent.type !== "query") facts.forget();
    },
  };
}

async function settleFolds({ tenure }: RunState, site: Worksite): Promise<ProblemData | undefined> {
  for (const { move, awaited } of tenure.folding.unsettled()) {
    const { step } = move.stakes[0];
    const note = `without "${awaited[0]?.step}"`;
    const stage = stageAt(site, step, notifiedBy([...move.stakes, ...awaited]));
    try {
      const now = await readState(site.catalog.kindOf(move.stakes[0]), move.change.id, stage.host);
      // A command has had its own way with it.
      if (!isSame(now, move.change.before)) continue;
      site.tally.add(step, { status: "changed", note, diff: await enact([move], stage) });
    } catch (error) {
      const { problem } = site.tally.add(step, outcomeOfError(error));
      if (problem) return problem;
    }
  }
  return undefined;
}

/** A run that is not whole cannot tell what has been dropped. */
async function prune(
  { tenure, job }: RunState,
  site: Worksite,
  { isWhole }: { isWhole: boolean },
): Promise<Pruner> {
  const stakes = isWhole ? tenure.holdings.close(tenure.passage, { isWhole }) : [];
  const pruner = new Pruner(site, stakes, tenure.neighbours);
  const undoes = policiesOf(job.taskBook.spec.value).prune !== "none";
  await pruner.run({ undoes, successors: job.successors });
  if (undoes && isWhole && tenure.isBehind) {
    const note = "a run is under way or was cut off, and a plan cannot see what that has made";
    site.tally.add("prune", { status: "unknown", note });
  }
  return pruner;
}

/** Rehearses what these stakes and the run's moves notify. What this run has not met stays as it was. */
export async function reactionsFor(run: RunState, stakes: readonly Stake[]): Promise<Reaction[]> {
  const notified = new Set([
    ...notifiedBy(stakes),
    ...run.journal.notified,
    ...recordedIn(run.handlers.ledger),
  ]);
  const fresh = new Map((await rehearse(run, notified)).map((it) => [it.id, it]));
  const earlier = run.tenure.previous?.reactions ?? [];
  // A run that ended early may lack the variables that a handler needs.
  const isBetter = (old: Reaction): boolean =>
    !run.tenure.settled && fresh.get(old.id)?.obstacle !== undefined;
  for (const old of earlier.filter(isBetter)) fresh.set(old.id, old);

  const kept = new Set<Reaction>();
  for (let count = -1; kept.size > count;) {
    count = kept.size;
    for (const old of earlier) {
      if (fresh.has(old.id) || !old.hears.some((id) => notified.has(id))) continue;
      kept.add(old);
      for (const id of old.deeds.flatMap((deed) => deed.notified)) notified.add(id);
    }
  }
  return [...earlier.filter((old) => kept.has(old)), ...fresh.values()];
}
