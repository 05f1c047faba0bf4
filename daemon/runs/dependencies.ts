// `dependsOn`: whether a TaskBook may run on a node yet.
import { TaskBook } from "../../apis/kinds/task-book.ts";
import type { ProblemData } from "../../apis/problem.ts";
import type { ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn } from "../state/world.ts";
import { idOfBook, notHeldOff } from "./assignments.ts";
import { currentlyApplied, targetsOf } from "./jobs.ts";
import { pauseOfBook } from "./pauses.ts";
import { haltOf } from "./rollouts.ts";
import { nodesInRuns } from "./run-records.ts";

/** What keeps a node from starting: for now, or for the whole of this run. */
export type Obstacle = { waitingFor: string } | { problem: ProblemData };

interface Dependency {
  taskBook: ObjectRecord;
  targets: ReadonlySet<string>;
  busy: ReadonlySet<string> | "unknown";
  /** The nodes that continuous mode would run it on, were they behind. */
  tended: ReadonlySet<string>;
}

/** Answers for one moment, and remembers what it has worked out. */
export class Dependencies {
  private readonly state: State;
  private readonly namespace: string;
  private readonly known = new Map<string, Dependency | undefined>();

  constructor(state: State, namespace: string) {
    this.state = state;
    this.namespace = namespace;
  }

  /** One that will not go away by waiting comes first. */
  obstacleTo(dependsOn: readonly string[], node: string): Obstacle | undefined {
    const obstacles = dependsOn.flatMap((name) => this.obstacleOf(name, node) ?? []);
    return obstacles.find((it) => "problem" in it) ?? obstacles[0];
  }

  private obstacleOf(name: string, node: string): Obstacle | undefined {
    const { cache, world } = this.state;
    const dependency = this.dependency(name);
    if (!dependency) return unmet(name, "does not exist", "Apply it.");
    const { taskBook, targets, busy, tended } = dependency;
    if (!targets.has(node)) return unmet(name, "does not target this node", "Widen its target.");

    const waiting = { waitingFor: `the TaskBook ${name}` };
    if (busy === "unknown" || busy.has(node)) return waiting;
    if (tended.has(node) && !currentlyApplied(cache, world, taskBook, node)) {
      return this.obstacleTo(specIn(TaskBook, taskBook).dependsOn ?? [], node) ?? waiting;
    }

    const applied = cache.applied.get(`${idOfBook(taskBook)}/${node}`);
    const remedy = `Have it succeed there, as by "tend run ${name}".`;
    if (applied?.taskBookUuid !== taskBook.metadata.uuid)
      return unmet(name, "has not run here", remedy);
    if (applied.isHeldOff) return unmet(name, "has been reverted here", remedy);
    if (applied.isPartial) return unmet(name, "has run here only in part", remedy);
    return applied.succeeded ? undefined : unmet(name, "has failed here", remedy);
  }

  private dependency(name: string): Dependency | undefined {
    if (!this.known.has(name)) this.known.set(name, this.lookUp(name));
    return this.known.get(name);
  }

  private lookUp(name: string): Dependency | undefined {
    const { state } = this;
    const { cache, world } = state;
    const taskBook = world.find(TaskBook, this.namespace, name);
    if (!taskBook) return undefined;
    const targets = targetsOf(world, taskBook);
    const isTended =
      specIn(TaskBook, taskBook).mode === "continuous" &&
      !pauseOfBook(cache, idOfBook(taskBook)) &&
      !haltOf(state, taskBook);
    return {
      taskBook,
      targets: new Set(targets),
      busy: nodesInRuns(state, idOfBook(taskBook)),
      tended: new Set(isTended ? notHeldOff(cache, world, taskBook, targets) : []),
    };
  }
}

function unmet(name: string, reason: string, remedy: string): Obstacle {
  const message = `it depends on the TaskBook ${name}, which ${reason}`;
  return { problem: { code: "Conflict", message, remedy } };
}
