// What operators do to runs that are under way, and to what holds them up.
import { kindNamed } from "../../apis/kinds/index.ts";
import { Node } from "../../apis/kinds/node.ts";
import { Run } from "../../apis/kinds/run.ts";
import type { Reference } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { isAtWork } from "../coordination/slots.ts";
import { notFound } from "../objects/admission.ts";
import { ONLY, type Cache } from "../state/cache.ts";
import { objectId, splitId, type PauseRecord, type SlotHold } from "../state/records.ts";
import type { State } from "../state/state.ts";
import type { Transaction } from "../store/store.ts";
import { isFinished, runId } from "./run-records.ts";

const PAUSABLE = ["TaskBook", "Node", "CronJob", "Trigger"];

/** No more nodes start, and those that have are ended. Returns false if the run had ended. */
export async function cancelRun(state: State, job: string, by: string): Promise<boolean> {
  const { cache } = state;
  await state.sync();
  return state.amend(`cancel/${job}`, () => {
    requireObject(state, { kind: Run.name, ...splitId(job) });
    const gate = cache.gates.get(job);
    if (gate?.stop?.code === "Cancelled") return { result: true };
    if (isFinished(cache, splitId(job))) return { result: false };

    return { ...cancellationOf(cache, job, by), result: true };
  });
}

export function cancellationOf(
  cache: Cache,
  job: string,
  by: string,
  remedy = `Go on from there with "tend retry ${splitId(job).name}".`,
): Transaction {
  const stop = { code: "Cancelled", message: `${by} cancelled the run`, remedy } as const;
  return {
    guards: [cache.gates.unchanged(job), cache.statuses.unchanged(runId(job))],
    operations: [cache.gates.put(job, { opened: 0, ...cache.gates.get(job), stop })],
  };
}

/**
 * Ends a node's holds on its disruption slot, and returns them by `namespace/taskBook`. That of a run
 * which is at work there stays, or another node would be disrupted beside it.
 */
export async function releaseNode(state: State, node: string): Promise<Record<string, SlotHold>> {
  const { cache } = state;
  const { slots } = cache;
  await state.sync();
  requireObject(state, { kind: Node.name, namespace: "", name: node });
  return state.amend("slots", () => {
    const { [node]: holds = {}, ...others } = slots.get(ONLY) ?? {};
    const kept = Object.entries(holds).filter((hold) => isAtWork(cache, node, ...hold));
    const ended = Object.entries(holds).filter((hold) => !isAtWork(cache, node, ...hold));
    if (ended.length === 0) return { result: {} };
    const remaining = kept.length > 0 ? { ...others, [node]: Object.fromEntries(kept) } : others;
    return {
      guards: [slots.unchanged(ONLY)],
      operations: [slots.put(ONLY, remaining)],
      result: Object.fromEntries(ended),
    };
  });
}

export async function pauseObject(
  state: State,
  reference: Reference,
  pause: PauseRecord,
): Promise<void> {
  if (!PAUSABLE.includes(reference.kind)) {
    const message = `a ${reference.kind} cannot be paused`;
    throw new Problem({
      code: "Usage",
      message,
      remedy: "Name a TaskBook, a node, a CronJob or a Trigger.",
    });
  }
  const { objects, pauses } = state.cache;
  const id = objectId(reference);
  await state.sync();
  await state.amend(`pause/${id}`, () => {
    requireObject(state, reference);
    return { guards: [objects.unchanged(id)], operations: [pauses.put(id, pause)], result: true };
  });
}

/** Returns whether it had been paused. */
export async function resumeObject(state: State, reference: Reference): Promise<boolean> {
  const { pauses } = state.cache;
  const id = objectId(reference);
  await state.sync();
  requireObject(state, reference);
  return pauses.row(id) ? state.commit({ guards: [], operations: [pauses.remove(id)] }) : false;
}

function requireObject({ world }: State, reference: Reference): void {
  const kind = kindNamed(reference.kind);
  if (world.find(kind, reference.namespace, reference.name)) return;
  throw notFound(reference, world.list(kind, reference.namespace));
}
