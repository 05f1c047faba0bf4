// Which TaskBooks are a node's to keep. They go by `namespace/name`.
import { Namespace } from "../../apis/kinds/namespace.ts";
import { TaskBook, type Policies } from "../../apis/kinds/task-book.ts";
import { referenceTo } from "../../apis/object.ts";
import type { Cache } from "../state/cache.ts";
import type { ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn, type World } from "../state/world.ts";
import { currentlyApplied, targetsOf } from "./jobs.ts";
import { jobId, splitId } from "./run-records.ts";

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

/**
 * Whether a TaskBook has really left a node. What it claimed may be passing to another, as in a
 * rename, so it leaves only when the others have run there.
 */
export async function leaveOf(
  state: State,
  id: string,
  node: string,
): Promise<{ hasLeft: boolean; prune?: Policies["prune"]; stepTimeoutMs?: number }> {
  await state.sync();
  const { cache, world } = state;
  const mustWaitFor = (other: ObjectRecord): boolean => {
    const isDue = !currentlyApplied(cache, world, other, node);
    return isDue && notHeldOff(cache, world, other, [node]).length > 0;
  };
  if (assignedTo(world, node).some(mustWaitFor)) return { hasLeft: false };

  const { namespace, name } = splitId(id);
  const taskBook = world.find(TaskBook, namespace, name);
  const leave = { hasLeft: true, stepTimeoutMs: world.settings.runs.stepTimeout };
  if (!taskBook) return leave;
  const { mode, prune } = specIn(TaskBook, taskBook);
  if (mode === "continuous" && targetsOf(world, taskBook).includes(node)) return { hasLeft: false };
  return { ...leave, prune: mode === "manual" ? "none" : prune };
}
