// `serial`. A node that is out of touch may still be in the step, so it keeps its seat.
import type { Reply } from "../../apis/pleas.ts";
import { Problem } from "../../apis/problem.ts";
import { isOwed } from "../runs/gates.ts";
import type { Amendment } from "../state/state.ts";
import { GRANTED, jobOf, someOf, type Hearing, type Petition } from "./petition.ts";

export const hearSeat: Hearing<"seat"> = ({ key, size }, petition) =>
  rearrange(key, petition, (others) => {
    if (others.length < size) return [...others, petition.node];
    const { results } = petition.state.cache;
    const isLost = (node: string): boolean =>
      results.get(`${petition.job}/${node}`)?.status === "unreachable";
    if (others.filter(isLost).length >= size) throw allLost(others);
    const remedy = 'See what holds it up with "tend logs", or raise the step\'s "timeout".';
    return { waitingFor: `its turn in a serial step, after ${someOf(others)}`, remedy };
  });

export const hearUnseat: Hearing<"unseat"> = ({ key }, petition) =>
  rearrange(key, petition, (others) => others);

/** `decide` is given the other nodes that are in the step, and says who is to be. */
function rearrange(
  key: string,
  petition: Petition,
  decide: (others: string[]) => string[] | Reply,
): Promise<Reply> {
  const { state, job, node, sender, number } = petition;
  const { cache } = state;
  const { seats } = cache;
  const [id, ownId] = [`${job}/${key}`, `${job}/${node}`];

  return state.amend(`seats/${id}`, (): Amendment<Reply> => {
    jobOf(petition);
    const last = seats.get(ownId)?.lastPlea;
    if (last?.sender === sender && last.number >= number) return { result: GRANTED };

    const others = (seats.get(id)?.holders ?? []).filter(
      (it) => it !== node && isOwed(cache, job, it),
    );
    const holders = decide(others);
    if (!Array.isArray(holders)) return { result: holders };
    return {
      guards: [cache.jobs.unchanged(job), seats.unchanged(id), seats.unchanged(ownId)],
      operations: [seats.put(id, { holders }), seats.put(ownId, { lastPlea: { sender, number } })],
      result: GRANTED,
    };
  });
}

function allLost(holders: string[]): Problem {
  return new Problem({
    code: "StepFailed",
    message: `it cannot enter a serial step that ${someOf(holders)} may still be in, being unreachable`,
    remedy: "Look at that host, then retry the run.",
  });
}
