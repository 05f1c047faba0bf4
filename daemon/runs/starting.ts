// The job that a new Run stands for.
import { amountOf } from "../../apis/kinds/rollout.ts";
import { Run } from "../../apis/kinds/run.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { isYamlName } from "../../apis/manifests/places.ts";
import { referenceTo } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { decodeMap, encodeValue } from "../../apis/values/codec.ts";
import { Sourced } from "../../apis/values/source.ts";
import type { Value } from "../../apis/values/value.ts";
import { selectsByTags } from "../../engine/job.ts";
import { budgetsIn } from "../coordination/budgets.ts";
import { leftDisrupted } from "../coordination/slots.ts";
import { notFound } from "../objects/admission.ts";
import { serializeRecord, type Body, type JobRecord, type ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn } from "../state/world.ts";
import { notHeldOff } from "./assignments.ts";
import { batchesFor } from "./batches.ts";
import { currentlyApplied, pinJob, targetsOf, type PinReader } from "./jobs.ts";
import { pauseOfNode } from "./pauses.ts";
import { haltOf, settledOf } from "./rollouts.ts";
import { sequelOf } from "./sequels.ts";

/** The leader compiles no steps. Taking a TaskBook for one that coordinates is only slower. */
const COORDINATES = /(?:^|[\s{,])["']?(?:serial|barrier|once)["']?\s*:/;

const coordinating = new WeakMap<Body, boolean>();

/** Throws if what the Run names is gone, or may not be run now. */
export async function jobOfRun(
  state: State,
  pins: PinReader,
  run: ObjectRecord,
): Promise<JobRecord> {
  const spec = specIn(Run, run);
  const { namespace } = referenceTo(run);
  const isSequel = spec.reverts !== undefined || spec.retries !== undefined;
  const job = isSequel ? sequelOf(state.cache, namespace, spec) : await freshJob(state, pins, run);
  return arranged(state, pins, namespace, job);
}

async function freshJob(state: State, pins: PinReader, run: ObjectRecord): Promise<JobRecord> {
  // `world` is always as some change set left it, so a run never pins half of one.
  const { cache, world } = state;
  const { taskBook: name, steps, nodes: only, vars, tags, skipTags, reason } = specIn(Run, run);
  const { namespace } = referenceTo(run);
  const taskBook = steps ? inlineTaskBook(run) : world.find(TaskBook, namespace, name);
  if (!taskBook) throw notFound({ kind: TaskBook.name, namespace, name }, []);

  if (reason === "applied") refuseReverted(state, taskBook);
  const isAsked = reason === "asked";
  const settled = reason === "caughtUp" ? await settledOf(state, pins, taskBook) : undefined;
  const nodes = targetsOf(world, taskBook).filter((node) => only?.includes(node) ?? true);
  const job = await pinJob(state, world, taskBook, {
    isPlan: false,
    nodes: isAsked || settled ? nodes : notHeldOff(cache, world, taskBook, nodes),
    vars: vars && encodeValue(vars),
    tags,
    skipTags,
    isAsked: isAsked || undefined,
    isTrial: (isAsked && (only !== undefined || vars !== undefined)) || undefined,
    isUnbidden: reason === "inputsChanged" || reason === "caughtUp" || undefined,
    isInline: steps && true,
    isAside: steps !== undefined || (isAsked && selectsByTags({ tags, skipTags })) || undefined,
  });
  if (!settled) return job;
  const inputs = await state.pin(serializeRecord(settled.inputs.pinned));
  return { ...job, book: settled.record.book, inputs };
}

/** Its nodes would only say that they hold it off, and the run would pass for a success. */
function refuseReverted(state: State, taskBook: ObjectRecord): void {
  const { cache, world } = state;
  const halted = haltOf(state, taskBook);
  const isHeldOff = (node: string): boolean =>
    currentlyApplied(cache, world, taskBook, node)?.isHeldOff === true;
  if (halted === undefined || !targetsOf(world, taskBook).some(isHeldOff)) return;
  throw new Problem({
    code: "Refused",
    message: `this revision of ${taskBook.metadata.name} halted in ${halted}, and was reverted`,
    remedy: `Change it, or insist with "tend run ${taskBook.metadata.name}".`,
  });
}

/** A Run's own steps are a manual TaskBook that is stored nowhere. */
function inlineTaskBook(run: ObjectRecord): ObjectRecord {
  const written = new Sourced(decodeMap(run.body.spec), run.body.source);
  const [steps, target] = [written.get("steps"), written.get("target")];
  const parts: [string, Value][] = [
    ["steps", steps?.value ?? []],
    ["target", target?.value ?? null],
    ["mode", "manual"],
  ];
  const { file = "", positions } = steps?.source ?? {};
  const source: Body["source"] = positions && { file, positions: [1, 1, [1, 1], positions] };
  return {
    kind: TaskBook.name,
    metadata: { ...run.metadata, name: specIn(Run, run).taskBook },
    body: { spec: encodeValue(new Map(parts)), files: run.body.files, source },
  };
}

/** Adds how the job goes over its nodes. A revert is bound only by the budgets. */
async function arranged(
  state: State,
  pins: PinReader,
  namespace: string,
  job: JobRecord,
): Promise<JobRecord> {
  const { cache, world } = state;
  const stored = job.isInline ? undefined : world.find(TaskBook, namespace, job.taskBook);
  const pinned = await pins.book(job);
  const body = stored?.body.spec === pinned.spec ? stored.body : pinned;
  const isRevert = job.reverts !== undefined;
  const { rollout: written, target = {}, dependsOn } = specIn(TaskBook, { body });
  const rollout = isRevert ? undefined : written;
  const targets = Math.max(world.fleet.resolve(target).length, job.nodes.length);

  const disrupts = !job.isInline || !onlyReads(body);
  const holders = disrupts ? leftDisrupted(cache) : [];
  const batches = batchesFor({
    nodes: job.nodes,
    targets,
    rollout,
    fleet: world.fleet,
    budgets: disrupts ? budgetsIn(world) : [],
    disrupted: new Set(holders),
    paused: new Set(job.nodes.filter((node) => pauseOfNode(cache, node))),
  });
  return {
    ...job,
    batches: batches.length > 1 ? batches : undefined,
    isGang: (!isRevert && (await coordinates(state, pinned))) || undefined,
    dependsOn: isRevert ? undefined : dependsOn,
    maxFailures: rollout && amountOf(rollout.maxFailures, targets),
    revertsOnFailure: rollout?.onFailure === "revert" || undefined,
  };
}

/** Whether all of its steps are commands that say so. */
function onlyReads(body: Body): boolean {
  const isQuery = (step: Value): boolean => {
    const written = new Sourced(step);
    return (written.get("command") ?? written.get("shell"))?.get("readOnly")?.value === true;
  };
  return specIn(TaskBook, { body }).steps.every(isQuery);
}

async function coordinates({ blobs }: State, book: Body): Promise<boolean> {
  let verdict = coordinating.get(book) ?? COORDINATES.test(book.spec);
  if (!coordinating.has(book) && book.spec.includes('"include"')) {
    for (const [path, digest] of Object.entries(book.files ?? {})) {
      if (!isYamlName(path) && !path.startsWith("steps/")) continue;
      verdict ||= COORDINATES.test((await blobs.get(digest)).toString().replaceAll("\0", ""));
    }
  }
  coordinating.set(book, verdict);
  return verdict;
}
