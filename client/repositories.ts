import { Repositories } from "../apis/generated/tend/v1alpha/repositories_pb.ts";
import type { RepositoryStatus } from "../apis/kinds/repository.ts";
import type { Reference } from "../apis/object.ts";
import { Problem } from "../apis/problem.ts";
import { changeFrom, referenceFrom, type Change } from "./changes.ts";
import type { Connection } from "./connection.ts";

interface Named {
  namespace?: string;
  name: string;
}

export interface SyncOutcome {
  status: RepositoryStatus;
  /** Unchanged objects are left out. */
  changes: Change[];
}

export interface SyncUpdate {
  /** In the first update, and again if another peer has had to take over. */
  outcome?: SyncOutcome;
  runs: Reference[];
  warnings: string[];
}

export interface RefPlan {
  commit: string;
  /** Unchanged objects are left out. */
  changes: Change[];
  /** The plans that were started. */
  runs: Reference[];
  warnings: string[];
  needsApproval: boolean;
}

/** A client's calls about Repositories. */
export class RepositoryCalls {
  private readonly connection: Connection;

  constructor(connection: Connection) {
    this.connection = connection;
  }

  /** Has a Repository fetched now. A commit that is refused is no error: the status says why. */
  async sync(
    { namespace, name, approve }: Named & { approve?: string },
    signal?: AbortSignal,
  ): Promise<SyncOutcome> {
    for await (const { outcome } of this.follow(
      { namespace, name, approve, noWait: true },
      signal,
    )) {
      if (outcome) return outcome;
    }
    throw unanswered();
  }

  /** Like `sync`, and then yields the runs that follow from it as they are made, until none is due. */
  async *follow(
    request: Named & { approve?: string; noWait?: boolean },
    signal?: AbortSignal,
  ): AsyncGenerator<SyncUpdate> {
    for await (const message of this.connection.stream(Repositories.method.sync, () => request, {
      signal,
    })) {
      const { repository, changes, runs, warnings } = message;
      const outcome = repository && {
        status: JSON.parse(repository.status) as RepositoryStatus,
        changes: changes.map(changeFrom),
      };
      yield { outcome, runs: runs.map(referenceFrom), warnings };
    }
  }

  /** What merging a ref into the Repository's own would do. */
  async plan(request: Named & { ref?: string; noMerge?: boolean }): Promise<RefPlan> {
    for await (const message of this.connection.stream(
      Repositories.method.planRef,
      () => request,
    )) {
      const { commit, changes, plans, warnings, needsApproval } = message;
      return {
        commit,
        changes: changes.map(changeFrom),
        runs: plans.map(referenceFrom),
        warnings,
        needsApproval,
      };
    }
    throw unanswered();
  }
}

function unanswered(): Problem {
  const message = "the call ended without an answer";
  return new Problem({ code: "Cancelled", message, remedy: "Try again." });
}
