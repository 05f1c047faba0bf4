// An action that works out beforehand what it would change, and so has a diff.
import type { Proposal } from "../module/module.ts";
import { HIDDEN } from "../secrets/secrets.ts";
import type { Task } from "./converge.ts";
import type { Outcome } from "./outcome.ts";

export async function followProposal(
  proposal: Proposal,
  description: string,
  task: Task,
): Promise<Outcome> {
  try {
    task.secrets.hideForNow(proposal.secrets);
    if (proposal.lines.length === 0) return await outcomeOf(proposal, task);
    if (task.isPlan) {
      const doubt = `depends on "${task.label}", which a plan does not run`;
      return { ...(await outcomeOf(proposal, task)), doubt };
    }
    await task.makeWay();
    task.announce({ type: "action", description, isHandler: task.isHandler });
    return await outcomeOf(await proposal.carryOut(), task);
  } finally {
    proposal.dispose();
  }
}

async function outcomeOf(
  { finding, lines }: Pick<Proposal, "finding" | "lines">,
  { diffs, isSecret, label }: Task,
): Promise<Outcome> {
  if (lines.length === 0) return { status: "unchanged", ...finding };
  const diff = await diffs.write([[label, { lines: isSecret ? [`changes: ${HIDDEN}`] : lines }]]);
  return { status: "changed", ...finding, diff };
}
