// A cluster that was restored from a backup asks again for what has been done since.
import { policiesOf } from "../../apis/kinds/task-book.ts";
import type { Job, JobResult, Read } from "../job.ts";
import type { Journal, Proof } from "../journal/journal.ts";
import { bookIdOf } from "../ownership/model.ts";

/** For a run that has succeeded. One that computed values has to see them anew. */
export function proofOf(
  { provenance, taskBook }: Job,
  { reads, observations }: Omit<JobResult, "report">,
): Proof | undefined {
  const isManual = policiesOf(taskBook.spec.value).mode === "manual";
  if (!provenance || isManual || observations.length > 0) return undefined;
  return { era: provenance.era, reads, digest: provenance.fingerprint(reads) };
}

/** If this host's last run of the TaskBook was this very job, before a restore: what that read. */
export function forgottenReads(
  { provenance, taskBook }: Job,
  journal: Journal,
): Read[] | undefined {
  if (!provenance?.isUnbidden || provenance.era === "") return undefined;
  const { proof } = journal.find((run) => run.taskBook === bookIdOf(taskBook)) ?? {};
  if (!proof || proof.era === provenance.era) return undefined;
  return provenance.fingerprint(proof.reads) === proof.digest ? proof.reads : undefined;
}
