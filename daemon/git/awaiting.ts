// What `tend sync` waits for: the leader's answer, and then the runs that the commit leads to.
import { Run } from "../../apis/kinds/run.ts";
import { TaskBook, type TaskBookStatus } from "../../apis/kinds/task-book.ts";
import { describeReference, referenceTo, type Action, type Reference } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { pause } from "../../apis/waiting.ts";
import { isListening } from "../controllers/jobs.ts";
import type { Gossip } from "../gossip/index.ts";
import { idOfBook } from "../runs/assignments.ts";
import { dueAmong } from "../runs/continuous.ts";
import { currentlyApplied, PinReader, targetsOf } from "../runs/jobs.ts";
import { isFinished } from "../runs/run-records.ts";
import type { ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import type { Row } from "../state/table.ts";
import { specIn } from "../state/world.ts";
import { sourcesFrom } from "./includers.ts";
import { idOf, keyOf, writtenObjects } from "./inventory.ts";
import { askForSync, lastAnswered, requireRepository } from "./requests.ts";

const ANSWER_TIMEOUT_MS = 600_000;
/** The runs that have started by then are still followed to their ends. */
const RUNS_TIMEOUT_MS = 3_600_000;
const LOOK_AGAIN_MS = 1000;

export interface Answer {
  changes: { object: Reference; action: Action }[];
  /** The store's revision when it was asked. */
  since: number;
}

export async function awaitSync(
  state: State,
  repository: Reference,
  approval: { commit: string; by: string } | undefined,
  signal: AbortSignal,
): Promise<Answer> {
  const { cache } = state;
  await state.sync();
  const since = cache.revision;
  const before = new Map(writtenObjects(cache).map(({ id, value }) => [id, value]));
  const asked = await askForSync(state, repository, approval);
  const isOver = (): boolean => {
    const exists = cache.objects.row(`${repository.kind}/${keyOf(repository)}`) !== undefined;
    return !exists || lastAnswered(cache, keyOf(repository)) >= asked;
  };
  if (!(await state.until(isOver, ANSWER_TIMEOUT_MS, signal))) {
    const message = `the leader has not synced ${describeReference(repository)} within 10 minutes`;
    throw new Problem({ code: "Timeout", message, remedy: "Read the leader's log." });
  }
  requireRepository(state, repository.namespace, repository.name);

  const changes: Answer["changes"] = [];
  const note = (record: ObjectRecord, action: Action): void => {
    if (comesFrom(repository, record)) changes.push({ object: referenceTo(record), action });
  };
  for (const { id, value } of writtenObjects(cache)) {
    const earlier = before.get(id);
    before.delete(id);
    if (!earlier) note(value, "created");
    else if (earlier !== value && essenceOf(earlier) !== essenceOf(value))
      note(value, "configured");
  }
  for (const record of before.values()) note(record, "deleted");
  return { changes, since };
}

/** Yields runs as they are made, until none is left or due. Then it names the TaskBooks that stay failed. */
export async function* runsAfter(
  peer: { state: State; gossip: Gossip },
  repository: Reference,
  { changes, since }: Answer,
  signal: AbortSignal,
): AsyncGenerator<{ runs?: Reference[]; warnings?: string[] }> {
  const { state } = peer;
  const { cache } = state;
  const touched = new Set(changes.map(({ object }) => object.namespace));
  const isConcerned = (taskBook: ObjectRecord): boolean =>
    comesFrom(repository, taskBook) ||
    touched.has("") ||
    touched.has(referenceTo(taskBook).namespace);
  const pins = new PinReader(state.blobs);
  const told = new Map<string, string>();
  const giveUpAt = performance.now() + RUNS_TIMEOUT_MS;

  while (!signal.aborted && performance.now() < giveUpAt) {
    const { revision } = cache;
    const taskBooks = cache.objects
      .rows(`${TaskBook.name}/`)
      .map(({ value }) => value)
      .filter(isConcerned);
    const runs = taskBooks.flatMap((it) => runsOf(state, it, since, comesFrom(repository, it)));
    const isRunning = runs.some(({ value }) => !isFinished(cache, referenceTo(value)));
    const isBusy = isRunning || (await isAnyDue(peer, pins, taskBooks));

    const fresh = runs
      .filter(({ id }) => !told.has(id))
      .sort((a, b) => a.createRevision - b.createRevision);
    for (const { id, value } of fresh) told.set(id, specIn(Run, value).taskBook);
    if (fresh.length > 0) yield { runs: fresh.map(({ value }) => referenceTo(value)) };
    if (!isBusy) {
      const ran = new Set(told.values());
      const idle = taskBooks.filter(
        (it) => comesFrom(repository, it) && !ran.has(it.metadata.name),
      );
      yield { warnings: idle.flatMap((taskBook) => troubleOf(state, taskBook)) };
      return;
    }
    await state.until(() => cache.revision > revision, LOOK_AGAIN_MS, signal);
    // A look costs as much as there are TaskBooks, and each of their runs makes several writes.
    await pause(taskBooks.length / 4, signal);
  }
}

function comesFrom(repository: Reference, record: ObjectRecord): boolean {
  return (
    record.metadata.repository === keyOf(repository) || sourcesFrom(repository, record).length > 0
  );
}

function essenceOf({ metadata, body }: ObjectRecord): string {
  const { generation, displayName, labels, annotations } = metadata;
  const versions = body.encrypted?.values.map(({ version }) => version);
  return JSON.stringify([generation, displayName, labels, annotations, versions]);
}

/** Those that nobody asked for. A poll may have started the Repository's own a moment earlier. */
function runsOf(
  state: State,
  taskBook: ObjectRecord,
  since: number,
  isOwn: boolean,
): Row<ObjectRecord>[] {
  return state.runsByTaskBook.rows(idOfBook(taskBook)).filter(({ value, createRevision }) => {
    const isRecent =
      createRevision > since || (isOwn && !isFinished(state.cache, referenceTo(value)));
    return isRecent && specIn(Run, value).reason === "inputsChanged";
  });
}

async function isAnyDue(
  peer: { state: State; gossip: Gossip },
  pins: PinReader,
  taskBooks: ObjectRecord[],
): Promise<boolean> {
  const { cache, world } = peer.state;
  const canReach = (node: string): boolean => isListening(peer, node);
  for (const taskBook of taskBooks) {
    const stale = targetsOf(world, taskBook).filter(
      (node) => canReach(node) && !currentlyApplied(cache, world, taskBook, node),
    );
    const due = await dueAmong(peer.state, pins, taskBook, { stale, isListening: canReach });
    if (due.nodes.length > 0) return true;
  }
  return false;
}

function troubleOf({ cache }: State, taskBook: ObjectRecord): string[] {
  const [ready] =
    (cache.statuses.get(idOf(taskBook)) as TaskBookStatus | undefined)?.conditions ?? [];
  if (ready?.status !== "False" || ready.reason === "Running") return [];
  return [`${describeReference(referenceTo(taskBook))} has not converged: ${ready.message}`];
}
