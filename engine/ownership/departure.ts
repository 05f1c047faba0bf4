import type { NodeReport } from "../../apis/report.ts";
import type { DepartureJob } from "../job.ts";
import { writeBequest } from "../run/bequest.ts";
import type { RunOptions } from "../run/options.ts";
import { runErrand } from "./errand.ts";
import type { Estate } from "./estate.ts";
import type { Stake } from "./model.ts";
import { Neighbours } from "./neighbours.ts";
import { Pruner } from "./prune.ts";

/** A TaskBook has left this host, so all that it changed is orphaned, or with `prune: all` undone. */
export function depart(
  job: DepartureJob,
  estate: Estate,
  options: RunOptions,
): Promise<NodeReport> {
  writeBequest(estate.stateFolder, job.taskBook, undefined);
  return runErrand(job, estate, options, async ({ record, siteFor }) => {
    const site = siteFor(record.reactions);
    const others = estate.records.all().filter(({ taskBook }) => taskBook !== job.taskBook);
    const orphaned = record.stakes
      .filter(({ original }) => original)
      .map((stake): Stake => ({ ...stake, standing: "orphan" }));
    const pruner = new Pruner(site, orphaned, new Neighbours(record, others, estate.catalog));
    const undoes = (job.prune ?? record.prune) === "all";
    await pruner.run({ undoes, successors: job.successors });
    const failure = await pruner.runHandlers();
    const { stakes } = pruner;
    site.tally.orphans = pruner.orphans;
    const reactions = stakes.length > 0 ? record.reactions : [];
    estate.records.write({ ...record, stakes, reactions, heldOff: undefined, hasLeft: true });
    return (await pruner.undoer.insist()) ?? pruner.problem ?? failure;
  });
}
