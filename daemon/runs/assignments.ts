// Which TaskBooks are a node's to keep. They go by `namespace/name`.
import { Namespace } from "../../apis/kinds/namespace.ts";
import { TaskBook, type Policies } from "../../apis/kinds/task-book.ts";
import { MiB } from "../../apis/limits.ts";
import { referenceTo } from "../../apis/object.ts";
import type { Cache } from "../state/cache.ts";
import { splitId, type Body, type ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn, type World } from "../state/world.ts";
import { holdOf } from "./hold.ts";
import { currentlyApplied, targetsOf } from "./jobs.ts";
import { pauseOfBook, pauseOfNode } from "./pauses.ts";
import { jobId } from "./run-records.ts";

const MOST_SUCCESSOR_CHARACTERS = 4 * MiB;

const assignments = new WeakMap<World, Map<string, ObjectRecord[]>>();

export function idOfBook(taskBook: ObjectRecord): string {
  return jobId(referenceTo(taskBook));
}

/** The continuous TaskBooks that target a node. */
export function assignedTo(world: World, node: string): ObjectRecord[] {
  let byNode = assignments.get(world);
  if (!byNode) {
    byNode = new Map();
    const namespaces = world.list(Namespace).map(({ metadata }) => metadata.name);
    for (const taskBook of namespaces.flatMap((name) => world.list(TaskBook, name))) {
      if (specIn(TaskBook, taskBook).mode !== "continuous") continue;
      for (const name of targetsOf(world, taskBook)) {
        if (!byNode.has(name)) byNode.set(name, []);
        byNode.get(name)?.push(taskBook);
      }
    }
    assignments.set(world, byNode);
  }
  return byNode.get(node) ?? [];
}

/** Those whose claims on a node stand, because they are not about to run there again. */
export function settledOn({ cache, world }: State, node: string): string[] {
  return assignedTo(world, node)
    .filter((taskBook) => currentlyApplied(cache, world, taskBook, node))
    .map(idOfBook);
}

/**
 * Of these nodes, those that may be given a TaskBook unasked. While a revert holds its revision off
 * on any node, it goes only to nodes that know of the revert, and so can refuse it themselves.
 */
export function notHeldOff(
  cache: Cache,
  world: World,
  taskBook: ObjectRecord,
  nodes: string[],
): string[] {
  const isHeldOff = targetsOf(world, taskBook).some(
    (node) => currentlyApplied(cache, world, taskBook, node)?.isHeldOff,
  );
  const knows = (node: string): boolean =>
    cache.applied.get(`${idOfBook(taskBook)}/${node}`)?.isHeldOff === true;
  return isHeldOff ? nodes.filter(knows) : nodes;
}

/** The specs of TaskBooks to which a step may have moved, as many as are worth sending. */
export function successorsAmong(books: readonly Pick<Body, "spec">[]): string[] {
  let room = MOST_SUCCESSOR_CHARACTERS;
  return books.map(({ spec }) => spec).filter((spec) => (room -= spec.length) >= 0);
}

export interface Leave {
  hasLeft: boolean;
  prune?: Policies["prune"];
  stepTimeoutMs?: number;
  successors?: string[];
}

/**
 * Whether a TaskBook has really left a node. What it claimed may be passing to another, as in a
 * rename, so it leaves only when the others have run there.
 */
export async function leaveOf(state: State, id: string, node: string): Promise<Leave> {
  await state.sync();
  const { cache, world } = state;
  const { namespace, name } = splitId(id);
  const taskBook = world.find(TaskBook, namespace, name);
  const spec = taskBook && specIn(TaskBook, taskBook);
  const isTargeted = taskBook !== undefined && targetsOf(world, taskBook).includes(node);
  if (isTargeted && spec?.mode === "continuous") return { hasLeft: false };

  if (holdOf(cache) ?? pauseOfNode(cache, node) ?? pauseOfBook(cache, id))
    return { hasLeft: false };

  const others = assignedTo(world, node).filter(
    (it) => notHeldOff(cache, world, it, [node]).length > 0,
  );
  const applied = others.map((other) => currentlyApplied(cache, world, other, node));
  if (applied.includes(undefined)) return { hasLeft: false };

  const prunesAll = spec ? spec.mode === "continuous" && spec.prune === "all" : cache.wills.row(id);
  const failed = others.filter((_, index) => !applied[index]?.succeeded);
  return {
    hasLeft: true,
    prune: prunesAll ? "all" : "none",
    stepTimeoutMs: world.settings.runs.stepTimeout,
    successors: successorsAmong(failed.map(({ body }) => body)),
  };
}
