import { Node } from "../../apis/kinds/node.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { Problem, type ProblemData } from "../../apis/problem.ts";
import { countsOf, noSteps, type NodeSummary, type Orphan } from "../../apis/report.ts";
import { selectsByTags, type Read } from "../../engine/job.ts";
import { isBudgeted } from "../coordination/budgets.ts";
import { freeing, holdsOn } from "../coordination/slots.ts";
import { ONLY } from "../state/cache.ts";
import type { AppliedRecord, JobRecord, SlotHold } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { groupOf, nameOf } from "../state/table.ts";
import { specIn } from "../state/world.ts";
import type { Operation } from "../store/store.ts";
import { briefingOf, type AssignedInputs } from "./briefing.ts";
import { isWorthResuming } from "./claims.ts";
import { isOwed } from "./gates.ts";
import { PinReader } from "./jobs.ts";
import { splitId } from "./run-records.ts";
import { stamp } from "./timing.ts";

/** Past this, a node's reads are not listed, and any change counts as one to its inputs. */
const MAX_READS_CHARACTERS = 256 * 1024;
const MAX_ORPHANS_CHARACTERS = 16 * 1024;
const LONGEST_MESSAGE = 8192;
const TRIES = 20;

export type Claim =
  | { kind: "granted"; job: JobRecord; journalKey: string; inputs: AssignedInputs }
  | { kind: "interrupted"; journalKey: string }
  | { kind: "over" };

/** A control peer's side of the conversation with nodes about their jobs. */
export class Dispatcher {
  private readonly state: State;
  private readonly pins: PinReader;

  constructor(state: State) {
    this.state = state;
    this.pins = new PinReader(state.blobs);
  }

  /** Whether a job is waiting for this node. */
  awaits(id: string, node: string): boolean {
    return isOwed(this.state.cache, id, node);
  }

  /**
   * Grants a job to a node. The claim is stored before any step runs, so a later daemon on that node
   * goes on from its journal, and never starts afresh.
   */
  async claim(id: string, node: string, attempt: string): Promise<Claim> {
    const { cache } = this.state;
    const resultId = `${id}/${node}`;
    if (!this.awaits(id, node) || cache.results.row(resultId)) await this.state.sync();

    for (let tries = 0; tries < TRIES; tries++) {
      const row = cache.jobs.row(id);
      const result = cache.results.get(resultId);
      const guards = [
        cache.jobs.unchanged(id),
        cache.gates.unchanged(id),
        cache.results.unchanged(resultId),
      ];
      if (!row || !this.awaits(id, node)) return { kind: "over" };
      const job = row.value;
      // A name can be used again once its Run is deleted.
      const journalKey = `${id}@${row.createRevision}`;
      if (result && !isWorthResuming(this.state, row, node))
        return { kind: "interrupted", journalKey };

      const inputs = await briefingOf(this.state, this.pins, { id, job, node });
      const grant = { kind: "granted", job, journalKey, inputs } as const;
      if (result) return grant;

      // Until the node reports, it counts as having failed, and as having read everything.
      const operations = [
        cache.results.put(resultId, {
          status: "running",
          ...noSteps(),
          attempt,
          ...stamp("startedAt"),
        }),
        ...(await this.recordApplied(id, job, node, { succeeded: false, reads: "everything" })),
      ];
      if (await this.state.commit({ guards, operations })) return grant;
    }
    throw contended(id);
  }

  /** A node may fetch only what its own job pinned. */
  async fetch(id: string, node: string, digest: string): Promise<Buffer> {
    if (!this.awaits(id, node)) await this.state.sync();
    const job = this.state.cache.jobs.get(id);
    if (job && this.awaits(id, node)) {
      const { files = {} } = await this.pins.book(job);
      const isPinned = digest === job.book || Object.values(files).includes(digest);
      if (isPinned) return this.state.blobs.get(digest);
    }
    const message = `that content is not part of a job that awaits ${node}`;
    throw new Problem({ code: "Denied", message, remedy: "Run the TaskBook again." });
  }

