// How a TaskBook that another waits for stands on its nodes, at one moment.
import { TaskBook } from "../../apis/kinds/task-book.ts";
import type { AppliedRecord, ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn } from "../state/world.ts";
import { idOfBook, notHeldOff } from "./assignments.ts";
import { currentlyApplied, targetsOf } from "./jobs.ts";
import { pauseOfBook } from "./pauses.ts";
import { haltOf } from "./rollouts.ts";
import { nodesInRuns } from "./run-records.ts";

export interface Dependency {
  taskBook: ObjectRecord;
  targets: ReadonlySet<string>;
  busy: ReadonlySet<string> | "unknown";
  /** Whether continuous mode is to run it there, once nothing is in the way. */
  isBehind(node: string): boolean;
  lastRun(node: string): AppliedRecord | undefined;
}

export function dependencyOn(
  state: State,
  namespace: string,
  name: string,
): Dependency | undefined {
  const { cache, world } = state;
  const taskBook = world.find(TaskBook, namespace, name);
  if (!taskBook) return undefined;
  const [id, targets] = [idOfBook(taskBook), targetsOf(world, taskBook)];
  const isTended =
    specIn(TaskBook, taskBook).mode === "continuous" &&
    !pauseOfBook(cache, id) &&
    !haltOf(state, taskBook);
  const tended = new Set(isTended ? notHeldOff(cache, world, taskBook, targets) : []);
  return {
    taskBook,
    targets: new Set(targets),
    busy: nodesInRuns(state, id),
    isBehind: (node) => tended.has(node) && !currentlyApplied(cache, world, taskBook, node),
    lastRun(node) {
      const applied = cache.applied.get(`${id}/${node}`);
      return applied?.taskBookUuid === taskBook.metadata.uuid ? applied : undefined;
    },
  };
}
