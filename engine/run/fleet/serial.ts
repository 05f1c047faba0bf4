// `serial`. A seat is asked for only when a step is really about to be carried out, so a node whose
// conditions are false takes none, and a resumed run takes the ones that it needs again.
import { digestOf } from "../../../apis/digest.ts";
import type { Settings, Step } from "../../compile/model.ts";
import { whenReady } from "../../not-yet.ts";
import type { Place, Seat } from "../place.ts";
import type { Scope } from "../scope.ts";
import type { RunState } from "../state.ts";
import { ask } from "./asking.ts";
import { timeLimitOf } from "./time-limit.ts";

/** Does `work` at a place that has this step's seat, and gives the seat up afterwards. */
export async function seated<Result>(
  run: RunState,
  { step, scope, place }: { step: Step; scope: Scope; place: Place },
  work: (place: Place) => Promise<Result>,
): Promise<Result> {
  const key = digestOf(`${place.includes.at(-1) ?? ""}\0${step.identity}`);
  if (place.seats.some((seat) => seat.key === key)) return work(place);

  const seat: Seat = { key, step, scope, isTaken: false };
  const mayBeHeld = run.transcript.isReplaying;
  // If it throws, the node's report frees the seat.
  const result = await work({ ...place, seats: [...place.seats, seat] });
  const isHeld = seat.isTaken || (mayBeHeld && !run.transcript.isReplaying);
  if (isHeld) await ask(run, { kind: "unseat", key });
  return result;
}

/** Outermost first. */
export async function takeSeats(run: RunState, { seats }: Place): Promise<void> {
  for (const seat of seats) {
    if (seat.isTaken) continue;
    const { key, step, scope } = seat;
    const size = await whenReady(() => step.settings.renderOne("serial", scope));
    const plea = { kind: "seat", key, size: (size as Settings["serial"]) ?? Infinity } as const;
    if (plea.size !== Infinity) await ask(run, plea, await timeLimitOf(step, scope));
    seat.isTaken = true;
  }
}
