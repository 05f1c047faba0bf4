// One sync of a Repository: fetch, read, and write all that follows as one change set.
import { referenceTo } from "../../apis/object.ts";
import { asProblem } from "../../apis/problem.ts";
import { auditEntry } from "../access/audit.ts";
import type { Leadership } from "../controllers/controller.ts";
import { raiseEvent, type EventSpec } from "../objects/events.ts";
import { holdOf } from "../runs/hold.ts";
import type { ObjectRecord } from "../state/records.ts";
import type { World } from "../state/world.ts";
import type { Operation } from "../store/store.ts";
import { changesOf, needsApproval, NO_CHANGES, operationsOf, overtaken } from "./changes.ts";
import type { Changes } from "./changes.ts";
import { contentsOf, NO_CONTENTS, type Contents, type Visit } from "./commit.ts";
import { isAncestor, subjectOf } from "./history.ts";
import { isPassing, renewIncluders, type Renewal } from "./includers.ts";
import { idOf, keyOf, repositoryStatus } from "./inventory.ts";
import { isStored, type Memory } from "./memory.ts";
import { answer, approvalOf, lastAnswered, lastAsked, spendApproval } from "./requests.ts";
import { eventsOf, statusAfter, type Failure, type Outcome, type Synced } from "./status.ts";

/** What has been read, ahead of the change set. */
interface Prepared extends Pick<Synced, "commit" | "subject" | "isRewritten" | "warnings"> {
  /** Undefined if the Repository's objects are known to be as the commit has them. */
  contents: Contents | undefined;
  renewal: Renewal;
}

/** The writes that record an outcome. */
interface Telling {
  operations: Operation[];
  events: EventSpec[];
}

export class Sync {
  private readonly leadership: Leadership;
  private readonly visit: Visit;
  private readonly signal: AbortSignal;
  private readonly key: string;
  /** The latest request that came before the fetch. */
  private readonly asked: number;
  /** What a failure would be put down to, if it came now. */
  private stage: Failure = "NoCredentials";
  private commit: string | undefined;

  constructor(
    leadership: Leadership,
    repository: ObjectRecord,
    memory: Memory,
    signal: AbortSignal,
  ) {
    const { state, peer } = leadership;
    const remote = peer.remotes.of(repository, signal);
    this.visit = {
      state,
      peer,
      repository,
      remote,
      memory,
      includes: peer.remotes.includes(signal),
    };
    this.leadership = leadership;
    this.signal = signal;
    this.key = keyOf(referenceTo(repository));
    this.asked = lastAsked(state.cache, this.key);
  }

  /** Throws only if the outcome could not be recorded. */
  async run(): Promise<void> {
    const { cache } = this.visit.state;
    const answered = lastAnswered(cache, this.key);
    // A person's request gets past the pause after a restore, and its outcome then stands.
    const hold = this.asked > answered ? undefined : holdOf(cache);
    if (hold && answered > 0) return;
    if (this.visit.remote.spec.suspend || hold) return this.record({ reason: "Suspended", hold });
    try {
      await this.write(await this.prepare());
    } catch (error) {
      if (isPassing(error) || this.signal.aborted) throw error;
      const problem = asProblem(error);
      if (problem.code === "Internal") this.visit.peer.log.error({ err: error }, "a sync failed");
      await this.record({ reason: this.stage, commit: this.commit, problems: problem.all });
    }
  }

  private async fetch(): Promise<string> {
    const { remote } = this.visit;
    await remote.credentials();
    this.stage = "FetchFailed";
    await remote.fetch(remote.spec.ref);
    this.stage = "RefNotFound";
    this.commit = (await remote.tip(remote.spec.ref)).commit;
    this.stage = "Unsigned";
    await remote.verify(this.commit);
    this.stage = "Invalid";
    return this.commit;
  }

  private async prepare(): Promise<Prepared> {
    const { visit } = this;
    const { state, repository, remote, includes, memory } = visit;
    const commit = await this.fetch();
    includes.sources.pin(repository, remote, commit);

    const before = repositoryStatus(state.cache, this.key);
    const isNew = commit !== before?.commit;
    const earlier = isNew && before?.ref === remote.spec.ref ? before.commit : undefined;
    const known = memory.warningsIfCurrent(state.cache, commit, repository.metadata.generation);
    const read = async (): Promise<Contents> =>
      remote.spec.apply ? contentsOf(visit, commit) : NO_CONTENTS;
    const [contents, subject, isContinued] = await Promise.all([
      known && !isNew ? undefined : read(),
      isNew ? subjectOf(remote.folder, commit) : undefined,
      earlier === undefined || isAncestor(remote.folder, earlier, commit),
    ]);
    const renewal = await renewIncluders(visit, contents);
    const warnings = contents?.warnings ?? known ?? [];
    return { commit, subject, isRewritten: !isContinued, warnings, contents, renewal };
  }

