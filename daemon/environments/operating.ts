// The leader's part in an `up` or a `down`.
import { referenceTo } from "../../apis/object.ts";
import type { Leadership } from "../controllers/controller.ts";
import { cancellationOf } from "../runs/interventions.ts";
import type { PinReader } from "../runs/jobs.ts";
import { jobId } from "../runs/run-records.ts";
import { objectId, type ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import type { Transaction } from "../store/store.ts";
import { conclude } from "./concluding.ts";
import { nodesInDoubt } from "./doubt.ts";
import { hasRunEnded } from "./harvest.ts";
import { layoutOf, type Member } from "./layout.ts";
import { writeOf, type Move } from "./moves.ts";
import { amend } from "./operations.ts";
import { isUnderWay, lastOperationOn } from "./phases.ts";
import { Round, type Progress } from "./round.ts";

const AFTER_CANCELLING = 'Go on with "tend env up" or "tend env down".';

/** Returns the progress of the operation, if one is still under way. */
export async function operate(
  leadership: Leadership,
  pins: PinReader,
  environment: ObjectRecord,
): Promise<Progress | undefined> {
  const { state } = leadership;
  const { cache } = state;
  await leadership.writeAll(await writesOf(state, await endingsIn(state, pins, environment)));

  const operation = lastOperationOn(cache, environment);
  if (operation?.phase !== "running") return undefined;
  const { moves, progress, running } = new Round(state, environment, operation);
  const notCancelled = cache.operations.unchanged(objectId(referenceTo(environment)));
  const { cancelledBy } = operation;
  const ending = progress.phase === "running" ? [] : [amend(state, environment, progress)];
  const cancellations =
    cancelledBy === undefined ? [] : cancellationsOf(state, running, cancelledBy);
  await leadership.writeAll(
    [...(await writesOf(state, moves)), ...cancellations, ...ending],
    [notCancelled],
  );
  return ending.length > 0 ? undefined : progress;
}

async function endingsIn(
  state: State,
  pins: PinReader,
  environment: ObjectRecord,
): Promise<Move[]> {
  const { namespace, name } = referenceTo(environment);
  const moves: Move[] = [];
  for (const member of layoutOf(state.world, namespace).membersOf(name)) {
    const provision = state.cache.provisions.get(member.id);
    const run = { namespace, name: provision?.run ?? "" };
    const hasEnded = isUnderWay(provision?.phase) && hasRunEnded(state, run);
    const isSettled = provision?.isInDoubt && nodesInDoubt(state, member, run.name).length === 0;
    if (provision && (hasEnded || isSettled))
      moves.push(await conclude(state, pins, member, provision));
  }
  return moves;
}

function writesOf(state: State, moves: Move[]): Promise<Transaction[]> {
  return Promise.all(moves.map((move) => writeOf(state, move)));
}

function cancellationsOf(state: State, running: Member[], by: string): Transaction[] {
  const { cache } = state;
  return running.flatMap(({ id, record }) => {
    const run = { ...referenceTo(record), name: cache.provisions.get(id)?.run ?? "" };
    const isOver =
      hasRunEnded(state, run) || cache.gates.get(jobId(run))?.stop?.code === "Cancelled";
    return isOver ? [] : [cancellationOf(cache, jobId(run), by, AFTER_CANCELLING)];
  });
}
