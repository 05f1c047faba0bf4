import { Runs } from "../apis/generated/tend/v1alpha/runs_pb.ts";
import type { RunStatus } from "../apis/kinds/run.ts";
import type { Reference } from "../apis/object.ts";
import type { NodeReport, RunPhase, RunReport } from "../apis/report.ts";
import { nodeReportFromMessage, problemFromMessage } from "../apis/rpc/reports.ts";
import type { Connection } from "./connection.ts";

export interface NodeUpdate {
  run: string;
  taskBook: string;
  node: string;
  report: NodeReport;
  /** While the node runs, the step that it is on. */
  currentStep: string;
}

/** How a run stands as a whole. */
export interface RunUpdate extends Pick<RunStatus, "waitingFor" | "batches" | "revertedBy"> {
  run: string;
}

export interface TimedNodeReport extends NodeReport {
  startedAt?: string;
  endedAt?: string;
}

export interface FollowedRun extends RunReport, Pick<RunStatus, "revertedBy" | "next"> {
  nodes: Record<string, TimedNodeReport>;
}

/** Follows a run or a plan to its end, whichever peers come and go meanwhile. */
export async function followRun(
  connection: Connection,
  { namespace, name }: Pick<Reference, "namespace" | "name">,
  onUpdate?: (update: NodeUpdate) => void,
  onRunUpdate?: (update: RunUpdate) => void,
): Promise<FollowedRun> {
  const run: FollowedRun = { name, namespace, taskBook: "", status: "pending", nodes: {} };
  const nodes = new Map<string, TimedNodeReport>();
  for await (const response of connection.stream(Runs.method.follow, () => ({ namespace, name }))) {
    run.taskBook = response.taskBook;
    run.status = response.status as RunPhase;
    run.problem = response.problem && problemFromMessage(response.problem);
    run.revertedBy = response.revertedBy;
    run.next = response.next;
    for (const [node, message] of Object.entries(response.nodes)) {
      const { currentStep, startedAt, endedAt } = message;
      const report = { ...nodeReportFromMessage(message), startedAt, endedAt };
      nodes.set(node, report);
      onUpdate?.({ run: name, taskBook: run.taskBook, node, report, currentStep });
    }
    const { waitingFor, batches, revertedBy } = response;
    onRunUpdate?.({
      run: name,
      waitingFor,
      revertedBy,
      batches: batches && { all: batches.all, opened: batches.opened },
    });
  }
  const sorted = [...nodes].sort(([a], [b]) => (a < b ? -1 : 1));
  return { ...run, nodes: Object.fromEntries(sorted) };
}
