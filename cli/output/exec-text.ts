import type { NodeReport } from "../../apis/report.ts";
import { outputLines } from "./log-text.ts";
import { paintStatus } from "./status-words.ts";
import { colors } from "./terminal.ts";

/** One node's part in `tend exec`. It has no `rc` if the command was not seen to end. */
export interface CommandReport extends NodeReport {
  rc?: number;
  stdout?: string;
  stderr?: string;
}

/** Nodes that answered alike are shown once. The odd ones come last, where they stay in sight. */
export function formatOutputs(nodes: Record<string, CommandReport>): string[] {
  const groups = new Map<string, { names: string[]; report: CommandReport }>();
  for (const [name, report] of Object.entries(nodes)) {
    // These are listed with the reason, as in any run.
    if (report.status === "untouched") continue;
    const key = JSON.stringify([report.status, report.rc, report.stdout, report.stderr]);
    const group = groups.get(key) ?? { names: [], report };
    groups.set(key, group);
    group.names.push(name);
  }

  const rankOf = ({ status }: NodeReport): number => (status === "succeeded" ? 0 : 1);
  return [...groups.values()]
    .sort((a, b) => rankOf(a.report) - rankOf(b.report) || b.names.length - a.names.length)
    .flatMap(({ names, report }) => [
      headingOf(names, report),
      ...outputLines(report.stdout ?? ""),
      ...outputLines(report.stderr ?? "").map((line) => `${colors.yellow("!")} ${line}`),
    ]);
}

/** Then its heading and its output say all that its problem would. */
export function hasExitedByItself({ rc, problem }: CommandReport): boolean {
  return rc !== undefined && (problem?.message.includes(`exited with status ${rc}`) ?? false);
}

function headingOf(names: string[], report: CommandReport): string {
  const sorted = names.toSorted(byNumbers);
  const count = names.length > 1 ? ` (${names.length} nodes)` : "";
  const exit = hasExitedByItself(report) ? ` with exit status ${report.rc}` : "";
  return `${colors.bold(`== ${sorted.join(", ")}`)}${count} ${paintStatus(report.status)}${exit}`;
}

/** `n2` before `n10`. A collator would do, but takes longer to make than the rest of the output. */
function byNumbers(a: string, b: string): number {
  const padded = (name: string): string => name.replace(/\d+/g, (it) => it.padStart(10, "0"));
  return padded(a) < padded(b) ? -1 : 1;
}
