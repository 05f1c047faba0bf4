// OpenTofu's states. No timeout frees a lock: a node that is out of touch may still be applying,
// and has the newest state on its disk.
import type { Hindrance, Reply } from "../../apis/pleas.ts";
import { Problem } from "../../apis/problem.ts";
import { describeHolder, openState, sealState, standingOf } from "../opentofu/sealed-states.ts";
import { splitId } from "../state/records.ts";
import type { Amendment } from "../state/state.ts";
import { GRANTED, jobOf, type Hearing, type Petition } from "./petition.ts";

/** A plan does not wait for the lock, and says who has it. */
export const hearReadState: Hearing<"readState"> = async ({ name }, petition) => {
  const { isPlan } = jobOf(petition);
  const hindrance = isPlan ? undefined : hindranceTo(name, petition);
  if (hindrance) return hindrance;
  const { saved, holder } = petition.state.cache.tofuStates.get(idOf(name, petition)) ?? {};
  const lockedBy = isPlan && holder ? describeHolder(holder) : undefined;
  return { answer: { content: await openState(petition, saved), lockedBy } };
};

export const hearLockState: Hearing<"lockState"> = async ({ name, turn }, petition) => {
  const { state, node, job } = petition;
  const { jobs, results, tofuStates } = state.cache;
  const id = idOf(name, petition);
  const hindrance = await state.amend(`tofu/${id}`, (): Amendment<Hindrance | undefined> => {
    requireRun(petition);
    const record = tofuStates.get(id);
    if (record?.turn === turn) return { result: undefined };
    const result = hindranceTo(name, petition);
    if (result) return { result };
    const holder = { node, job, since: new Date().toISOString() };
    return {
      guards: [jobs.unchanged(job), results.unchanged(`${job}/${node}`), tofuStates.unchanged(id)],
      operations: [tofuStates.put(id, { saved: record?.saved, turn, holder })],
      result,
    };
  });
  return hindrance ?? { answer: { content: await openState(petition, tofuStates.get(id)?.saved) } };
};

/** After an unlock by force it is still accepted, until somebody else locks or pushes the state. */
export const hearSaveState: Hearing<"saveState"> = async (plea, petition) => {
  const { name, turn, content, unlocks } = plea;
  const { state, job } = petition;
  const { tofuStates } = state.cache;
  const id = idOf(name, petition);
  requireRun(petition);
  const given =
    content === undefined ? undefined : await sealState(petition, content, splitId(job).name);

  return state.amend(`tofu/${id}`, async (): Promise<Amendment<Reply>> => {
    const record = tofuStates.get(id);
    if (record?.turn !== turn) {
      const isRepeated = (await openState(petition, record?.saved)) === content;
      if (!given || isRepeated || (given.isEmpty && !record?.saved)) return { result: GRANTED };
      throw overtaken(name);
    }
    // A plea that was held up may arrive after the next.
    const isStale = given && record.saved && given.serial < record.saved.serial;
    const saved = given && (unlocks || !isStale) ? given : record.saved;
    const isGone = unlocks && (!saved || saved.isEmpty);
    const next = unlocks ? { saved } : { ...record, saved };
    return {
      guards: [tofuStates.unchanged(id)],
      operations: [isGone ? tofuStates.remove(id) : tofuStates.put(id, next)],
      result: GRANTED,
    };
  });
};

function idOf(name: string, { job }: Petition): string {
  return `${splitId(job).namespace}/${name}`;
}

function requireRun(petition: Petition): void {
  if (!jobOf(petition).isPlan) return;
  throw new Problem({ code: "Denied", message: "a plan changes no state", remedy: "Apply it." });
}

/** A node may take over from a run of its own that is over, since it has what that left behind. */
function hindranceTo(name: string, petition: Petition): Hindrance | undefined {
  const { state, node, job } = petition;
  const holder = state.cache.tofuStates.get(idOf(name, petition))?.holder;
  if (!holder) return undefined;
  const standing = standingOf(state, holder);
  if (holder.node === node && (holder.job === job || standing === "ended")) return undefined;

  const who = describeHolder(holder);
  if (standing === "working") {
    const remedy = 'See what holds it up with "tend logs", or raise the step\'s "timeout".';
    return { waitingFor: `the state "${name}", which ${who} has locked`, remedy };
  }
  const unlock = `tend opentofu unlock ${name} -n ${splitId(job).namespace}`;
  const fate = standing === "lost" ? "is out of touch" : "was cut off before it could save";
  throw new Problem({
    code: "StepFailed",
    message: `the state "${name}" is locked by ${who}, which ${fate}`,
    remedy: `Run the step on ${holder.node}, which has the newest state. If that host is gone: "${unlock}".`,
  });
}

function overtaken(name: string): Problem {
  return new Problem({
    code: "Refused",
    message: `the state "${name}" was unlocked by force, and has been used by another since`,
    remedy: 'Compare the two, and "tend opentofu push --force" the one that is right.',
  });
}
