// `node`, for the node that asks. The step waits in the store until the other node takes it.
import { Problem, type ProblemData } from "../../apis/problem.ts";
import { isOpen, lost, obstacleAt } from "../delegation/standing.ts";
import type { DelegationRecord } from "../state/records.ts";
import { GRANTED, jobOf, type Hearing, type Petition } from "./petition.ts";

/** All of them are kept for as long as their job is. */
const MOST_OF_ONE_JOB = 50_000;

export const hearDelegate: Hearing<"delegate"> = async ({ key, node, commission }, petition) => {
  const { state, sealer, job } = petition;
  const { delegations, jobs } = state.cache;
  const id = idOf(key, petition);
  jobOf(petition);
  if (delegations.row(id)) return GRANTED;
  const obstacle = obstacleAt(state, job, node);
  if (obstacle) throw new Problem(obstacle);
  if (delegations.inGroup(job).length >= MOST_OF_ONE_JOB) throw tooMany();

  const sealed = await state.blobs.put(await sealer.seal(Buffer.from(commission)));
  return state.amend(id, () => {
    jobOf(petition);
    const record = { from: petition.node, node, commission: sealed };
    const operations = delegations.row(id) ? [] : [delegations.put(id, record)];
    return {
      guards: [jobs.unchanged(job), delegations.unchanged(id)],
      operations,
      result: GRANTED,
    };
  });
};

export const hearCollect: Hearing<"collect"> = async ({ key, withdraws }, petition) => {
  const { state, sealer } = petition;
  const { delegations } = state.cache;
  const id = idOf(key, petition);
  const record = await state.amend(id, () => {
    jobOf(petition);
    const known = delegations.get(id);
    if (!known) throw forgotten();
    if (!withdraws || !isOpen(known) || known.attempt !== undefined) return { result: known };
    const result = lost(known, tooBusy(known));
    return {
      guards: [delegations.unchanged(id)],
      operations: [delegations.put(id, result)],
      result,
    };
  });

  const { node, attempt, reply, loss } = record;
  const hasStarted = attempt !== undefined;
  if (loss) return { answer: { loss, hasStarted } };
  if (reply === undefined) {
    const remedy = `Look at what ${node} is doing, or raise the step's "timeout".`;
    return {
      waitingFor: hasStarted ? `${node}, which runs this step` : `${node} to be free`,
      remedy,
    };
  }
  const verdict = (await sealer.open(await state.blobs.get(reply))).toString();
  return { answer: { verdict, hasStarted } };
};

function idOf(key: string, { job, node }: Petition): string {
  return `${job}/${node}.${key}`;
}

function tooBusy({ node }: DelegationRecord): ProblemData {
  return {
    code: "Timeout",
    message: `${node} did not get to this step within its time limit`,
    remedy: `See what runs there with "tend get runs", or raise the step's "timeout".`,
  };
}

function tooMany(): Problem {
  const message = `the run has sent steps to other nodes ${MOST_OF_ONE_JOB} times`;
  return new Problem({ code: "LimitExceeded", message, remedy: "Have each step do more." });
}

function forgotten(): Problem {
  const message = "the cluster has no record of the delegated step";
  return new Problem({ code: "Expired", message, remedy: "Run the TaskBook again." });
}
