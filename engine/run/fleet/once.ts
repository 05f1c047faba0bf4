// `once`. The first node that comes to the step runs it, and the others are given its result.
import { digestOf } from "../../../apis/digest.ts";
import { targetIn } from "../../../apis/kinds/target.ts";
import { LARGEST_SHARE, type PleaOf, type Share } from "../../../apis/pleas.ts";
import { Problem } from "../../../apis/problem.ts";
import type { Value, ValueMap } from "../../../apis/values/value.ts";
import { isContainer } from "../../compile/model.ts";
import { placed } from "../../compile/problems.ts";
import type { Variable } from "../../compile/value.ts";
import { selectsByTags } from "../../job.ts";
import { whenReady } from "../../not-yet.ts";
import { secretPartOf, secretsAmong, sensitiveIn } from "../../secrets/secret-step.ts";
import { LazyMap, OMIT } from "../../template/contract.ts";
import { outcomeOfError, type Outcome } from "../outcome.ts";
import { constant, Scope } from "../scope.ts";
import { renderSettings } from "../settings.ts";
import type { RunState } from "../state.ts";
import type { Turn } from "../turn.ts";
import { ask } from "./asking.ts";
import { takeSeats } from "./serial.ts";
import { decodeResult, encodeResult } from "./shared-result.ts";
import { timeLimitOf } from "./time-limit.ts";

type Subject = Pick<PleaOf<"once">, "key" | "scope">;

export async function runOnOneNode(
  run: RunState,
  turn: Turn,
  perform: (turn: Turn) => Promise<Outcome>,
): Promise<Outcome> {
  const { step, scope, place, label } = turn;
  const { transcript, job, tally, globals } = run;
  const subject: Subject =
    step.once === "cluster"
      ? { key: digestOf(place.path), scope: "cluster" }
      : { key: digestOf(place.path + place.round), scope: "run" };
  const fail = (error: unknown): Outcome => {
    const outcome = outcomeOfError(error);
    outcome.problem &&= placed(outcome.problem, step.at);
    return { ...outcome, report: tally.add(label, outcome) };
  };

  try {
    const { share } = await transcript.decide("once", async () => {
      await takeSeats(run, place);
      const limitMs = await timeLimitOf(step, scope);
      // The nodes before it may be waiting for the seat or the group that this one holds.
      const defers = step.once === "first" && place.seats.length === 0 && !place.isOnce;
      const defersAt = defers ? [...place.position] : undefined;
      const patienceMs = defers ? Math.max(limitMs ?? 0, job.stepTimeoutMs) : limitMs;
      return ask(run, { kind: "once", ...subject, defersAt }, patienceMs);
    });
    if (share) return await receive(run, turn, share);
  } catch (error) {
    return fail(error);
  }

  const before = new Map(globals.assigned);
  const failuresBefore = tally.counts.failed;
  const outcome = await perform({ ...turn, place: { ...place, isOnce: true, isGuarded: true } });
  if (job.isPlan) {
    tally.remark(outcome.report, "on one node only");
    return outcome;
  }
  // A group that has ignored a failure, or left out steps by their tags, is not done for good.
  const isPartial =
    isContainer(step) &&
    subject.scope === "cluster" &&
    (tally.counts.failed > failuresBefore || selectsByTags(job));
  try {
    await transcript.decide("shared", async () =>
      publish(
        run,
        { ...subject, hasFailed: isPartial },
        outcome,
        await assignedSince(before, run, turn),
      ),
    );
    return outcome;
  } catch (error) {
    return fail(error);
  }
}

async function publish(
  run: RunState,
  subject: Subject & { hasFailed: boolean },
  { status, problem, values = new Map() }: Outcome,
  assigned: ValueMap,
): Promise<void> {
  const result = encodeResult({
    status,
    problem: problem && run.secrets.maskFields(problem),
    values,
    assigned,
  });
  const refusal = refusalOf(run, result, [values, assigned]);
  if (refusal) {
    await publish(run, subject, outcomeOfError(refusal), new Map());
    throw refusal;
  }
  const hasFailed = subject.hasFailed || problem !== undefined;
  await ask(run, { kind: "share", ...subject, result, hasFailed });
}

function refusalOf(
  { job, secretReader }: RunState,
  result: string,
  data: Value,
): Problem | undefined {
  if (result.length <= LARGEST_SHARE) {
    return secretReader.objectionTo(data, targetIn(job.taskBook.spec.value) ?? {});
  }
  return new Problem({
    code: "LimitExceeded",
    message: "its result is over 48 MiB, which is too much to share",
    remedy: "Have the nodes fetch large files.",
  });
}

async function assignedSince(
  before: ReadonlyMap<string, Variable>,
  { globals }: RunState,
  { place }: Turn,
): Promise<ValueMap> {
  const assigned: ValueMap = new Map();
  for (const [name, variable] of [...globals.assigned]) {
    if (before.get(name) === variable) continue;
    const data = await whenReady(() => variable.evaluate(new Scope(globals, place.frame)));
    if (data !== OMIT && !(data instanceof LazyMap)) assigned.set(name, data);
  }
  return assigned;
}

async function receive(run: RunState, turn: Turn, share: Share): Promise<Outcome> {
  const { step, scope, place, label } = turn;
  const { isKept } = share;
  const node = (isKept ? undefined : place.delegate) ?? share.node;
  const { status, problem: theirs, values, assigned } = decodeResult(share.result);
  const secretSteps = [...run.library.stepsWithin([step])].filter(
    (it) => place.isSecret || it.isSecret,
  );
  run.secretReader.recognise([values, assigned]);
  run.secrets.learn(secretsAmong(assigned, secretSteps, run.library));
  run.secrets.learn([values, ...assigned.values()].map(sensitiveIn));
  if (place.isSecret) run.secrets.learn(secretPartOf(values));
  for (const [name, value] of assigned) scope.assign(name, constant(value));

  const problem = theirs && {
    ...theirs,
    message: `${node} ran this step for all: ${theirs.message}`,
  };
  const hasChanged = status === "changed" && !isKept;
  if (hasChanged) {
    const { notified } = await whenReady(() => renderSettings(run, step, scope, place));
    run.handlers.ledger.add(notified);
  }
  const note = isKept ? `kept from ${share.run}, on ${node}` : `ran on ${node}`;
  // Nothing has changed on this node, whatever the registered result says.
  const report = run.tally.add(
    label,
    problem ? { status, problem } : { status: "unchanged", note },
  );
  const own = hasChanged ? "changed" : "unchanged";
  return { status: problem ? "failed" : own, problem, values, report };
}
