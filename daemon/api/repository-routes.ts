import { Repositories } from "../../apis/generated/tend/v1alpha/repositories_pb.ts";
import { Repository } from "../../apis/kinds/repository.ts";
import { referenceTo } from "../../apis/object.ts";
import { awaitSync, runsAfter } from "../git/awaiting.ts";
import { planRef } from "../git/planning.ts";
import type { Gossip } from "../gossip/index.ts";
import { plannedChange, recordToMessage } from "../objects/planned.ts";
import { resolveReference, snapshotToMessage } from "../objects/reading.ts";
import type { PeerParts } from "../peer-parts.ts";
import { objectId } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { streaming, type Route } from "./route.ts";

export function repositoryRoutes(state: State, gossip: Gossip, peer: PeerParts): Route[] {
  const { cache } = state;
  return [
    streaming(Repositories.method.sync, async function* (request, { caller, signal }) {
      const reference = resolveReference({ ...request, kind: Repository.name });
      const approval = request.approve ? { commit: request.approve, by: caller.name } : undefined;
      const answer = await awaitSync(state, reference, approval, signal);
      const snapshot = cache.snapshot(objectId(reference));
      yield { repository: snapshot && snapshotToMessage(cache, snapshot), changes: answer.changes };
      if (!request.noWait) yield* runsAfter({ state, gossip }, reference, answer, signal);
    }),

    streaming(Repositories.method.planRef, async function* (request, { signal }) {
      const { namespace } = resolveReference({ ...request, kind: Repository.name });
      const { edits, pruned, ...rest } = await planRef(
        state,
        peer,
        { ...request, namespace },
        signal,
      );
      const changes = [
        ...edits.map((edit) => ({ ...plannedChange(edit), next: recordToMessage(edit.record) })),
        ...pruned.map((record) => ({ object: referenceTo(record), action: "deleted" })),
      ];
      yield { ...rest, changes };
    }),
  ];
}
