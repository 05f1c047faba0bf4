// Reports and problems to and from their protobuf messages.
import type { MessageInitShape } from "@bufbuild/protobuf";
import type * as wire from "../generated/tend/v1alpha/runs_pb.ts";
import { isProblemCode, type ProblemData } from "../problem.ts";
import { countsOf, noSteps } from "../report.ts";
import type { NodeReport, NodeRunStatus, NodeSummary, StepReport } from "../report.ts";

export type NodeReportMessage = MessageInitShape<typeof wire.NodeReportSchema>;

/** `steps` is the JSON text of the step reports. */
export function nodeReportToMessage(summary: NodeSummary, steps: string): NodeReportMessage {
  const { status, problem, heldOff, orphans, isSilent } = summary;
  return { status, counts: countsOf(summary), problem, heldOff, orphans, isSilent, steps };
}

export function nodeSummaryFromMessage(message: wire.NodeReport): NodeSummary {
  const orphans = message.orphans.map(({ step, kind, id, reason }) => ({ step, kind, id, reason }));
  return {
    status: message.status as NodeRunStatus,
    ...countsOf(message.counts ?? noSteps()),
    problem: message.problem && problemFromMessage(message.problem),
    heldOff: message.heldOff,
    isSilent: message.isSilent,
    orphans: orphans.length > 0 ? orphans : undefined,
  };
}

export function nodeReportFromMessage(message: wire.NodeReport): NodeReport {
  const steps = JSON.parse(message.steps || "[]") as StepReport[];
  return { ...nodeSummaryFromMessage(message), steps };
}

export function problemFromMessage({ code, message, remedy, at }: wire.Problem): ProblemData {
  return {
    // A later release may have codes that this one lacks.
    code: isProblemCode(code) ? code : "Internal",
    message,
    remedy,
    at: at && { file: at.file, line: at.line, column: at.column },
  };
}
