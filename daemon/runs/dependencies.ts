// `dependsOn` and `after`: whether a TaskBook may run on a node yet.
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { referenceTo } from "../../apis/object.ts";
import type { ProblemData } from "../../apis/problem.ts";
import type { ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn } from "../state/world.ts";
import { idOfBook } from "./assignments.ts";
import { dependencyOn, type Dependency } from "./dependency.ts";
import { forerunnersIn } from "./forerunners.ts";
import { isOwed } from "./gates.ts";
import { holdOf } from "./hold.ts";
import { pauseOfNode } from "./pauses.ts";
import { haltOf } from "./rollouts.ts";
import { isFinished } from "./run-records.ts";

/** What keeps a node from starting: for now, or for the whole of this run. */
export type Obstacle = { waitingFor: string } | { problem: ProblemData };

/** Whether a node can be given a run. */
export type Reach = (node: string) => boolean;

/** Answers for one moment, and remembers what it has worked out. */
export class Dependencies {
  private readonly state: State;
  private readonly namespace: string;
  private readonly isListening: Reach;
  private readonly known = new Map<string, Dependency | undefined>();
  private readonly fleetWide = new Map<string, Obstacle | undefined>();

  constructor(state: State, namespace: string, isListening: Reach) {
    this.state = state;
    this.namespace = namespace;
    this.isListening = isListening;
  }

  /** One that will not go away by waiting comes first. */
  obstacleTo(dependsOn: readonly string[], node: string): Obstacle | undefined {
    const obstacles = dependsOn.flatMap((name) => this.obstacleOf(name, node) ?? []);
    return obstacles.find((it) => "problem" in it) ?? obstacles[0];
  }

  /** `forerunners` are all that it comes after, the earliest first. */
  obstacleAfter(forerunners: readonly string[], node: string): Obstacle | undefined {
    for (const name of forerunners) {
      if (!this.fleetWide.has(name)) this.fleetWide.set(name, this.obstacleToAll(name));
      const obstacle = this.fleetWide.get(name) ?? this.failureOn(name, node);
      if (obstacle) return obstacle;
    }
    return undefined;
  }

  private obstacleOf(name: string, node: string): Obstacle | undefined {
    const dependency = this.dependency(name);
    if (!dependency) return unmet(name, "does not exist", "Apply it.");
    const { taskBook, targets, busy } = dependency;
    if (!targets.has(node)) return unmet(name, "does not target this node", "Widen its target.");

    const waiting = { waitingFor: `the TaskBook ${name}` };
    if (busy === "unknown" || busy.has(node)) return waiting;
    if (dependency.isBehind(node)) return this.ownObstacle(taskBook, node) ?? waiting;

    const applied = dependency.lastRun(node);
    const remedy = succeedThere(name);
    if (!applied) return unmet(name, "has not run here", remedy);
    if (applied.isHeldOff) return unmet(name, "has been reverted here", remedy);
    if (applied.isPartial) return unmet(name, "has run here only in part", remedy);
    return applied.succeeded ? undefined : unmet(name, "has failed here", remedy);
  }

  /** What keeps every node from going on after a TaskBook. */
  private obstacleToAll(name: string): Obstacle | undefined {
    const dependency = this.dependency(name);
    if (!dependency) return leftOut(name, "does not exist", "Apply it.");
    const { cache, runsByTaskBook } = this.state;
    const { taskBook } = dependency;
    const targets = [...dependency.targets];
    // Only at its very end does a run say whether it has halted.
    const isRunning = runsByTaskBook
      .rows(idOfBook(taskBook))
      .some(({ value }) => !isFinished(cache, referenceTo(value)));
    if (isRunning || targets.some((it) => this.isDue(dependency, it))) {
      return { waitingFor: `the TaskBook ${name} to end on all its nodes` };
    }

    const halt = haltOf(this.state, taskBook);
    if (halt !== undefined) {
      return leftOut(name, "has halted", `Put that right, or go on with "tend retry ${halt}".`);
    }
    const hasFailed = (node: string): boolean => dependency.lastRun(node)?.succeeded === false;
    return targets.length > 0 && targets.every(hasFailed)
      ? leftOut(name, "has failed on all its nodes", succeedThere(name))
      : undefined;
  }

  private failureOn(name: string, node: string): Obstacle | undefined {
    const dependency = this.dependency(name);
    if (!dependency?.targets.has(node)) return undefined;
    const { taskBook } = dependency;
    // It waits for the node to return, and the node is given up as in any run.
    if (dependency.isBehind(node)) {
      return this.ownObstacle(taskBook, node) ?? { waitingFor: `the TaskBook ${name}` };
    }
    const applied = dependency.lastRun(node);
    if (applied?.succeeded || (!applied && specIn(TaskBook, taskBook).mode === "manual")) {
      return undefined;
    }
    return leftOut(name, applied ? "has failed here" : "has not run here", succeedThere(name));
  }

  /** Whether continuous mode is about to run it there. */
  private isDue(dependency: Dependency, node: string): boolean {
    const { cache } = this.state;
    if (!dependency.isBehind(node) || !this.isListening(node)) return false;
    if (holdOf(cache) ?? pauseOfNode(cache, node)) return false;
    const last = dependency.lastRun(node);
    if (last && isOwed(cache, last.job, node)) return false;
    const obstacle = this.ownObstacle(dependency.taskBook, node);
    return !obstacle || "waitingFor" in obstacle;
  }

  private ownObstacle(taskBook: ObjectRecord, node: string): Obstacle | undefined {
    return (
      this.obstacleAfter(forerunnersIn(this.state.world, taskBook), node) ??
      this.obstacleTo(specIn(TaskBook, taskBook).dependsOn ?? [], node)
    );
  }

  private dependency(name: string): Dependency | undefined {
    if (!this.known.has(name)) this.known.set(name, dependencyOn(this.state, this.namespace, name));
    return this.known.get(name);
  }
}

function succeedThere(name: string): string {
  return `Have it succeed there, as by "tend run ${name}".`;
}

function unmet(name: string, reason: string, remedy: string): Obstacle {
  const message = `it depends on the TaskBook ${name}, which ${reason}`;
  return { problem: { code: "Conflict", message, remedy } };
}

function leftOut(name: string, reason: string, remedy: string): Obstacle {
  const message = `it comes after the TaskBook ${name}, which ${reason}`;
  return { problem: { code: "LeftOut", message, remedy } };
}