  /**
   * Stores a node's result, also if the job has given up on the node meanwhile, and frees its slot
   * unless it has been left disrupted.
   */
  async report(
    id: string,
    node: string,
    report: NodeSummary,
    stepsText: string,
    reads?: Read[],
  ): Promise<void> {
    const { cache } = this.state;
    const resultId = `${id}/${node}`;
    if (report.status !== "succeeded" && report.status !== "failed") {
      const message = `a node cannot report its run as "${report.status}"`;
      throw new Problem({ code: "InvalidValue", message, remedy: "Report how it ended." });
    }
    if (!cache.results.row(resultId)) await this.state.sync();
    const steps = await this.state.pin(Buffer.from(stepsText));
    const problem = report.problem && shortened(report.problem);
    const { status, heldOff } = report;
    const orphans = fitting(report.orphans);
    const summary = {
      status,
      ...countsOf(report),
      problem,
      heldOff,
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
    await this.state.amend(subject, async () => {
      const job = cache.jobs.get(id);
      const result = cache.results.get(resultId);
      if (!job || !result || !this.awaits(id, node)) return { result: undefined };

      const applied = appliedId(id, job, node);
      const slot = freeing(cache, node, groupOf(applied), (hold) =>
        endsHold(hold, id, job, report),
      );
      const guards = [
        cache.results.unchanged(resultId),
        cache.applied.unchanged(applied),
        // This peer may not have heard of the node's slot yet.
        ...(isBudgeted(this.state.world, node) ? [cache.slots.unchanged(ONLY)] : slot.guards),
      ];
      const isLatestRun = cache.applied.get(applied)?.job === id;
      const lateness = result.status === "unreachable" ? reportedLate(node) : undefined;
      const operations = [
        ...slot.operations,
        ...(isLatestRun ? await this.recordApplied(id, job, node, outcome) : []),
        ...(job.reverts === undefined ? [] : await this.recordHold(applied, job, outcome)),
        cache.results.put(resultId, { ...result, ...summary, problem: problem ?? lateness }),
      ];
      return { guards, operations, result: undefined };
    });
  }

  /**
   * Whether a job is still the last run of a continuous TaskBook on a node. If it is, and a value
   * that it computed has changed, the TaskBook becomes due there.
   */
  async revisit(id: string, taskBook: string, node: string, hasChanged: boolean): Promise<boolean> {
    const { cache } = this.state;
    const { namespace, name } = splitId(taskBook);
    const key = `${namespace}/${name}/${node}`;
    // This peer may not have heard of the run yet, and the node would take a no for good.
    if (hasChanged || cache.applied.get(key)?.job !== id) await this.state.sync();

    for (let tries = 0; tries < TRIES; tries++) {
      const book = this.state.world.find(TaskBook, namespace, name);
      const applied = cache.applied.get(key);
      if (applied?.job !== id || !book || specIn(TaskBook, book).mode !== "continuous")
        return false;
      if (!hasChanged) return true;
      const operations = [cache.applied.put(key, { ...applied, fingerprint: "" })];
      if (await this.state.commit({ guards: [cache.applied.unchanged(key)], operations }))
        return true;
    }
    throw contended(id);
  }

  /** A revert holds the node's applied revision off only if that is the one that it took back. */
  private async recordHold(
    id: string,
    job: JobRecord,
    { isHeldOff }: Pick<AppliedRecord, "isHeldOff">,
  ): Promise<Operation[]> {
    const { applied } = this.state.cache;
    const record = applied.get(id);
    const [book, inputs] = await Promise.all([this.pins.book(job), this.pins.inputs(job)]);
    const isSame =
      record && inputs.fingerprint(book, nameOf(id), record.reads) === record.fingerprint;
    return isSame ? [applied.put(id, { ...record, isHeldOff })] : [];
  }

  private async recordApplied(
    id: string,
    job: JobRecord,
    node: string,
    outcome: Pick<AppliedRecord, "succeeded" | "reads" | "isHeldOff" | "orphans">,
  ): Promise<Operation[]> {
    if (job.isPlan || job.isAside) return [];
    const [book, inputs] = await Promise.all([this.pins.book(job), this.pins.inputs(job)]);
    const record: AppliedRecord = {
      job: id,
      taskBookUuid: job.taskBookUuid,
      nodeUuid: this.state.world.find(Node, "", node)?.metadata.uuid ?? "",
      ...outcome,
      isPartial: selectsByTags(job) || undefined,
      fingerprint: inputs.fingerprint(book, node, outcome.reads),
    };
    return [this.state.cache.applied.put(appliedId(id, job, node), record)];
  }
}

function appliedId(id: string, job: JobRecord, node: string): string {
  return `${splitId(id).namespace}/${job.taskBook}/${node}`;
}

/** Success ends the run's own disruption. One that an earlier run left takes a whole run to mend. */
function endsHold(hold: SlotHold, id: string, job: JobRecord, report: NodeSummary): boolean {
  if (job.isPlan) return false;
  const isOwn = hold.run === splitId(id).name;
  if (report.status !== "succeeded") return isOwn && !hold.isUsed;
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

function contended(id: string): Problem {
  const message = `cannot record this node's part in ${id}`;
  return new Problem({ code: "Conflict", message, remedy: "Try again." });
}
