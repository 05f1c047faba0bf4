import { Node } from "../../apis/kinds/node.ts";
import { Problem } from "../../apis/problem.ts";
import { countsOf, hasEnded, noSteps, type NodeReport } from "../../apis/report.ts";
import type { Read } from "../../engine/job.ts";
import { serializeRecord, type AppliedRecord, type JobRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import type { Operation } from "../store/store.ts";
import { PinReader } from "./jobs.ts";
import type { PinnedInputs } from "./pins.ts";
import { hasNodeEnded, splitId } from "./run-records.ts";

/** Past this, a node's reads are not listed, and any change counts as one to its inputs. */
const MAX_READS_CHARACTERS = 256 * 1024;
const TRIES = 5;

/** What a node is told about a job, besides the TaskBook. */
export interface AssignedInputs extends PinnedInputs {
  /** The Run's own `vars`. */
  vars?: string;
}

export type Claim =
  | { kind: "granted"; job: JobRecord; inputs: AssignedInputs }
  | { kind: "interrupted" }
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
    const { cache } = this.state;
    return (cache.jobs.get(id)?.nodes.includes(node) ?? false) && !hasNodeEnded(cache, id, node);
  }

  /**
   * Grants a job to one attempt of one node, for good. The claim is stored before any step runs,
   * so neither a restart nor a new leader can start the same work again.
   */
  async claim(id: string, node: string, attempt: string): Promise<Claim> {
    const { cache } = this.state;
    const resultId = `${id}/${node}`;
    if (!cache.jobs.row(id) || cache.results.row(resultId)) await this.state.sync();

    for (let tries = 0; tries < TRIES; tries++) {
      const job = cache.jobs.get(id);
      const result = cache.results.get(resultId);
      if (!job || !this.awaits(id, node)) return { kind: "over" };
      if (result && result.attempt !== attempt) return { kind: "interrupted" };

      const inputs = { ...(await this.pins.inputs(job)).visibleTo(node), vars: job.vars };
      if (result) return { kind: "granted", job, inputs };

      const guards = [
        cache.jobs.unchanged(id),
        { key: cache.results.prefix + resultId, modRevision: 0 },
      ];
      // Until the node reports, it counts as having failed, with the reads of its last run.
      const reads = cache.applied.get(appliedId(id, job, node))?.reads ?? [];
      const operations = [
        cache.results.put(resultId, { status: "running", ...noSteps(), attempt }),
        ...(await this.recordApplied(id, job, node, { succeeded: false, reads })),
      ];
      if (await this.state.commit({ guards, operations })) return { kind: "granted", job, inputs };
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
   * Stores a node's result. If the job gave up on the node meanwhile, its report stands, and only
   * the record of what the node has applied is corrected.
   */
  async report(id: string, node: string, report: NodeReport, reads?: Read[]): Promise<void> {
    const { cache, blobs } = this.state;
    const resultId = `${id}/${node}`;
    if (report.status !== "succeeded" && report.status !== "failed") {
      const message = `a node cannot report its run as "${report.status}"`;
      throw new Problem({ code: "InvalidValue", message, remedy: "Report how it ended." });
    }
    if (!cache.results.row(resultId)) await this.state.sync();
    const steps = await blobs.put(serializeRecord(report.steps));
    const summary = { status: report.status, ...countsOf(report), problem: report.problem, steps };

    for (let tries = 0; tries < TRIES; tries++) {
      const job = cache.jobs.get(id);
      const result = cache.results.get(resultId);
      if (!job || result?.attempt === undefined || result.steps !== undefined) return;

      const applied = appliedId(id, job, node);
      const guards = [cache.results.unchanged(resultId), cache.applied.unchanged(applied)];
      const claimed = cache.applied.get(applied);
      const outcome = claimed?.job === id && {
        succeeded: report.status === "succeeded",
        reads: reads ? bounded(reads) : claimed.reads,
      };
      const operations = [
        ...(hasEnded(result.status)
          ? []
          : [cache.results.put(resultId, { ...result, ...summary })]),
        ...(outcome ? await this.recordApplied(id, job, node, outcome) : []),
      ];
      if (await this.state.commit({ guards, operations })) return;
    }
    throw contended(id);
  }

  private async recordApplied(
    id: string,
    job: JobRecord,
    node: string,
    { succeeded, reads }: Pick<AppliedRecord, "succeeded" | "reads">,
  ): Promise<Operation[]> {
    if (job.isPlan) return [];
    const [book, inputs] = await Promise.all([this.pins.book(job), this.pins.inputs(job)]);
    const record: AppliedRecord = {
      job: id,
      taskBookUuid: job.taskBookUuid,
      nodeUuid: this.state.world.find(Node, "", node)?.metadata.uuid ?? "",
      succeeded,
      reads,
      fingerprint: inputs.fingerprint(book, node, reads),
    };
    return [this.state.cache.applied.put(appliedId(id, job, node), record)];
  }
}

function appliedId(id: string, job: JobRecord, node: string): string {
  return `${splitId(id).namespace}/${job.taskBook}/${node}`;
}

function bounded(reads: Read[]): AppliedRecord["reads"] {
  return reads.join().length > MAX_READS_CHARACTERS ? "everything" : reads.toSorted();
}

function contended(id: string): Problem {
  const message = `cannot record this node's part in ${id}`;
  return new Problem({ code: "Conflict", message, remedy: "Try again." });
}
