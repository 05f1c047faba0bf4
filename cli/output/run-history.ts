// What `tend describe` shows of a run that has ended.
import type { FollowedRun } from "../../client/follow.ts";
import { formatProblem } from "./problems.ts";
import { formatNode, formatUntouched } from "./run-text.ts";
import { paintStatus } from "./status-words.ts";
import { formatTable } from "./table.ts";
import { colors, indent } from "./terminal.ts";
import { timeBetween } from "./times.ts";

export function formatHistory(run: FollowedRun): string[] {
  const style = { isPlan: false, showsDiffs: true, showsAllSteps: false };
  const lines = Object.entries(run.nodes)
    .filter(([, { status }]) => status !== "untouched")
    .flatMap(([node, report]) => [
      ...formatNode(run.taskBook, node, report, style),
      ...(report.problem ? [indent(formatProblem(report.problem, colors), 4)] : []),
    ]);
  return [...lines, ...formatUntouched(run)];
}

/** The nodes that started, in that order. */
export function formatTimings({ nodes }: FollowedRun, runStartedAt: string | undefined): string[] {
  const rows = Object.entries(nodes)
    .flatMap(([node, { startedAt, ...rest }]) => (startedAt ? { node, startedAt, ...rest } : []))
    .sort((a, b) => Date.parse(a.startedAt) - Date.parse(b.startedAt))
    .map(({ node, status, startedAt, endedAt }) => [
      node,
      paintStatus(status),
      timeBetween(runStartedAt, startedAt),
      endedAt ? timeBetween(startedAt, endedAt) : "-",
    ]);
  return rows.length > 0 ? formatTable(["NODE", "STATUS", "WAITED", "TOOK"], rows) : [];
}
