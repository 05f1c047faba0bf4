import { LRUCache } from "lru-cache";
import { Node } from "../../apis/kinds/node.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { MiB } from "../../apis/limits.ts";
import { parseRecord, serializeRecord } from "../state/records.ts";
import type { AppliedRecord, Body, JobRecord, ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import type { Tables } from "../state/tables.ts";
import { specIn, type World } from "../state/world.ts";
import type { Blobs } from "../store/blobs.ts";
import { forerunnersIn, runsBefore } from "./forerunners.ts";
import { NamespaceInputs, pinBook, type PinnedBook } from "./pins.ts";

const PINS_KEPT = { max: 200, maxSize: 32 * MiB };

/** Each report of a run has all of its nodes looked at again, so the answers are remembered. */
const verdicts = new WeakMap<
  AppliedRecord,
  { inputs: NamespaceInputs; book: Body; isCurrent: boolean }
>();

/** Pins a TaskBook and its inputs as they are in `world`. */
export async function pinJob(
  state: State,
  world: World,
  taskBook: ObjectRecord,
  job: Omit<JobRecord, "taskBook" | "taskBookUuid" | "book" | "inputs" | "stepTimeoutMs">,
): Promise<JobRecord> {
  const { name, namespace = "", uuid } = taskBook.metadata;
  const inputs = NamespaceInputs.of(world, namespace).bytes;
  const [bookBlob, inputsBlob] = await Promise.all([
    state.pin(serializeRecord(pinBook(taskBook))),
    state.pin(inputs),
  ]);
  const after = forerunnersIn(world, taskBook);
  return {
    ...job,
    after: after.length > 0 ? after : undefined,
    taskBook: name,
    taskBookUuid: uuid,
    book: bookBlob,
    inputs: inputsBlob,
    stepTimeoutMs: world.settings.runs.stepTimeout,
  };
}

export function targetsOf(world: World, taskBook: ObjectRecord): string[] {
  return world
    .fleetOf(taskBook.metadata.namespace)
    .resolve(specIn(TaskBook, taskBook).target ?? {});
}

/** The record of a TaskBook's last run on a node, if its inputs there are still the same. */
export function currentlyApplied(
  cache: Tables,
  world: World,
  taskBook: ObjectRecord,
  node: string,
): AppliedRecord | undefined {
  const { name, namespace = "", uuid } = taskBook.metadata;
  const applied = cache.applied.get(`${namespace}/${name}/${node}`);
  if (applied?.taskBookUuid !== uuid) return undefined;
  if (applied.nodeUuid !== world.find(Node, "", node)?.metadata.uuid) return undefined;
  if (applied.follows !== runsBefore(cache, world, taskBook, node)) return undefined;

  const inputs = NamespaceInputs.of(world, namespace);
  let verdict = verdicts.get(applied);
  if (verdict?.inputs !== inputs || verdict.book !== taskBook.body) {
    const fingerprint = inputs.fingerprint(taskBook.body, node, applied.reads);
    verdict = { inputs, book: taskBook.body, isCurrent: fingerprint === applied.fingerprint };
    verdicts.set(applied, verdict);
  }
  return verdict.isCurrent ? applied : undefined;
}

/** Reads what jobs have pinned. All of a job's nodes ask for the same, so it is parsed once. */
export class PinReader {
  private readonly books: LRUCache<string, PinnedBook>;
  private readonly allInputs: LRUCache<string, NamespaceInputs>;

  constructor(blobs: Blobs) {
    const cacheOf = <Pin extends object>(parse: (bytes: Buffer) => Pin): LRUCache<string, Pin> =>
      new LRUCache<string, Pin>({
        ...PINS_KEPT,
        ignoreFetchAbort: true,
        fetchMethod: async (digest, _stale, { options }) => {
          const bytes = await blobs.get(digest);
          options.size = Math.min(bytes.length, PINS_KEPT.maxSize);
          return parse(bytes);
        },
      });
    this.books = cacheOf((bytes) => parseRecord<PinnedBook>(bytes));
    this.allInputs = cacheOf((bytes) => new NamespaceInputs(parseRecord(bytes)));
  }

  book(job: Pick<JobRecord, "book">): Promise<PinnedBook> {
    return this.books.forceFetch(job.book);
  }

  inputs(job: Pick<JobRecord, "inputs">): Promise<NamespaceInputs> {
    return this.allInputs.forceFetch(job.inputs);
  }
}
