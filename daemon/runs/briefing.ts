// What a node is told about a job, besides the TaskBook.
import { TaskBook } from "../../apis/kinds/task-book.ts";
import type { SecretView } from "../../apis/secrets/view.ts";
import { viewsFor } from "../secrets/delivery.ts";
import type { SecretStore } from "../secrets/secret-store.ts";
import { ONLY } from "../state/cache.ts";
import { splitId, type Body, type JobRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn } from "../state/world.ts";
import { assignedTo, idOfBook, settledOn, successorsAmong } from "./assignments.ts";
import { batchOf } from "./gates.ts";
import { targetsOf, type PinReader } from "./jobs.ts";
import type { PinnedInputs } from "./pins.ts";
import { sharedInputsOf, type SharedInput } from "./shared-inputs.ts";

export interface AssignedInputs
  extends
    PinnedInputs,
    Pick<JobRecord, "vars" | "event" | "tags" | "skipTags" | "isAside" | "isAsked" | "retries"> {
  /** With plain values, so it must be left out of whatever is kept. */
  secretViews?: SecretView[];
  series?: string;
  isUnbidden?: boolean;
  restoredAt?: string;
  /** The TaskBooks whose claims on the node stand. */
  rivals?: string[];
  /** For one that prunes, the JSON text of the specs of the TaskBooks that are yet to run there. */
  successors?: string[];
  /** Of those that it comes after, the ones that target the node. */
  after?: string[];
  /** The nodes that start with this one. */
  batch?: string[];
  reverts?: { run: string; hadChanged: boolean };
}

/** Together they make the node's AssignedInputs. */
export interface Briefing {
  own: Omit<AssignedInputs, "nodes" | "groups" | "batch">;
  shared: SharedInput[];
}

export async function briefingOf(
  state: State,
  { pins, secrets }: { pins: PinReader; secrets: SecretStore },
  { id, job, node }: { id: string; job: JobRecord; node: string },
): Promise<Briefing> {
  const { vars, tags, skipTags, isAside, isAsked, retries, series, reverts: run } = job;
  const { namespace } = splitId(id);
  const self = `${namespace}/${job.taskBook}`;
  const renewed = new Map(series?.renewed);
  const settled = settledOn(state, node);

  const due = async (): Promise<Body[]> => {
    if (!series) {
      const others = assignedTo(state.world, node).filter((it) => idOfBook(it) !== self);
      return others.filter((it) => !settled.includes(idOfBook(it))).map(({ body }) => body);
    }
    const later = series.renewed.slice([...renewed.keys()].indexOf(self) + 1);
    return Promise.all(later.map(([, book]) => pins.book({ book })));
  };
  const isHere = (name: string): boolean => {
    const taskBook = state.world.find(TaskBook, namespace, name);
    if (renewed.has(`${namespace}/${name}`)) return true;
    return taskBook !== undefined && targetsOf(state.world, taskBook).includes(node);
  };
  const prunes = specIn(TaskBook, { body: await pins.book(job) }).prune !== "none";
  const reverted = state.cache.results.get(`${namespace}/${run}/${node}`);
  const inputs = await pins.inputs(job);
  // A plan has the Secrets that its apply would leave, which need not exist yet.
  const today = job.isPlan ? undefined : state.world;
  const own = {
    variables: inputs.visibleTo(node).variables,
    secretViews: await viewsFor(secrets, { namespace, node, inputs, today }),
    vars,
    event: job.event,
    tags,
    skipTags,
    isAside,
    isAsked,
    isUnbidden: job.isUnbidden,
    restoredAt: state.cache.cluster.get(ONLY)?.restoredAt,
    retries,
    series: series?.id,
    rivals: settled.filter((taskBook) => !renewed.has(taskBook)),
    after: job.after?.filter(isHere).map((name) => `${namespace}/${name}`),
    successors: prunes ? successorsAmong(await due()) : undefined,
    reverts: run === undefined ? undefined : { run, hadChanged: !!reverted?.changed },
  };
  return { own, shared: sharedInputsOf(inputs.pinned, batchOf(job, node)) };
}
