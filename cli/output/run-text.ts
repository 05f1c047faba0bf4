import {
  countsOf,
  type NodeReport,
  type RunReport,
  type StepCounts,
  type StepReport,
} from "../../apis/report.ts";
import type { FollowedRun } from "../../client/follow.ts";
import { paintStatus } from "./status-words.ts";
import { colors, harmless, indent, oneLine } from "./terminal.ts";

const ORPHANS_SHOWN = 10;

export interface RunStyle {
  isPlan: boolean;
  isLocal?: boolean;
  showsDiffs: boolean;
  /** Whether unchanged and skipped steps are listed too. */
  showsAllSteps: boolean;
}

export function formatCounts(counts: StepCounts, isPlan: boolean): string {
  const parts = Object.entries(countsOf(counts))
    .filter(([status, count]) => count > 0 || status === "changed")
    .map(([status, count]) => `${count} ${isPlan && status === "changed" ? "to change" : status}`);
  return parts.join(", ");
}

/** One node's part in a run. Each line names the node, so that the output can be searched. */
export function formatNode(
  taskBook: string,
  node: string,
  report: NodeReport,
  style: RunStyle,
): string[] {
  const prefix = `${colors.bold(node)} ${colors.dim(taskBook)}`;
  const isWorthSaying = ({ status, log }: StepReport): boolean =>
    style.showsAllSteps || log !== undefined || (status !== "unchanged" && status !== "skipped");
  const steps = report.steps.filter(isWorthSaying).flatMap((step) => {
    const status =
      style.isPlan && step.status === "changed"
        ? colors.yellow("would change")
        : paintStatus(step.status);
    // The problem that ended the run is printed in full at the end; any other would go unsaid.
    const isExplained = step.problem?.message === report.problem?.message;
    const remarks = [step.note, isExplained ? undefined : step.problem?.message].filter(Boolean);
    const note = remarks.length > 0 ? colors.dim(` (${oneLine(remarks.join(": "))})`) : "";
    const diff = style.showsDiffs && step.diff ? [indent(paintDiff(step.diff), 4)] : [];
    if (step.log !== undefined) return formatLog(prefix, step.name, step.log);
    return [`${prefix} ${status} ${oneLine(step.name)}${note}`, ...diff];
  });

  const status =
    style.isPlan && report.status === "succeeded"
      ? colors.green("planned")
      : paintStatus(report.status);
  const hasCounts = report.status !== "unreachable" && report.status !== "untouched";
  const counts = !hasCounts ? "" : `: ${formatCounts(report, style.isPlan)}`;
  const remarks = [...formatOrphans(report), ...formatHold(report, style)].map(
    (it) => `${prefix} ${it}`,
  );
  return [...steps, ...remarks, `${prefix} ${status}${counts}`];
}

function formatOrphans({ orphans = [] }: NodeReport): string[] {
  const lines = orphans.slice(0, ORPHANS_SHOWN).map(({ step, id, reason }) => {
    const note = reason === undefined ? "no step claims it any more" : `not pruned: ${reason}`;
    const subject = step.includes(id) ? step : `${step}: ${id}`;
    return `${paintStatus("orphan")} ${oneLine(subject)} ${colors.dim(`(${oneLine(note)})`)}`;
  });
  return orphans.length > ORPHANS_SHOWN ? [...lines, 'has more orphans; see "tend drift"'] : lines;
}

function formatHold({ heldOff }: NodeReport, { isLocal }: RunStyle): string[] {
  if (heldOff === undefined) return [];
  const way = isLocal ? "--force" : '"tend run"';
  const note = `${heldOff} was reverted; change the TaskBook, or insist with ${way}`;
  return [`${colors.yellow("held off")} ${colors.dim(`(${note})`)}`];
}

function formatLog(prefix: string, name: string, log: string): string[] {
  const lines = harmless(log).replace(/\n$/, "").split("\n");
  return lines.map((line) => `${prefix} ${colors.cyan(`${oneLine(name)}:`)} ${line}`);
}

/** The nodes that a run left out, on one line for each reason. */
export function formatUntouched({ taskBook, nodes }: RunReport): string[] {
  const byReason = new Map<string, string[]>();
  for (const [node, { status, problem }] of Object.entries(nodes)) {
    if (status !== "untouched") continue;
    const reason = oneLine(problem?.message ?? "");
    byReason.set(reason, [...(byReason.get(reason) ?? []), node]);
  }
  return Array.from(byReason, ([reason, names]) => {
    const prefix = `${colors.bold(names.join(", "))} ${colors.dim(taskBook)}`;
    return `${prefix} ${paintStatus("untouched")}: ${reason}`;
  });
}

export function formatVerdict(run: FollowedRun, isPlan: boolean): string {
  const nodes = Object.values(run.nodes);
  const succeeded = nodes.filter(({ status }) => status === "succeeded").length;
  const changed = nodes.reduce((sum, node) => sum + node.changed, 0);
  const where = `${succeeded} of ${nodes.length} ${nodes.length === 1 ? "node" : "nodes"}`;
  const steps = changed === 0 ? "nothing" : `${changed} ${changed === 1 ? "step" : "steps"}`;
  const subject = isPlan ? `plan of ${run.taskBook}` : `run ${run.name}`;
  const unknown = nodes.reduce((sum, node) => sum + node.unknown, 0);
  const doubt = unknown === 0 ? "" : ` for sure, and ${unknown} unknown`;
  const what = isPlan ? `${steps} to change${doubt}` : `${steps} changed`;
  const untouched = nodes.filter(({ status }) => status === "untouched").length;
  const rest = untouched === 0 ? "" : `, ${untouched} untouched`;
  if (run.status === "succeeded")
    return `${subject} ${paintStatus(run.status)} on ${where}${rest}: ${what}`;
  const status = paintStatus(run.status) + (run.problem?.code === "Halted" ? " and halted" : "");
  const revert = run.revertedBy === undefined ? "" : `; reverted by ${run.revertedBy}`;
  return `${subject} ${status}: ${where} succeeded${rest}, ${what}${revert}`;
}

export function paintDiff(diff: string): string {
  const paint = (line: string): string => {
    if (/^(\+\+\+|---) /.test(line)) return colors.bold(line);
    if (line.startsWith("+")) return colors.green(line);
    if (line.startsWith("-")) return colors.red(line);
    return line.startsWith("@@") ? colors.cyan(line) : line;
  };
  return harmless(diff).replace(/\n$/, "").split("\n").map(paint).join("\n");
}