  private async write(prepared: Prepared): Promise<void> {
    const { state, peer, repository, memory } = this.visit;
    const { commit, contents, warnings } = prepared;
    const { changes, outcome, events } = await peer.writer.write("", async (world) => {
      const { operations, ...decided } = await this.decide(world, prepared);
      const told = this.telling(decided.outcome);
      return {
        guards: [this.leadership.term.fence],
        beside: [this.auditOf(decided.changes, commit)],
        // With no object to write it is no change set, which would wake every controller.
        operations: operations.length > 0 ? [...operations, ...told.operations] : [],
        answer: { ...decided, events: operations.length > 0 ? told.events : undefined },
      };
    });
    if (events) this.log(events);
    else await this.record(outcome);

    if (outcome.reason !== "Synced" || !contents) return;
    const written = [...contents.kept, ...changes.edits.map(({ record }) => record)];
    const { generation } = repository.metadata;
    const synced = { commit, generation, warnings, isUnfinished: changes.held.length > 0 };
    memory.remember(state.cache, synced, written, contents.digests);
  }

  private async decide(
    world: World,
    { contents, renewal, ...found }: Prepared,
  ): Promise<{ changes: Changes; outcome: Outcome; operations: Operation[] }> {
    const { visit } = this;
    const { cache } = visit.state;
    this.requireCurrent();
    if (!renewal.edits.every(({ previous }) => previous && isStored(cache, previous)))
      throw overtaken();

    const { commit } = found;
    const changes = contents ? await changesOf(visit, world, contents, commit) : NO_CHANGES;
    const { edits, pruned, released, heldBefore } = changes;
    const approval = approvalOf(cache, visit.repository, commit);
    if (needsApproval(changes) && !approval) {
      return {
        changes,
        outcome: { reason: "AwaitingApproval", commit, pruned, heldBefore },
        operations: [],
      };
    }

    const count = (wanted: string): number =>
      edits.filter(({ action }) => action === wanted).length;
    const outcome: Synced = {
      ...found,
      warnings: [...found.warnings, ...changes.held],
      reason: "Synced",
      objects: contents && contents.objects.length + contents.kept.length,
      counts: {
        created: count("created"),
        configured: count("configured"),
        deleted: pruned.length,
        released: released.length,
      },
      renewed: renewal.edits.length,
      approvedBy: approval?.by,
      problems: renewal.problems,
    };
    const operations = await operationsOf(visit, {
      ...changes,
      edits: [...edits, ...renewal.edits],
    });
    return { changes, outcome, operations };
  }

  private auditOf({ edits, pruned }: Changes, commit: string): Operation {
    const edited = edits.filter(({ action }) => action !== "unchanged").map(({ record }) => record);
    const objects = [...edited, ...pruned].map(idOf);
    const user = `repository:${this.key}`;
    return auditEntry({ user, via: "git", action: "commit", objects, detail: commit });
  }

  /** For an outcome that changes no object. */
  private async record(outcome: Outcome): Promise<void> {
    this.requireCurrent();
    const { state, repository } = this.visit;
    const { operations, events } = this.telling(outcome);
    if (operations.length === 0) return;
    await this.leadership.write([state.cache.objects.unchanged(idOf(repository))], operations);
    this.log(events);
  }

  private telling(outcome: Outcome): Telling {
    const { state, repository } = this.visit;
    const { cache } = state;
    const before = repositoryStatus(cache, this.key);
    const after = statusAfter(repository, before, outcome);
    const events = eventsOf(repository, before, after, outcome);
    const isSame = JSON.stringify(before) === JSON.stringify(after);
    const operations = [
      ...(isSame ? [] : [cache.statuses.put(idOf(repository), after)]),
      ...events.map((event) => raiseEvent(cache, referenceTo(repository).namespace, event)),
      ...(outcome.reason === "Synced" ? spendApproval(cache, this.key) : []),
      ...answer(cache, this.key, this.asked),
    ];
    return { operations, events };
  }

  private log(events: EventSpec[]): void {
    for (const { type, summary } of events) {
      const level = /synced|recovered/.test(type) ? "info" : "warn";
      this.visit.peer.log[level]({ repository: this.key, event: type }, summary);
    }
  }

  /** Only a change set can edit the Repository, so this holds until the head's guard fails. */
  private requireCurrent(): void {
    const { state, repository } = this.visit;
    if (this.signal.aborted || !isStored(state.cache, repository)) throw overtaken();
  }
}
