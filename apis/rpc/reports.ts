// Reports and problems to and from their protobuf messages.
import type { MessageInitShape } from "@bufbuild/protobuf";
import type * as wire from "../generated/tend/v1alpha/runs_pb.ts";
import { isProblemCode, type ProblemData } from "../problem.ts";
import { countsOf, noSteps } from "../report.ts";
import type { NodeReport, NodeRunStatus, StepReport, StepStatus } from "../report.ts";

export type NodeReportMessage = MessageInitShape<typeof wire.NodeReportSchema>;

export function nodeReportToMessage(report: NodeReport): NodeReportMessage {
  const { status, steps, problem } = report;
  return { status, counts: countsOf(report), steps, problem };
}

export function nodeReportFromMessage(message: wire.NodeReport): NodeReport {
  return {
    status: message.status as NodeRunStatus,
    ...countsOf(message.counts ?? noSteps()),
    problem: message.problem && problemFromMessage(message.problem),
    steps: message.steps.map(stepFromMessage),
  };
}

function stepFromMessage({ name, status, diff, note, problem }: wire.StepReport): StepReport {
  return {
    name,
    status: status as StepStatus,
    diff,
    note,
    problem: problem && problemFromMessage(problem),
  };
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
