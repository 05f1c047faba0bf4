import type { AnswerTo, Plea } from "../../../apis/pleas.ts";
import { plead } from "../../coordinator.ts";
import type { RunState } from "../state.ts";

/** Unlike the wait for a step that another node performs for this one, these are none of its work. */
const QUEUEING: Plea["kind"][] = ["seat", "barrier", "once"];

/** Shows what it waits for as the run's progress. The default limit is that of a step. */
export function ask<Asked extends Plea>(
  { coordinator, options, tally, job, clock }: RunState,
  plea: Asked,
  timeoutMs = job.stepTimeoutMs,
): Promise<AnswerTo<Asked["kind"]>> {
  const { signal, stopping } = options;
  const onWaiting = (text: string): void => options.onProgress(tally.progress(text));
  const asking = (): Promise<AnswerTo<Asked["kind"]>> =>
    plead(coordinator, plea, { timeoutMs, signal, stopping, onWaiting });
  return QUEUEING.includes(plea.kind) ? clock.waitFor(asking) : asking();
}
