// What a Repository would do if a ref were merged into the one that it follows.
import { gitRef } from "../../apis/schema/git.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { describeReference, referenceTo, type Reference } from "../../apis/object.ts";
import { throwIfAny } from "../../apis/problem.ts";
import { parseWith } from "../../apis/schema/validate.ts";
import { Sourced } from "../../apis/values/source.ts";
import type { Edit } from "../objects/edits.ts";
import type { PeerParts } from "../peer-parts.ts";
import { unknownTargets } from "../runs/consequences.ts";
import { startPlans } from "../runs/planning.ts";
import type { ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn } from "../state/world.ts";
import { changesOf, needsApproval, type Changes } from "./changes.ts";
import { contentsOf, NO_CONTENTS, type Visit } from "./commit.ts";
import { mergeOf } from "./history.ts";
import { renewIncluders } from "./includers.ts";
import { Memory } from "./memory.ts";
import type { Remote } from "./remote.ts";
import { requireRepository } from "./requests.ts";

export interface PlanRequest {
  namespace: string;
  name: string;
  /** Empty for the Repository's own. */
  ref: string;
  noMerge: boolean;
}

export interface Forecast {
  commit: string;
  /** Only those that change something. */
  edits: Edit[];
  pruned: ObjectRecord[];
  needsApproval: boolean;
  plans: Reference[];
  warnings: string[];
}

export async function planRef(
  state: State,
  peer: PeerParts,
  request: PlanRequest,
  signal: AbortSignal,
): Promise<Forecast> {
  await state.sync();
  const repository = requireRepository(state, request.namespace, request.name);
  const remote = peer.remotes.of(repository, signal);
  const ref = parseWith(gitRef(), new Sourced(request.ref || remote.spec.ref), "the ref");
  const commit = await remote.commitAt(ref);
  const tree = request.noMerge ? commit : await merged(remote, commit);

  const includes = peer.remotes.includes(signal);
  includes.sources.pin(repository, remote, tree);
  const visit: Visit = { state, peer, repository, remote, includes, memory: new Memory() };
  const contents = remote.spec.apply ? await contentsOf(visit, tree) : NO_CONTENTS;
  const renewal = await renewIncluders(visit, contents);

  const { world } = state;
  const changes = await changesOf(visit, world, contents, commit);
  const { pruned } = changes;
  const edits = [...changes.edits, ...renewal.edits].filter(({ action }) => action !== "unchanged");
  throwIfAny(renewal.problems);
  return {
    commit,
    edits,
    pruned,
    needsApproval: needsApproval(changes),
    plans: await startPlans(state, world, edits, {}, pruned),
    warnings: [
      ...contents.warnings,
      ...changes.held,
      ...unknownTargets(world, edits),
      ...departures(changes),
    ],
  };
}

/** A branch that is behind must not seem to undo what it has missed. Nothing is merged into a tag. */
async function merged(remote: Remote, commit: string): Promise<string> {
  const base = await remote.tip(remote.spec.ref);
  if (!base.isBranch) return commit;
  await remote.verify(base.commit);
  return mergeOf(remote.folder, base.commit, commit);
}

function departures({ pruned, released }: Changes): string[] {
  const named = (record: ObjectRecord): string => describeReference(referenceTo(record));
  const undone = pruned.filter(
    (it) => it.kind === TaskBook.name && specIn(TaskBook, it).prune === "all",
  );
  return [
    ...undone.map((it) => `${named(it)} has "prune: all", so its nodes would undo all that it did`),
    ...released.map((it) => `${named(it)} would leave git, and stay in the cluster`),
  ];
}
