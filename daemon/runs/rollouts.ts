// What outlasts a rollout: that its revision is sound, or that it must not spread.
import type { SpecOf } from "../../apis/kinds/kind.ts";
import type { Run } from "../../apis/kinds/run.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import type { Read } from "../../engine/job.ts";
import { isSecretRead } from "../secrets/pinned.ts";
import {
  splitId,
  type Body,
  type JobRecord,
  type ObjectRecord,
  type RolloutRecord,
} from "../state/records.ts";
import type { State } from "../state/state.ts";
import { nameOf, type Row } from "../state/table.ts";
import { specIn } from "../state/world.ts";
import type { Operation } from "../store/store.ts";
import { idOfBook } from "./assignments.ts";
import { isCancelled } from "./gates.ts";
import { currentlyApplied, targetsOf, type PinReader } from "./jobs.ts";
import { NamespaceInputs, type PinnedBook } from "./pins.ts";

type Halt = NonNullable<RolloutRecord["halts"]>[number];

const HALTS_KEPT = 10;

function recordOf({ cache }: State, taskBook: ObjectRecord): RolloutRecord | undefined {
  const record = cache.rollouts.get(idOfBook(taskBook));
  return record?.taskBookUuid === taskBook.metadata.uuid ? record : undefined;
}

/** The name of the run that halted, if the TaskBook's revision is still that one. */
export function haltOf(state: State, taskBook: ObjectRecord): string | undefined {
  const { halts = [] } = recordOf(state, taskBook) ?? {};
  if (halts.length === 0) return undefined;
  const inputs = NamespaceInputs.of(state.world, taskBook.metadata.namespace ?? "");
  return halts.findLast((halt) => isOf(halt, taskBook.body, inputs))?.run;
}

function isOf({ node, reads, fingerprint }: Halt, book: Body, inputs: NamespaceInputs): boolean {
  return inputs.fingerprint(book, node, reads) === fingerprint;
}

/** The writes that note how a run has ended for its revision. Runs do not end in order. */
export async function verdictOn(
  state: State,
  pins: PinReader,
  row: Row<JobRecord>,
  { reason }: SpecOf<typeof Run>,
): Promise<Operation[]> {
  const { cache, world } = state;
  const { id, value: job } = row;
  const taskBook = world.find(TaskBook, splitId(id).namespace, job.taskBook);
  if (taskBook?.metadata.uuid !== job.taskBookUuid || job.isAside) return [];
  if (reason === "caughtUp" || specIn(TaskBook, taskBook).mode !== "continuous") return [];

  const before = recordOf(state, taskBook);
  const changes = cache.gates.get(id)?.stop
    ? await afterStop(state, pins, row, taskBook)
    : await afterEnd(state, pins, row, before);
  const record = { ...before, taskBookUuid: job.taskBookUuid, ...changes };
  return changes ? [cache.rollouts.put(idOfBook(taskBook), record)] : [];
}

async function afterStop(
  state: State,
  pins: PinReader,
  row: Row<JobRecord>,
  taskBook: ObjectRecord,
): Promise<Partial<RolloutRecord> | undefined> {
  const { cache, world } = state;
  const statuses = new Set(cache.results.inGroup(row.id).map(({ value }) => value.status));
  // One that only its dependencies have stopped has not been tried.
  const hasFailed = statuses.has("failed") || statuses.has("unreachable");
  if (!hasFailed && !isCancelled(cache.gates.get(row.id))) return undefined;

  const halt = await haltAt(state, pins, row);
  const settled = await settledOf(state, pins, taskBook);
  // One node's trouble with a revision that the others are known to have taken is its own.
  const isProven = settled
    ? isOf(halt, settled.book, settled.inputs)
    : row.value.isTrial === true &&
      targetsOf(world, taskBook).every((node) => currentlyApplied(cache, world, taskBook, node));
  if (isProven && !statuses.has("untouched")) return undefined;
  return { halts: [...(recordOf(state, taskBook)?.halts ?? []), halt].slice(-HALTS_KEPT) };
}

