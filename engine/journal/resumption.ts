// Where a job starts, given what the journal has of it.
import type { NodeReport } from "../../apis/report.ts";
import type { Job } from "../job.ts";
import type { Estate } from "../ownership/estate.ts";
import { Tally } from "../run/tally.ts";
import { secretsOf } from "../secrets/secrets.ts";
import { expectedBy, type Past } from "./journal.ts";
import { Transcript } from "./transcript.ts";

export interface Start {
  transcript: Transcript;
  /** The run that it goes on with: itself before it was cut off, or the one that it retries. */
  past?: Past;
  isResumed: boolean;
}

export function startOf(job: Job, taskBook: string, past: Past | undefined, estate: Estate): Start {
  const { journal, catalog } = estate;
  if (!job.isResumable) return { transcript: Transcript.none(), isResumed: false };
  if (past) {
    const transcript = Transcript.after(catalog.contents.fetch(past.moments));
    return { transcript, past, isResumed: true };
  }

  // After any later run of the TaskBook, the host is no longer as the retried one left it.
  const last = job.retries && journal.find((run) => run.taskBook === taskBook);
  if (!last || !job.retries?.includes(last.name)) {
    return { transcript: Transcript.after([]), isResumed: false };
  }
  const transcript = Transcript.retrying(catalog.contents.fetch(last.moments));
  return { transcript, past: last, isResumed: false };
}

/** Whether it has ended, or was cut off in an action of which nobody can tell how it went. */
export function isOver({ hasEnded, inFlight }: Past): boolean {
  const intent = inFlight?.intent;
  return hasEnded || (intent?.type === "action" && intent.keepsake === undefined);
}

/** The report of a run that is not to go on. The step that was in flight is `unknown`. */
export function reportOf(past: Past, { stateFolder }: Estate): NodeReport {
  const tally = new Tally(secretsOf(stateFolder, past.taskBook));
  for (const step of past.finished) tally.add(step.name, step);
  if (past.hasEnded) return tally.report(past.problem);

  const { step = "", intent } = past.inFlight ?? {};
  const retry = `"tend retry ${past.name}"`;
  if (intent?.type === "query") {
    const message = "the run was cut off on this node, between two changes";
    return tally.report({ code: "StepFailed", message, remedy: `Go on with ${retry}.` });
  }
  for (const name of [step, ...expectedBy(intent).map((it) => it.step)]) {
    tally.add(name, { status: "unknown", note: "tend was stopped before it recorded the outcome" });
  }
  return tally.report({
    code: "StepFailed",
    message: `the run was cut off at "${step}", which may or may not have taken effect`,
    remedy: `Check what that step did on this node. ${retry} runs it again, and goes on from there.`,
  });
}
