import { Problem, type ProblemData } from "../../apis/problem.ts";
import { countsOf, type NodeSummary, type Orphan } from "../../apis/report.ts";
import { selectsByTags, type Read } from "../../engine/job.ts";
import { isBudgeted } from "../coordination/budgets.ts";
import { freeing, holdsOn } from "../coordination/slots.ts";
import { ONLY } from "../state/cache.ts";
import { splitId, type AppliedRecord, type JobRecord, type SlotHold } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { groupOf } from "../state/table.ts";
import { appliedId, recordApplied, recordHold } from "./applied.ts";
import { isOwed } from "./gates.ts";
import type { PinReader } from "./jobs.ts";
import { stamp } from "./timing.ts";

/** Past this, a node's reads are not listed, and any change counts as one to its inputs. */
const MAX_READS_CHARACTERS = 256 * 1024;
const MAX_ORPHANS_CHARACTERS = 16 * 1024;
const LONGEST_MESSAGE = 8192;

interface Delivery {
  id: string;
  node: string;
  report: NodeSummary;
  stepsText: string;
  reads: Read[] | undefined;
}

/**
 * Stores a node's result, also if the job has given up on the node meanwhile, and frees its slot
 * unless it has been left disrupted.
 */
export async function storeReport(
  state: State,
  pins: PinReader,
  { id, node, report, stepsText, reads }: Delivery,
): Promise<void> {
  const { cache } = state;
  const resultId = `${id}/${node}`;
  if (report.status !== "succeeded" && report.status !== "failed") {
    const message = `a node cannot report its run as "${report.status}"`;
    throw new Problem({ code: "InvalidValue", message, remedy: "Report how it ended." });
  }
  const isAwaited = (): boolean => Boolean(cache.results.row(resultId)) && isOwed(cache, id, node);
  if (!isAwaited()) await state.sync();
  if (!isAwaited()) return;
  const { digest: steps, writes } = await state.pinAlong(Buffer.from(stepsText));
  const problem = report.problem && shortened(report.problem);
  const { status, heldOff, isSilent } = report;
  const orphans = fitting(report.orphans);
  const summary = {
    status,
    ...countsOf(report),
    problem,
    heldOff,
    isSilent,
    orphans,
    steps,
    ...stamp("endedAt"),
  };
  const outcome = {
    succeeded: status === "succeeded",
    reads: bounded(reads),
    isHeldOff: heldOff !== undefined || undefined,
    orphans: report.orphans?.length,
  };

  const holds = holdsOn(cache.slots.get(ONLY) ?? {}, node);
  const subject = Object.keys(holds).length > 0 ? "slots" : resultId;
  await state.amend(subject, async () => {
    const job = cache.jobs.get(id);
    const result = cache.results.get(resultId);
    if (!job || !result || !isOwed(cache, id, node)) return { result: undefined };

    const applied = appliedId(id, job, node);
    const slot = freeing(cache, node, groupOf(applied), (hold) => endsHold(hold, id, job, report));
    const guards = [
      cache.results.unchanged(resultId),
      cache.applied.unchanged(applied),
      // This peer may not have heard of the node's slot yet.
      ...(isBudgeted(state.world, node) ? [cache.slots.unchanged(ONLY)] : slot.guards),
    ];
    const isLatestRun = cache.applied.get(applied)?.job === id;
    const lateness = result.status === "unreachable" ? reportedLate(node) : undefined;
    const operations = [
      ...writes,
      ...slot.operations,
      ...(isLatestRun ? await recordApplied(state, pins, id, job, node, outcome) : []),
      ...(job.reverts === undefined ? [] : await recordHold(state, pins, applied, job, outcome)),
      cache.results.put(resultId, {
        ...result,
        ...summary,
        problem: problem ?? lateness,
        reads: job.keepsReads ? outcome.reads : undefined,
      }),
    ];
    return { guards, operations, result: undefined, mayShare: true };
  });
}

/** Success ends the run's own disruption. One that an earlier run left takes a whole run to mend. */
function endsHold(hold: SlotHold, id: string, job: JobRecord, report: NodeSummary): boolean {
  if (job.isPlan) return false;
  const isOwn = hold.run === splitId(id).name;
  if (report.status !== "succeeded") return isOwn && !hold.isUsed;
  // One command is no sign that another's harm has been mended.
  if (job.isInline) return isOwn || (job.retries?.includes(hold.run) ?? false);
  const isWhole = !selectsByTags(job) && report.heldOff === undefined;
  return isOwn || isWhole || job.reverts !== undefined;
}

function reportedLate(node: string): ProblemData {
  const message = `${node} was out of touch for too long, and finished after the run had given it up`;
  return { code: "Unreachable", message, remedy: "Nothing needs doing on that node." };
}

function bounded(reads: Read[] | undefined): AppliedRecord["reads"] {
  return !reads || reads.join().length > MAX_READS_CHARACTERS ? "everything" : reads.toSorted();
}

/** They are kept in the result's own key, which has to stay small. */
function fitting(orphans: Orphan[] | undefined): Orphan[] | undefined {
  let room = MAX_ORPHANS_CHARACTERS;
  return orphans?.filter((orphan) => (room -= JSON.stringify(orphan).length) >= 0);
}

/** A message can quote a value of any size. The step's own report has all of it. */
function shortened({ message, remedy, ...rest }: ProblemData): ProblemData {
  const cut = (text: string): string =>
    text.length > LONGEST_MESSAGE ? `${text.slice(0, LONGEST_MESSAGE)}... (cut)` : text;
  return { ...rest, message: cut(message), remedy: cut(remedy) };
}