async function afterEnd(
  { cache }: State,
  pins: PinReader,
  { id, value: job, createRevision }: Row<JobRecord>,
  before: RolloutRecord | undefined,
): Promise<Partial<RolloutRecord> | undefined> {
  const results = cache.results.inGroup(id).map(({ value }) => value);
  const isTried = results.some(({ status }) => status === "succeeded") || job.retries !== undefined;
  const isSound = isTried && !job.isTrial && !results.some(({ heldOff }) => heldOff);
  if (!isSound || (!before && job.maxFailures === undefined)) return undefined;

  const [book, inputs] = await Promise.all([pins.book(job), pins.inputs(job)]);
  const revision = job.pinnedAt ?? createRevision;
  const stands = (halt: Halt): boolean =>
    isOf(halt, book, inputs) ? halt.revision > createRevision : halt.revision > revision;
  const isLatest = revision >= (before?.settled?.revision ?? 0);
  return {
    settled: isLatest ? { book: job.book, inputs: job.inputs, revision } : before?.settled,
    halts: before?.halts?.filter(stands),
  };
}

/** Only the TaskBook, its files, variables and secrets make a revision. A node that joins does not. */
async function haltAt({ cache }: State, pins: PinReader, row: Row<JobRecord>): Promise<Halt> {
  const { id, value: job, createRevision: revision } = row;
  const { namespace, name: run } = splitId(id);
  const [book, inputs] = await Promise.all([pins.book(job), pins.inputs(job)]);
  const applied = cache.applied.inGroup(`${namespace}/${job.taskBook}`);
  const witness = applied.find(({ value }) => value.job === id && !value.succeeded);
  const node = witness ? nameOf(witness.id) : (job.nodes[0] ?? "");
  const known = applied.flatMap(({ value: { reads: own } }) => (own === "everything" ? [] : own));
  const hasReported = applied.some(({ value }) => value.job === id && value.reads !== "everything");
  // If no node has said what it reads, that may be any variable that it could name.
  const guessed = inputs
    .names()
    .filter((name) => book.files !== undefined || book.spec.includes(name));
  const reads = new Set<Read>([
    ...known.filter((read) => read.startsWith("var:") || isSecretRead(read)),
    ...(hasReported ? [] : guessed.map((name) => `var:${name}` as const)),
    ...Object.keys(book.files ?? {}).map((path) => `file:${path}` as const),
  ]);
  const fingerprint = inputs.fingerprint(book, node, [...reads]);
  return { run, revision, node, reads: [...reads], fingerprint };
}

export interface Settled {
  book: PinnedBook;
  /** Its variables and secrets, with the nodes and groups of today. */
  inputs: NamespaceInputs;
  record: NonNullable<RolloutRecord["settled"]>;
}

/** The last revision that finished rolling out. */
export async function settledOf(
  state: State,
  pins: PinReader,
  taskBook: ObjectRecord,
): Promise<Settled | undefined> {
  const record = recordOf(state, taskBook)?.settled;
  if (!record) return undefined;
  const [book, { pinned }] = await Promise.all([pins.book(record), pins.inputs(record)]);
  const today = NamespaceInputs.of(state.world, book.namespace).pinned;
  const { variables, secrets } = pinned;
  return { book, record, inputs: new NamespaceInputs({ ...today, variables, secrets }) };
}

/** Of these nodes, those that were away for that revision, or have joined since. */
export function missing(
  state: State,
  taskBook: ObjectRecord,
  settled: Settled,
  nodes: string[],
): string[] {
  const { cache, world } = state;
  return nodes.filter((node) => {
    const row = cache.applied.row(`${idOfBook(taskBook)}/${node}`);
    if (!row) return true;
    const { reads, fingerprint } = row.value;
    if (
      row.editRevision > settled.record.revision ||
      currentlyApplied(cache, world, taskBook, node)
    ) {
      return false;
    }
    return settled.inputs.fingerprint(settled.book, node, reads) !== fingerprint;
  });
}
