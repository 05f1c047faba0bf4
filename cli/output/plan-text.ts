import type { NodeReport, RunReport } from "../../apis/report.ts";
import { formatNode, type RunStyle } from "./run-text.ts";
import { colors } from "./terminal.ts";

/** So many nodes are named on each line. A larger group is named once, above its lines. */
const MOST_NAMED = 4;

/** Nodes whose plans are the same are shown once, and so is a diff that has been shown for others. */
export function formatPlan({ taskBook, nodes }: RunReport, style: RunStyle): string[] {
  const groups = new Map<string, { names: string[]; report: NodeReport }>();
  for (const [name, report] of Object.entries(nodes)) {
    const text = formatNode(taskBook, "", report, style).join("\n");
    const group = groups.get(text) ?? { names: [], report };
    groups.set(text, group);
    group.names.push(name);
  }

  const shown = new Map<string, string>();
  return [...groups.values()].flatMap(({ names, report }) => {
    const isLarge = names.length > MOST_NAMED;
    const label = isLarge ? `${names[0]}+${names.length - 1}` : names.join(",");
    const steps = report.steps.map((step) => {
      const first = step.diff === undefined ? undefined : (shown.get(step.diff) ?? label);
      if (step.diff !== undefined && first !== undefined) shown.set(step.diff, first);
      return first === undefined || first === label
        ? step
        : { ...step, diff: `(the same as on ${first})` };
    });
    const heading = isLarge ? [`${colors.bold(label)} stands for ${names.join(", ")}`] : [];
    return [...heading, ...formatNode(taskBook, label, { ...report, steps }, style)];
  });
}
