// The job that a new Run stands for.
import { Run } from "../../apis/kinds/run.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { referenceTo } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { decodeMap, encodeValue } from "../../apis/values/codec.ts";
import { sourceAround, Sourced } from "../../apis/values/source.ts";
import type { Value } from "../../apis/values/value.ts";
import { selectsByTags } from "../../engine/job.ts";
import { someOf } from "../coordination/petition.ts";
import { notFound } from "../objects/admission.ts";
import { meaningOf } from "../objects/edits.ts";
import { serializeRecord, type JobRecord, type ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn } from "../state/world.ts";
import { arranged } from "./arranging.ts";
import { notHeldOff } from "./assignments.ts";
import { companyOf } from "./background.ts";
import { currentlyApplied, pinJob, targetsOf, type PinReader } from "./jobs.ts";
import { haltOf, settledOf } from "./rollouts.ts";
import { sequelOf } from "./sequels.ts";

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
  if (spec.retries !== undefined) await refuseSuperseded(state, pins, job, spec.retries);
  const ready = await arranged(state, pins, namespace, job);
  return { ...ready, company: await companyOf(state, pins, ready, spec) };
}

async function freshJob(state: State, pins: PinReader, run: ObjectRecord): Promise<JobRecord> {
  // `world` is always as some change set left it, so a run never pins half of one.
  const { cache, world } = state;
  const { taskBook: name, steps, nodes: only, reason, ...spec } = specIn(Run, run);
  const { vars, tags, skipTags, notAfter, event } = spec;
  const { namespace } = referenceTo(run);
  const taskBook = steps ? inlineTaskBook(run) : world.find(TaskBook, namespace, name);
  if (!taskBook) throw notFound({ kind: TaskBook.name, namespace, name }, []);

  if (reason === "applied") refuseReverted(state, taskBook);
  const isAutomatic = reason === "scheduled" || reason === "triggered";
  const isContinuous = specIn(TaskBook, taskBook).mode === "continuous";
  if (isAutomatic && isContinuous) refuseHalted(state, taskBook);
  const isAsked = reason === "asked" || (isAutomatic && !isContinuous);
  const settled = reason === "caughtUp" ? await settledOf(state, pins, taskBook) : undefined;
  const chosen = only && new Set(only);
  const nodes = targetsOf(world, taskBook).filter((node) => chosen?.has(node) ?? true);
  if (isAutomatic && nodes.length === 0) throw nowhereToRun(name, only);
  const job = await pinJob(state, world, taskBook, {
    isPlan: false,
    nodes: isAsked || settled ? nodes : notHeldOff(cache, world, taskBook, nodes),
    vars: vars && encodeValue(vars),
    tags,
    skipTags,
    isAsked: isAsked || undefined,
    notAfter,
    event: event && encodeValue(event),
    isTrial: ((isAsked || isAutomatic) && (only !== undefined || vars !== undefined)) || undefined,
    isUnbidden: reason === "inputsChanged" || reason === "caughtUp" || undefined,
    keepsReads: reason === "provisioning" || undefined,
    isInline: steps && true,
    isAside: steps !== undefined || (isAsked && selectsByTags({ tags, skipTags })) || undefined,
  });
  if (!settled) return job;
  const inputs = await state.pin(serializeRecord(settled.inputs.pinned));
  return { ...job, book: settled.record.book, inputs };
}

/** It would put the old revision back, until continuous mode had put the new one back in turn. */
async function refuseSuperseded(
  { world }: State,
  pins: PinReader,
  job: JobRecord,
  run: string,
): Promise<void> {
  const pinned = await pins.book(job);
  const stored = job.isAside ? undefined : world.find(TaskBook, pinned.namespace, pinned.name);
  if (!stored || specIn(TaskBook, stored).mode !== "continuous") return;
  if (meaningOf(stored.body) === meaningOf(pinned)) return;
  const message = `${pinned.name} has been changed since ${run}`;
  throw new Problem({ code: "Refused", message, remedy: "Retry a later run, or run it anew." });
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

/** A schedule or an Event is nobody's word that a revision which halted should go further. */
function refuseHalted(state: State, taskBook: ObjectRecord): void {
  const halted = haltOf(state, taskBook);
  if (halted === undefined) return;
  const { name } = taskBook.metadata;
  const message = `this revision of ${name} halted in ${halted}`;
  const remedy = `Change it, or insist with "tend run ${name}".`;
  throw new Problem({ code: "Refused", message, remedy });
}

/** With nobody watching, a backup of no nodes must not pass for a success. */
function nowhereToRun(taskBook: string, only: string[] = []): Problem {
  const message =
    only.length > 0 ? `${taskBook} does not target ${someOf(only)}` : `${taskBook} has no nodes`;
  return new Problem({ code: "Refused", message, remedy: 'Check its "target", and the labels.' });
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
  return {
    kind: TaskBook.name,
    metadata: { ...run.metadata, name: specIn(Run, run).taskBook },
    body: { spec: encodeValue(new Map(parts)), files: run.body.files, source: sourceAround(steps) },
  };
}
