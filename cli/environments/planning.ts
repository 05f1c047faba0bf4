import type { RunReport } from "../../apis/report.ts";
import type { Client } from "../../client/client.ts";
import type { ResourcePlan } from "../../client/environments.ts";
import { EXIT } from "../exit.ts";
import { formatPlan } from "../output/plan-text.ts";
import { colors, indent, oneLine } from "../output/terminal.ts";

const VERDICTS = {
  provision: colors.yellow("would be provisioned"),
  destroy: colors.red("would be destroyed"),
  fail: colors.red("would fail"),
  none: colors.dim("needs no Run"),
};

export interface Planned extends Omit<ResourcePlan, "plan"> {
  plan?: RunReport;
}

export async function awaitPlans(
  client: Client,
  namespace: string,
  plans: ResourcePlan[],
): Promise<Planned[]> {
  const planned: Planned[] = [];
  for (const { plan: name, ...rest } of plans) {
    planned.push({
      ...rest,
      plan: name === undefined ? undefined : await client.follow({ namespace, name }),
    });
  }
  return planned;
}

export function formatPlanned({ name, action, note, plan }: Planned): string[] {
  const heading = `${colors.bold(name)} ${VERDICTS[action]}${note ? colors.dim(` (${oneLine(note)})`) : ""}`;
  if (!plan) return [heading];
  const failures = Object.entries(plan.nodes).flatMap(([node, { problem }]) =>
    problem ? [`${node}: ${oneLine(problem.message)}`] : [],
  );
  const lines = [
    ...formatPlan(plan, { isPlan: true, showsDiffs: true, showsAllSteps: false }),
    ...failures,
  ];
  return [heading, indent(lines.join("\n"), 2)];
}

export function exitStatusOf(planned: Planned[], tellsChanges = false): number {
  const wouldFail = ({ action, plan }: Planned): boolean =>
    action === "fail" || (plan !== undefined && plan.status !== "succeeded");
  if (planned.some(wouldFail)) return EXIT.failed;
  return tellsChanges && planned.some(({ action }) => action !== "none")
    ? EXIT.changesFound
    : EXIT.done;
}
