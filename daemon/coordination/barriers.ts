// A node passes a barrier once each of its batch is at least as far, or has ended well. Positions
// are ordered, so nodes whose loops or includes differ cannot wait for each other in a circle.
import { comparePositions, type PleaOf } from "../../apis/pleas.ts";
import { Problem } from "../../apis/problem.ts";
import { batchOf } from "../runs/gates.ts";
import { GRANTED, jobOf, someOf, type Hearing, type Petition } from "./petition.ts";

const FAILURES_KEPT = 100;

export const hearBarrier: Hearing<"barrier"> = async (plea, petition) => {
  const { state, job: id, node } = petition;
  const { stands, results } = state.cache;
  const { position } = plea;
  const batch = batchOf(jobOf(petition), node);
  await arrive(plea, petition);
  if (plea.hasFailed) return GRANTED;

  const behind: string[] = [];
  const failures: string[] = [];
  for (const other of batch) {
    const stand = stands.get(`${id}/${other}`);
    const status = results.get(`${id}/${other}`)?.status ?? "pending";
    if (stand && comparePositions(stand.position, position) >= 0) {
      const failure = stand.failures.find(
        ({ after, until }) =>
          comparePositions(after, position) < 0 && comparePositions(position, until) <= 0,
      );
      const isHere = failure && comparePositions(position, failure.until) === 0;
      if (failure) failures.push(`${other} failed ${isHere ? "this step" : "before it"}`);
    } else if (status === "failed") failures.push(`${other} failed before it`);
    else if (status === "unreachable") failures.push(`${other} is unreachable`);
    else if (status === "pending" || status === "running") behind.push(other);
  }

  if (failures.length > 0) {
    const message = `the batch did not pass a barrier: ${someOf(failures)}`;
    throw new Problem({
      code: "StepFailed",
      message,
      remedy: "Put that right, then retry the run.",
    });
  }
  if (behind.length === 0) return GRANTED;
  const remedy = 'See what holds them up with "tend logs", or raise the step\'s "timeout".';
  return { waitingFor: `${someOf(behind)} at a barrier`, remedy };
};

function arrive({ position, hasFailed }: PleaOf<"barrier">, petition: Petition): Promise<void> {
  const { state, job, node } = petition;
  const { stands, jobs } = state.cache;
  const id = `${job}/${node}`;
  return state.amend(`stand/${id}`, () => {
    jobOf(petition);
    const stand = stands.get(id);
    if (stand && comparePositions(stand.position, position) >= 0) return { result: undefined };
    const failures = [
      ...(stand?.failures ?? []),
      ...(hasFailed ? [{ after: stand?.position ?? [], until: position }] : []),
    ];
    return {
      guards: [jobs.unchanged(job), stands.unchanged(id)],
      operations: [stands.put(id, { position, failures: failures.slice(-FAILURES_KEPT) })],
      result: undefined,
    };
  });
}
