import { Problem } from "../../apis/problem.ts";
import { noSteps } from "../../apis/report.ts";
import { outOfBounds } from "../access/territory.ts";
import type { SecretStore } from "../secrets/secret-store.ts";
import { splitId, type JobRecord } from "../state/records.ts";
import type { Amendment, State } from "../state/state.ts";
import { recordApplied } from "./applied.ts";
import { briefingOf, type Briefing } from "./briefing.ts";
import { isWorthResuming } from "./claims.ts";
import { isOwed } from "./gates.ts";
import type { PinReader } from "./jobs.ts";
import { journalKeyOf } from "./run-records.ts";
import { stamp } from "./timing.ts";
import { closedWindow } from "./window.ts";

export type Claim =
  | { kind: "granted"; job: JobRecord; journalKey: string; briefing: Briefing }
  | { kind: "interrupted"; journalKey: string }
  | { kind: "over" };

/** Hands nodes their jobs, and what those have pinned. */
export class Dispatcher {
  private readonly state: State;
  private readonly pins: PinReader;
  private readonly secrets: SecretStore;

  constructor(state: State, pins: PinReader, secrets: SecretStore) {
    this.state = state;
    this.pins = pins;
    this.secrets = secrets;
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
    const { state, pins, secrets } = this;
    const { cache } = state;
    const resultId = `${id}/${node}`;
    if (!this.awaits(id, node) || cache.results.row(resultId)) await this.state.sync();

    return state.amend(resultId, async (): Promise<Amendment<Claim>> => {
      const row = cache.jobs.row(id);
      const isResumed = cache.results.row(resultId) !== undefined;
      const guards = [
        cache.jobs.unchanged(id),
        cache.gates.unchanged(id),
        cache.results.unchanged(resultId),
      ];
      if (!row || !this.awaits(id, node)) return { result: { kind: "over" } };
      const job = row.value;
      const journalKey = journalKeyOf(cache, row);
      if (isResumed && !isWorthResuming(state, row, node)) {
        return { result: { kind: "interrupted", journalKey } };
      }

      // A revert, a retry or a long rollout has nodes that its namespace may have lost since.
      const trespass = job.isPlan
        ? undefined
        : outOfBounds(state.world, splitId(id).namespace, node);
      const problem = isResumed ? undefined : (trespass ?? closedWindow(job));
      if (problem) {
        const untouched = { status: "untouched", ...noSteps(), problem } as const;
        const operations = [cache.results.put(resultId, untouched)];
        return { guards, operations, result: { kind: "over" } };
      }

      const briefing = await briefingOf(state, { pins, secrets }, { id, job, node });
      const result = { kind: "granted", job, journalKey, briefing } as const;
      if (isResumed) return { result };

      // Until the node reports, it counts as having failed, and as having read everything.
      const begun = { status: "running", ...noSteps(), attempt, ...stamp("startedAt") } as const;
      const applied = await recordApplied(state, pins, id, job, node, {
        succeeded: false,
        reads: "everything",
      });
      const operations = [cache.results.put(resultId, begun), ...applied];
      return { guards, operations, result, mayShare: true };
    });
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
}
