import { Runs } from "../apis/generated/tend/v1alpha/runs_pb.ts";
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

/** Follows a run or a plan to its end, whichever peers come and go meanwhile. */
export async function followRun(
  connection: Connection,
  { namespace, name }: Pick<Reference, "namespace" | "name">,
  onUpdate?: (update: NodeUpdate) => void,
): Promise<RunReport> {
  const run: RunReport = { name, namespace, taskBook: "", status: "pending", nodes: {} };
  const nodes = new Map<string, NodeReport>();
  for await (const response of connection.stream(Runs.method.follow, () => ({ namespace, name }))) {
    run.taskBook = response.taskBook;
    run.status = response.status as RunPhase;
    run.problem = response.problem && problemFromMessage(response.problem);
    for (const [node, message] of Object.entries(response.nodes)) {
      const report = nodeReportFromMessage(message);
      const { currentStep } = message;
      nodes.set(node, report);
      onUpdate?.({ run: name, taskBook: run.taskBook, node, report, currentStep });
    }
  }
  const sorted = [...nodes].sort(([a], [b]) => (a < b ? -1 : 1));
  return { ...run, nodes: Object.fromEntries(sorted) };
}
