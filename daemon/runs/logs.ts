// Gathers the logs of a run from its nodes. They pass through this peer, and never the store.
import { setMaxListeners } from "node:events";
import { Run } from "../../apis/kinds/run.ts";
import { Problem } from "../../apis/problem.ts";
import { didYouMean } from "../../apis/suggest.ts";
import { Notifier } from "../../apis/waiting.ts";
import { notFound } from "../objects/admission.ts";
import { splitId, type JobRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import type { Row } from "../state/table.ts";
import { readNodeLog, type LogUpdate } from "./node-log.ts";
import type { Questions } from "./questions.ts";
import { isFinished, journalKeyOf, runId } from "./run-records.ts";

const ASKED_AT_ONCE = 50;
const IDLE_CHECK_MS = 1000;

export interface LogsRequest {
  job: string;
  /** The default is all of the run's. */
  nodes: string[];
  follow: boolean;
  offsets: Record<string, number | undefined>;
}

type Reader = AsyncGenerator<LogUpdate, void>;

/** Node by node, or as things happen if it is to follow a run that has not ended. */
export async function* readLogs(
  state: State,
  questions: Questions,
  { job, nodes, follow, offsets }: LogsRequest,
  signal: AbortSignal,
): AsyncGenerator<LogUpdate> {
  const row = await jobOnceStarted(state, job, follow, signal);
  if (!row) return;
  const follows = follow && !isFinished(state.cache, splitId(job));
  const journalKey = journalKeyOf(state.cache, row);
  const reading = { state, questions, job, journalKey, follows, signal };
  setMaxListeners(0, signal);
  const readers = chosenAmong(row, nodes).map((node) =>
    readNodeLog(reading, node, Object.hasOwn(offsets, node) ? (offsets[node] ?? 0) : 0),
  );
  yield* follows ? interleaved(readers, signal) : inTurn(readers);
}

async function jobOnceStarted(
  state: State,
  id: string,
  waits: boolean,
  signal: AbortSignal,
): Promise<Row<JobRecord> | undefined> {
  const { cache } = state;
  const run = splitId(id);
  if (!isFinished(cache, run)) await state.sync();
  if (!cache.objects.row(runId(id))) {
    throw notFound({ kind: Run.name, ...run }, state.world.list(Run, run.namespace));
  }
  const isPending = (): boolean =>
    !cache.jobs.row(id) && !isFinished(cache, run) && cache.objects.row(runId(id)) !== undefined;
  while (waits && isPending() && !signal.aborted) {
    await state.until(() => !isPending(), IDLE_CHECK_MS, signal);
  }
  return cache.jobs.row(id);
}

function chosenAmong({ id, value: { nodes } }: Row<JobRecord>, chosen: string[]): string[] {
  const stranger = chosen.find((node) => !nodes.includes(node));
  if (stranger === undefined) return [...new Set(chosen.length > 0 ? chosen : nodes)].sort();
  const message = `Run "${splitId(id).name}" does not target a node "${stranger}"`;
  throw new Problem({ code: "InvalidValue", message, remedy: didYouMean(stranger, nodes) });
}

/** Several nodes are asked for their first page at once, which is mostly all that they have. */
async function* inTurn(readers: Reader[]): AsyncGenerator<LogUpdate> {
  for (let start = 0; start < readers.length; start += ASKED_AT_ONCE) {
    const some = readers.slice(start, start + ASKED_AT_ONCE);
    const opened = some.map((reader) => ({ reader, first: reader.next() }));
    // A failure is thrown at its turn.
    for (const { first } of opened) first.catch(() => undefined);
    for (const { reader, first } of opened) {
      const { value } = await first;
      if (value) yield value;
      yield* reader;
    }
  }
}

/** A node is asked for more only when its last page has been taken. */
async function* interleaved(readers: Reader[], signal: AbortSignal): AsyncGenerator<LogUpdate> {
  const ready: { reader: Reader; next: ReturnType<Reader["next"]> }[] = [];
  const arrived = new Notifier();
  const advance = (reader: Reader): void => {
    const next = reader.next();
    const announce = (): void => {
      ready.push({ reader, next });
      arrived.notify();
    };
    next.then(announce, announce);
  };

  readers.forEach(advance);
  for (let open = readers.length; open > 0 && !signal.aborted;) {
    await arrived.until(() => ready.length > 0, IDLE_CHECK_MS, signal);
    for (const { reader, next } of ready.splice(0)) {
      const { value } = await next;
      if (value) {
        yield value;
        advance(reader);
      } else open -= 1;
    }
  }
}
