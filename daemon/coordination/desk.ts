// Any control peer hears any plea. All that is agreed is in the store, written under guards, so no
// peer that dies or freezes takes an agreement with it or can make a second.
import { PLEA, type Plea, type Reply } from "../../apis/pleas.ts";
import { Problem } from "../../apis/problem.ts";
import { hearAway } from "./absence.ts";
import { hearBarrier } from "./barriers.ts";
import { hearCollect, hearDelegate } from "./delegations.ts";
import { hearKept } from "./kept-values.ts";
import type { Hearing, Petition } from "./petition.ts";
import { hearSeat, hearUnseat } from "./seats.ts";
import { hearOnce, hearShare } from "./shares.ts";
import { hearSlot, hearUnslot } from "./slots.ts";
import { hearLockState, hearReadState, hearSaveState } from "./tofu-states.ts";

/** The node then shows what it waits for, looks at its own deadline, and asks again. */
const LONGEST_HEARING_MS = 1000;

const HEARINGS: { [Kind in Plea["kind"]]: Hearing<Kind> } = {
  slot: hearSlot,
  unslot: hearUnslot,
  seat: hearSeat,
  unseat: hearUnseat,
  barrier: hearBarrier,
  once: hearOnce,
  share: hearShare,
  kept: hearKept,
  delegate: hearDelegate,
  collect: hearCollect,
  away: hearAway,
  readState: hearReadState,
  lockState: hearLockState,
  saveState: hearSaveState,
};

export async function hear(text: string, petition: Petition, signal: AbortSignal): Promise<Reply> {
  const { state, job, node } = petition;
  const { cache } = state;
  const plea = readPlea(text);
  const hearing = HEARINGS[plea.kind] as Hearing<Plea["kind"]>;
  // What a barrier goes by is never taken back, so a cache that lags can only delay it.
  if (plea.kind !== "barrier" || !cache.results.row(`${job}/${node}`)) await state.sync();

  const giveUpAt = performance.now() + LONGEST_HEARING_MS;
  for (;;) {
    const { revision } = cache;
    const reply = await hearing(plea, petition);
    if ("answer" in reply) return reply;
    const remainingMs = giveUpAt - performance.now();
    const isNews = (): boolean => cache.revision > revision;
    if (remainingMs <= 0 || !(await state.until(isNews, remainingMs, signal))) return reply;
    if (signal.aborted) return reply;
  }
}

function readPlea(text: string): Plea {
  try {
    return PLEA.parse(JSON.parse(text));
  } catch (cause) {
    const message = "this control peer does not understand what the node asks of it";
    throw new Problem({
      code: "InvalidValue",
      message,
      remedy: "Upgrade the control peers.",
      cause,
    });
  }
}
