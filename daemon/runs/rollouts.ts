// What outlasts a rollout: that its revision is sound, or that it must not spread.
import type { SpecOf } from "../../apis/kinds/kind.ts";
import type { Run } from "../../apis/kinds/run.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import type { Read } from "../../engine/job.ts";
import type { JobRecord, ObjectRecord, RolloutRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { nameOf, type Row } from "../state/table.ts";
import { specIn } from "../state/world.ts";
import type { Operation } from "../store/store.ts";
import { idOfBook } from "./assignments.ts";
import { currentlyApplied, targetsOf, type PinReader } from "./jobs.ts";
import { NamespaceInputs, type PinnedBook } from "./pins.ts";
import { splitId } from "./run-records.ts";

type Halt = NonNullable<RolloutRecord["halt"]>;

function recordOf({ cache }: State, taskBook: ObjectRecord): RolloutRecord | undefined {
  const record = cache.rollouts.get(idOfBook(taskBook));
  return record?.taskBookUuid === taskBook.metadata.uuid ? record : undefined;
}

/** The name of the run that halted, if the TaskBook's revision is still that one. */
export function haltOf(state: State, taskBook: ObjectRecord): string | undefined {
  const { halt } = recordOf(state, taskBook) ?? {};
  if (!halt) return undefined;
  const inputs = NamespaceInputs.of(state.world, taskBook.metadata.namespace ?? "");
  const isSame = inputs.fingerprint(taskBook.body, halt.node, halt.reads) === halt.fingerprint;
  return isSame ? halt.run : undefined;
}

/** The writes that note how a run has ended for its revision. */
export async function verdictOn(
  state: State,
  pins: PinReader,
  row: Row<JobRecord>,
  { reason, nodes, vars }: SpecOf<typeof Run>,
): Promise<Operation[]> {
  const { cache, world } = state;
  const { id, value: job } = row;
  const taskBook = world.find(TaskBook, splitId(id).namespace, job.taskBook);
  if (taskBook?.metadata.uuid !== job.taskBookUuid || job.isAside) return [];
  if (reason === "caughtUp" || specIn(TaskBook, taskBook).mode !== "continuous") return [];

  const before = recordOf(state, taskBook);
  const write = (changes: Partial<RolloutRecord>): Operation[] => [
    cache.rollouts.put(idOfBook(taskBook), {
      ...before,
      taskBookUuid: job.taskBookUuid,
      ...changes,
    }),
  ];
  const results = cache.results.inGroup(id).map(({ value }) => value);
  const stop = cache.gates.get(id)?.stop;
  if (stop) {
    const wouldSpread =
      results.some(({ status }) => status === "untouched") ||
      job.nodes.length >= targetsOf(world, taskBook).length;
    // One that only its dependencies have stopped has not been tried.
    const isToBlame =
      stop.code === "Cancelled" ||
      results.some(({ status }) => ["failed", "unreachable"].includes(status));
    return wouldSpread && isToBlame ? write({ halt: await haltAt(state, pins, row) }) : [];
  }

  const isTrial = reason === "asked" && (nodes !== undefined || vars !== undefined);
  const isSound =
    results.some((it) => it.status === "succeeded") && !results.some((it) => it.heldOff);
  if (isTrial || !isSound || (!before && job.maxFailures === undefined)) return [];
  if ((before?.settled?.revision ?? 0) > row.createRevision) return [];
  const isLater = row.createRevision > (before?.halt?.revision ?? 0);
  const settled = { book: job.book, inputs: job.inputs, revision: row.createRevision };
  return write({ settled, halt: isLater ? undefined : before?.halt });
}

/** Only the TaskBook, its files and its variables make a revision. A node that joins does not. */
async function haltAt({ cache }: State, pins: PinReader, row: Row<JobRecord>): Promise<Halt> {
  const { id, value: job, createRevision: revision } = row;
  const { namespace, name: run } = splitId(id);
  const [book, inputs] = await Promise.all([pins.book(job), pins.inputs(job)]);
  const applied = cache.applied.inGroup(`${namespace}/${job.taskBook}`);
  const witness = applied.find(({ value }) => value.job === id && !value.succeeded);
  const node = witness ? nameOf(witness.id) : (job.nodes[0] ?? "");
  const reads = new Set<Read>([
    ...applied.flatMap(({ value: { reads: own } }) =>
      own === "everything" ? [] : own.filter((read) => read.startsWith("var:")),
    ),
    ...Object.keys(book.files ?? {}).map((path) => `file:${path}` as const),
  ]);
  const fingerprint = inputs.fingerprint(book, node, [...reads]);
  return { run, revision, node, reads: [...reads], fingerprint };
}

export interface Settled {
  book: PinnedBook;
  /** Its variables, with the nodes and groups of today. */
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
  return { book, record, inputs: new NamespaceInputs({ ...today, variables: pinned.variables }) };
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
      row.modRevision > settled.record.revision ||
      currentlyApplied(cache, world, taskBook, node)
    ) {
      return false;
    }
    return settled.inputs.fingerprint(settled.book, node, reads) !== fingerprint;
  });
}
