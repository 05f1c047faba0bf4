// What a module does about a command that restarts tend, and so outlives the daemon that began it.
import { Problem, type ProblemData } from "../../apis/problem.ts";
import { failureOf, Suspended, type Host, type ProcessResult } from "./host.ts";

/** How long the cluster waits for the next daemon. */
const RESTART_MS = 300_000;

/** Thrown by `host.run`. The command runs on, and the next daemon has it from `host.rejoin`. */
export class HandedOver extends Suspended {}

/** Thrown in its place where nothing will resume. */
export const LEFT_RUNNING: ProblemData = {
  code: "StepFailed",
  message: "the command restarts tend, so it was left running, and how it ended is not known",
  remedy: "Restart tend in an ordinary step of the node's own, which goes on after the restart.",
};

/** For an action's `perform`. If the work restarts tend, its `resume` is given the keepsake. */
export async function acrossRestart<Result>(
  host: Host,
  keepsake: string,
  work: () => Promise<Result>,
): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof HandedOver)) throw error;
    // A cluster that cannot be told waits as long as it does for any node.
    await host.prepareForRestart({ keepsake, withinMs: RESTART_MS }).catch(() => undefined);
    throw error;
  }
}

export async function endOfHandedOver(host: Host): Promise<ProcessResult> {
  const result = await host.rejoin();
  if (result) return result;
  throw new Problem({
    code: "StepFailed",
    message: "the command restarted tend, and how it ended was not recorded",
    remedy: "Check what it did on this node. Did the host reboot meanwhile?",
  });
}

/** Done over, a change whose command failed would restart tend again, and so on for ever. */
export async function finishHandedOver(host: Host): Promise<void> {
  const result = await host.rejoin();
  if (result && result.rc !== 0) {
    throw new Problem(failureOf("the command that restarted tend", result));
  }
}
