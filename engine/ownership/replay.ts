// Runs handlers as they were rehearsed, with no TaskBook at hand.
import { throwIfAny, type ProblemData } from "../../apis/problem.ts";
import { Sourced } from "../../apis/values/source.ts";
import type { Value } from "../../apis/values/value.ts";
import { BookFiles } from "../compile/files.ts";
import { Library } from "../compile/library.ts";
import type { Step } from "../compile/model.ts";
import { Problems } from "../compile/problems.ts";
import { NO_FILES } from "../job.ts";
import { LEFT_RUNNING } from "../module/handed-over.ts";
import type { StepFiles } from "../module/module.ts";
import { ModuleSet } from "../module/module-set.ts";
import { surrounded } from "../module/surroundings.ts";
import { debtOf } from "../run/handlers/ledger.ts";
import { outcomeOfError, type Outcome } from "../run/outcome.ts";
import { perform } from "../run/perform.ts";
import { withRetries } from "../run/retry.ts";
import { Scope } from "../run/scope.ts";
import { judge } from "../run/verdict.ts";
import { passerBy } from "./claimant.ts";
import type { Deed, Reaction } from "./model.ts";
import { isSame } from "./same.ts";
import { hostAt, stageAt, type Worksite } from "./worksite.ts";

const NO_SUCH_PROGRAM = 127n;

interface Manner {
  /** After things have been taken back, what a handler works on may rightly be gone. */
  isAfterUndoing: boolean;
}

interface Replayed {
  problem?: ProblemData;
  /** The validation that failed. It stays owed, and so do the handlers that it guards. */
  invalid?: Reaction;
}

/**
 * Pays what is owed to recorded handlers, each once and in order. In a repair, a failure leaves the
 * rest owed. After undoing, the TaskBook may never run again, so the others still have their turn.
 */
export async function replay(site: Worksite, manner: Manner): Promise<Replayed> {
  const { debts, tally } = site;
  const done: Reaction[] = [];
  let firstProblem: ProblemData | undefined;
  for (let [next] = debts.owed(); next; [next] = debts.owed()) {
    const reaction = next;
    const isStuck = debts.isOwedByRun(reaction) && !manner.isAfterUndoing;
    const obstacle = isStuck ? "a run owes it already" : reaction.obstacle;
    if (obstacle !== undefined) {
      tally.add(reaction.name, { status: "skipped", note: `left to the next run: ${obstacle}` });
      debts.leaveToRun(reaction.id);
      continue;
    }

    // The copies of an included handler run once if they would do the same.
    const isDone = done.some(({ deeds }) => isSame(deeds, reaction.deeds));
    const problem = isDone ? undefined : await replayOnce(reaction, site, manner);
    if (problem && isValidation(reaction)) return { problem, invalid: reaction };
    if (problem && !manner.isAfterUndoing) return { problem };
    if (problem) debts.leaveToRun(reaction.id);
    else debts.settle(reaction.id);
    // Says that its commands have ended, so that a kill from here on leaves nothing unknown.
    site.record(reaction.name, { type: "query" });
    done.push(reaction);
    firstProblem ??= problem;
  }
  return { problem: firstProblem };
}

export function isValidation({ id }: Reaction): boolean {
  return debtOf(id).kind === "validation";
}

/** A repair has no journal, so the ledger has to say that a handler was begun. */
function replayOnce(
  reaction: Reaction,
  site: Worksite,
  manner: Manner,
): Promise<ProblemData | undefined> {
  const work = (): Promise<ProblemData | undefined> => replayDeeds(reaction, site, manner);
  if (manner.isAfterUndoing || isValidation(reaction)) return work();
  const isCutOff = (problem: unknown): boolean =>
    problem !== undefined && site.options.signal.aborted;
  return site.debts.atMostOnce(reaction.id, work, isCutOff);
}

async function replayDeeds(
  { deeds }: Reaction,
  site: Worksite,
  manner: Manner,
): Promise<ProblemData | undefined> {
  for (const deed of deeds) {
    const problem = await replayDeed(site.catalog.contents.fetch(deed), site, manner);
    if (problem) return problem;
  }
  return undefined;
}

async function replayDeed(
  deed: Deed,
  site: Worksite,
  { isAfterUndoing }: Manner,
): Promise<ProblemData | undefined> {
  const outcome = await performDeed(deed, site).catch(outcomeOfError);
  const { problem } = outcome;
  const isGone = problem?.code === "NotFound" || outcome.values?.get("rc") === NO_SUCH_PROGRAM;
  if (problem && isGone && isAfterUndoing) {
    site.tally.add(deed.label, { status: "skipped", note: "what it works on is gone" });
    return undefined;
  }
  // Left owed, it would restart each daemon that came to pay it.
  if (problem?.message === LEFT_RUNNING.message) {
    site.tally.add(deed.label, { status: "unknown", note: problem.message });
    return undefined;
  }
  const report = site.tally.add(deed.label, outcome);
  if (outcome.status === "changed") site.debts.owe(deed.notified);
  if (!problem || !deed.ignoresErrors) return problem;
  site.tally.remark(report, "ignored");
  return undefined;
}

async function performDeed(deed: Deed, site: Worksite): Promise<Outcome> {
  const { label, spec, notified } = deed;
  const { catalog, isPlan } = site;
  const host = surrounded(hostAt(site, deed.timeoutMs), deed.surroundings);
  const task = {
    ...stageAt(site, label, [], host),
    label,
    spec,
    files: filesOf(deed),
    secrets: site.tally.secrets,
    claimant: passerBy(catalog, { step: label, trail: "", stretch: 0, notified }),
    isHandler: true,
  };
  const { step, scope } = judgeOf(deed);
  const patience = { deadline: host.deadline, signal: host.signal, isPlan };
  return withRetries(step, scope, patience, async () =>
    judge(step, scope, await perform(catalog.moduleOf(deed), task)),
  );
}

function filesOf({ files }: Deed): StepFiles {
  return {
    read: (path) => files.get(path)?.content ?? Buffer.alloc(0),
    render: (path) => files.get(path)?.text ?? "",
    tree: (path) => files.get(path)?.tree ?? [],
  };
}

/** A step with the deed's conditions, which see its result and the variables as they were. */
function judgeOf({ verdict }: Deed): { step: Step; scope: Scope } {
  const files = new BookFiles(NO_FILES);
  const problems = new Problems();
  const written = new Sourced(new Map<string, Value>([["log", ""], ...verdict.fields]));
  const step = new Library(files, new ModuleSet([])).compilation(problems).compileStep(written);
  throwIfAny(problems.all);
  const scope = new Scope({
    builtins: verdict.variables,
    variables: new Map(),
    assigned: new Map(),
    files,
    reads: new Set(),
  });
  return { step: step as Step, scope };
}
