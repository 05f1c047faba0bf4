import type { Condition, TaskBookStatus } from "../../apis/kinds/task-book.ts";
import type { ProblemData } from "../../apis/problem.ts";

/** How a TaskBook stands, besides the counts that its status shows. */
export interface Circumstances {
  mode: string;
  running: number;
  partial: number;
  heldOff: number;
  /** The name of the run at which its revision halted. */
  halt: string | undefined;
  pause: ProblemData | undefined;
  /** Why the first of the nodes that are behind, and could be reached, is not run. */
  obstacle: string | undefined;
}

export function readiness(nodes: TaskBookStatus["nodes"], circumstances: Circumstances): Condition {
  const { targeted, converged, failed } = nodes;
  const { mode, running, partial, heldOff, halt, pause, obstacle } = circumstances;
  const condition = (isReady: boolean, reason: string, message: string): Condition => ({
    type: "Ready",
    status: isReady ? "True" : "False",
    reason,
    message,
  });
  const on = (count: number): string => `on ${count} of ${targeted} nodes`;

  if (pause) return condition(false, "Paused", pause.message);
  if (halt !== undefined && running === 0 && converged < targeted) {
    const message = `its rollout halted in ${halt}, and goes no further until it changes or is retried`;
    return condition(false, "Halted", message);
  }
  if (failed > 0) return condition(false, "Failed", `failed ${on(failed)}`);
  if (running > 0) return condition(false, "Running", "a run is under way");
  if (heldOff > 0) {
    return condition(false, "HeldOff", `reverted ${on(heldOff)}, and held off until it changes`);
  }
  if (targeted === 0) return condition(true, "NoNodes", "its target matches no nodes");
  if (mode === "manual") return condition(true, "Manual", "it runs only when asked");
  if (converged === targeted) return condition(true, "Converged", "every node is up to date");
  if (partial > 0) {
    return condition(false, "Partial", `steps were left out by their tags ${on(partial)}`);
  }
  const away = `${targeted - converged} of ${targeted} nodes are away`;
  return condition(false, "Waiting", obstacle ?? away);
}
