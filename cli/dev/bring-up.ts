import { asProblem, Problem } from "../../apis/problem.ts";
import type { DevCluster } from "./dev-cluster.ts";
import type { Shape } from "./founding.ts";
import { untilReady } from "./readiness.ts";

const INTERRUPTIONS = ["SIGHUP", "SIGINT", "SIGTERM"] as const;

/**
 * Makes the cluster if need be, starts what is not running, and waits until all is ready. A new
 * isolated cluster that does not get that far is removed again.
 */
export async function bringUp(cluster: DevCluster, shape: Shape): Promise<void> {
  const isolated = shape.isolated ?? cluster.isIsolated;
  const interruption = isolated ? catchInterruption() : undefined;
  const isNew = await cluster.reserve({ ...shape, isolated });
  try {
    if (isNew) await cluster.create({ ...shape, isolated });
    interruption?.throwIfAborted();
    const { nodes, isolation } = cluster;
    for (const { name } of nodes.filter(({ isCut }) => isCut)) isolation.network.heal(name);
    await cluster.start(nodes);
    await untilReady(cluster, nodes, interruption);
  } catch (error) {
    if (isNew && isolated) await cluster.stop({ purge: true });
    // Ctrl-C also ends the tool that was running, whose failure is then beside the point.
    throw asProblem(interruption?.aborted ? interruption.reason : error);
  }
}

/** The same signal a second time ends the process at once. */
function catchInterruption(): AbortSignal {
  const controller = new AbortController();
  for (const signal of INTERRUPTIONS) {
    process.once(signal, () => {
      const message = `interrupted by ${signal} before the cluster was ready`;
      const remedy = 'Run "tend dev up --isolated" again.';
      controller.abort(new Problem({ code: "Environment", message, remedy }));
    });
  }
  return controller.signal;
}
