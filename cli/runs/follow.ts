import type { Reference } from "../../apis/object.ts";
import type { RunReport } from "../../apis/report.ts";
import type { Client } from "../../client/client.ts";
import type { FollowedRun } from "../../client/follow.ts";
import { EXIT } from "../exit.ts";
import { asArguments, formatSlot } from "../output/restraints.ts";
import type { RunPrinter } from "../output/run-printer.ts";
import { remark, warn } from "../output/terminal.ts";

/** One connection carries only so many streams. */
const FOLLOWED_AT_ONCE = 50;

type Run = Pick<Reference, "namespace" | "name">;

/** Shows runs until they have all ended, and then how they did. */
export async function followRuns(client: Client, runs: Run[], printer: RunPrinter): Promise<void> {
  const reports = await watchRuns(client, runs, printer);
  await printer.finish(reports);
  if (!printer.isPlan) await warnOfStuckSlots(client, reports);
}

/** Such a slot holds up every later run in the node's groups. */
export async function warnOfStuckSlots(client: Client, runs: RunReport[]): Promise<void> {
  const failed = runs.filter(({ status }) => status !== "succeeded");
  if (failed.length === 0) return;
  for (const slot of (await client.restraints()).slots) {
    const isTheirs = failed.some((it) => it.namespace === slot.namespace && it.name === slot.run);
    if (slot.isStuck && isTheirs) warn(`the disruption slot of ${formatSlot(slot)}`);
  }
}

/** Shows runs, and those that revert or follow them, until all have ended. Ctrl-C only stops the showing. */
export async function watchRuns(
  client: Client,
  given: Run[],
  printer: RunPrinter,
): Promise<FollowedRun[]> {
  const runs = [...given];
  const reports: FollowedRun[] = [];
  const detach = (): void => {
    printer.close();
    for (const run of runs.filter((_, index) => !reports[index])) remark(farewellOf(run, printer));
    process.exit(EXIT.interrupted);
  };

  let started = 0;
  const followEach = async (): Promise<void> => {
    for (let run = runs[started]; run; run = runs[started]) {
      const index = started++;
      const report = await client.follow(run, printer.update, printer.updateRun);
      reports[index] = report;
      const { namespace, revertedBy, next } = report;
      const name = revertedBy ?? next;
      const isListed = runs.some((it) => it.namespace === namespace && it.name === name);
      if (name !== undefined && !isListed) runs.push({ namespace, name });
    }
  };
  process.once("SIGINT", detach);
  try {
    await Promise.all(Array.from({ length: FOLLOWED_AT_ONCE }, followEach));
  } finally {
    process.off("SIGINT", detach);
    printer.close();
  }
  return reports;
}

function farewellOf({ namespace, name }: Run, { isPlan }: RunPrinter): string {
  if (isPlan) return `The plan ${name} changes nothing, and ends by itself.`;
  const run = asArguments({ namespace, name });
  return [
    `${name} goes on in the cluster.`,
    `  To follow it:      tend wait ${run}`,
    `  To see its output: tend logs ${run} -f`,
    `  To end it:         tend cancel ${run}`,
  ].join("\n");
}

/** What `--no-wait` can say of a run. */
export function justStarted({ namespace, name }: Run, taskBook: string): RunReport {
  return { name, namespace, taskBook, status: "pending", nodes: {} };
}
