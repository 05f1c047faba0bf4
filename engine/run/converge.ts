// A step of a resource module: claim, read, want, and change what differs.
import type { Spec } from "../compile/parameters.ts";
import type { ResourceModule, StepFiles } from "../module/module.ts";
import type { Change, ResourceKind } from "../module/resource.ts";
import { whenReady } from "../not-yet.ts";
import { readStates } from "../ownership/catalog.ts";
import type { Claimant } from "../ownership/claimant.ts";
import { byResource, type Move, type Stakes } from "../ownership/model.ts";
import { isSame } from "../ownership/same.ts";
import type { Secrets } from "../secrets/secrets.ts";
import { enact, type Stage } from "./enact.ts";
import type { Outcome } from "./outcome.ts";

export interface Task extends Stage {
  label: string;
  spec: Spec;
  files: StepFiles;
  secrets: Secrets;
  claimant: Claimant;
  isHandler: boolean;
  /** What its action kept before the restart that the run has now come back from. */
  keepsake?: string;
}

export async function converge(module: ResourceModule, task: Task): Promise<Outcome> {
  const { claimant } = task;
  const { surroundings } = task.host;
  const bare = await whenReady(() => module.claims(task.spec, task.host, task.files));
  const claims = surroundings ? bare.map((claim) => ({ ...claim, surroundings })) : bare;
  const groups = [...byResource(claimant.stake(module, claims)).values()];
  const moves = new Map<Stakes, Move>();
  const consider = (stakes: Stakes, before: unknown): void => {
    const { after, awaited } = claimant.want(stakes, before);
    const change = { id: stakes[0].id, before, after };
    if (isSame(before, after)) moves.delete(stakes);
    else moves.set(stakes, { stakes, change, awaited });
  };
  const states = await readAll(groups, task);
  for (const stakes of groups) consider(stakes, states.get(stakes));
  if (moves.size > 0 && !task.isPlan && (await task.makeWay())) {
    // What was read before the wait must not be written over what has happened since.
    for (const [stakes, now] of await readAll(groups, task)) {
      if (!isSame(now, states.get(stakes))) consider(stakes, now);
    }
  }

  const written = new Set<Move>();
  const onWritten = (move: Move): void => {
    written.add(move);
    task.onWritten?.(move);
  };
  const outcomeFor = (stakes: Stakes): Change => {
    const state = states.get(stakes);
    return moves.get(stakes)?.change ?? { id: stakes[0].id, before: state, after: state };
  };
  const values = module.resultOf?.(groups.map(outcomeFor), claims);
  try {
    if (moves.size === 0) return { status: "unchanged", values };
    const doubt = doubtOf([...moves.values()], task);
    const diff = await enact([...moves.values()], { ...task, onWritten });
    // The state after it is the same either way, so later steps can count on it.
    if (doubt === undefined) return { status: "changed", diff, values };
    const note = `it is missing now; that ${doubt}`;
    return { status: "unknown", diff, values, note, unforeseen: doubt };
  } finally {
    for (const stakes of groups) {
      const move = moves.get(stakes);
      if (!move || written.has(move)) claimant.hold(stakes, move);
    }
  }
}

/** In a plan, why these changes may turn out to be needless. */
function doubtOf(moves: Move[], { catalog, forecast }: Task): string | undefined {
  const mayBeBrought = ({ stakes, change }: Move): boolean =>
    catalog.kindOf(stakes[0]).mayBeBrought?.(change) ?? false;
  return moves.every(mayBeBrought) ? forecast.doubtOfPaths : undefined;
}

async function readAll(groups: Stakes[], { catalog, host }: Task): Promise<Map<Stakes, unknown>> {
  const byKind = new Map<ResourceKind, Stakes[]>();
  for (const stakes of groups) {
    const kind = catalog.kindOf(stakes[0]);
    byKind
      .set(kind, byKind.get(kind) ?? [])
      .get(kind)
      ?.push(stakes);
  }

  const states = new Map<Stakes, unknown>();
  for (const [kind, own] of byKind) {
    const read = await readStates(
      kind,
      own.map(([{ id }]) => id),
      host,
    );
    for (const stakes of own) states.set(stakes, read.get(stakes[0].id));
  }
  return states;
}
