// How one step ended, with all that it left in the run's memory, for a resumed run to be told.
import type { Single } from "../compile/model.ts";
import { preserved, revived, type PreservedData } from "../journal/transcript.ts";
import type { Claim } from "../module/resource.ts";
import type { Claimant } from "../ownership/claimant.ts";
import { byResource } from "../ownership/model.ts";
import type { Claimants } from "../ownership/tenure.ts";
import { assignAll } from "./controls.ts";
import type { Outcome } from "./outcome.ts";
import type { RunState } from "./state.ts";
import type { Turn } from "./turn.ts";

/** The claims of one try of a step, and the keys of those that came to be held. */
export interface Claimed {
  claims: readonly Claim[];
  held: string[];
}

interface Recollection {
  outcome: Omit<Outcome, "report" | "assignments">;
  set?: PreservedData;
  /** Older journals have one path. */
  loaded?: string[] | string;
  claimed: Claimed[];
  notified: readonly string[];
}

export function claimantOf(
  tenure: Claimants,
  { place, label }: Pick<Turn, "place" | "label">,
  notified: readonly string[],
): Claimant {
  const origin = { step: label, trail: place.trail, stretch: tenure.passage.stretch, notified };
  // What runs on only one of the nodes, or on another, is not this node's to keep.
  const isElsewhere = place.isOnce || place.delegate !== undefined;
  const isAnswer = place.isInHandler || place.isInRescue || isElsewhere || !!place.dryRun;
  return tenure.claimantFor(origin, { isAnswer });
}

/** The same claimant, which also adds what it does to `claimed`. */
export function noting(claimant: Claimant, claimed: Claimed[]): Claimant {
  return {
    ...claimant,
    stake(module, claims) {
      claimed.push({ claims, held: [] });
      return claimant.stake(module, claims);
    },
    hold(stakes, move) {
      claimed.at(-1)?.held.push(stakes[0].key);
      claimant.hold(stakes, move);
    },
  };
}

export function remember(
  { transcript }: RunState,
  { step, place }: Turn,
  { assignments, values, ...rest }: Outcome,
  more: Pick<Recollection, "claimed" | "notified">,
): void {
  if (!transcript.isKept) return;
  // Output can be large, and is of no use to the steps after it unless one of them is given it.
  const isRead =
    step.register !== undefined || rest.problem !== undefined || place.isOnce || place.isSecret;
  const recollection: Recollection = {
    ...more,
    outcome: { ...rest, values: isRead ? values : undefined },
    set: assignments?.set && preserved(assignments.set),
    loaded: assignments?.loaded,
  };
  transcript.note("outcome", recollection);
}

export function recollect(run: RunState, turn: Turn<Single>): Outcome {
  const { outcome, set, loaded, claimed, notified } = run.transcript.recall(
    "outcome",
  ) as Recollection;
  const { body } = turn.step;
  const assignments = {
    set: set && revived(set),
    loaded: loaded === undefined ? loaded : [loaded].flat(),
  };
  assignAll(body, assignments, turn.scope, run);
  if (outcome.status === "changed") run.handlers.ledger.add(notified);

  const module = body.type === "module" ? body.module : undefined;
  for (const { claims, held } of claimed) {
    if (module?.type !== "resource") break;
    const claimant = claimantOf(run.tenure, turn, notified);
    const keys = new Set(held);
    for (const stakes of byResource(claimant.stake(module, claims)).values()) {
      if (keys.has(stakes[0].key)) claimant.hold(stakes, undefined);
    }
  }
  return { ...outcome, assignments };
}
