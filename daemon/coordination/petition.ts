import type { AnswerTo, PleaOf, Plea, Reply } from "../../apis/pleas.ts";
import { Problem } from "../../apis/problem.ts";
import type { Sealer } from "../identity/sealing.ts";
import { isOwed } from "../runs/gates.ts";
import type { JobRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";

/** Who makes a plea, and for what work. */
export interface Petition {
  state: State;
  sealer: Sealer;
  node: string;
  /** The id of a job. It is empty for repair and pruning, which are no jobs. */
  job: string;
  /** As `namespace/name`. A job's own counts instead. */
  taskBook: string;
  /** Pleas of one sender are numbered, since one that was held up may arrive after the next. */
  sender: string;
  number: number;
}

/** Replies from what is cached now, and never waits for other nodes. */
export type Hearing<Kind extends Plea["kind"]> = (
  plea: PleaOf<Kind>,
  petition: Petition,
) => Promise<Reply<AnswerTo<Kind>>>;

export const GRANTED = { answer: {} };

/** The job of a node that has claimed its part, and not reported yet. */
export function jobOf({ state: { cache }, job: id, node }: Petition): JobRecord {
  const job = cache.jobs.get(id);
  if (job && cache.results.row(`${id}/${node}`) && isOwed(cache, id, node)) return job;
  throw new Problem({
    code: "Expired",
    message: `the cluster has no run under way on ${node} that this belongs to`,
    remedy: "Run the TaskBook again.",
  });
}

/** Such as `n1, n2 and 3 more`. */
export function someOf(names: readonly string[], most = 3): string {
  const shown = names.slice(0, most).join(", ");
  return names.length > most ? `${shown} and ${names.length - most} more` : shown;
}
