// A rollout's `verify`: the steps that must pass before a node counts as done.
import type { ProblemData } from "../../apis/problem.ts";
import { formatDuration } from "../../apis/schema/units.ts";
import { pause } from "../../apis/waiting.ts";
import type { Step } from "../compile/model.ts";
import { Transcript } from "../journal/transcript.ts";
import { Suspended } from "../module/host.ts";
import { isLasting } from "./outcome.ts";
import type { RunState } from "./state.ts";
import { StepRunner } from "./steps.ts";
import { Tally } from "./tally.ts";

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 2000;
/** The last try starts at the deadline, and must not fail merely for that. */
const SHORTEST_TRY_MS = 5000;

/** Only the last try is reported. A resumed run starts these afresh, since they change nothing. */
export async function verify(
  steps: readonly Step[],
  timeoutMs: number,
  run: RunState,
): Promise<ProblemData | undefined> {
  const { options, handlers, facts, otherFacts } = run;
  const deadline = run.clock.now() + timeoutMs;
  const place = { ...handlers.roster.outermost, isSelected: true, isVerifying: true };
  const onProgress = ({ step }: { step: string }): void =>
    options.onProgress(run.tally.progress(`verify: ${step}`));

  for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
    const tally = new Tally(run.secrets);
    const trial = {
      ...run,
      tally,
      transcript: Transcript.none(),
      options: { ...options, onProgress },
    };
    const limited = { ...place, deadline: Math.max(deadline, run.clock.now() + SHORTEST_TRY_MS) };
    const { problem } = (await new StepRunner(trial).runSteps(steps, limited)) ?? {};
    const remainingMs = deadline - run.clock.now();
    if (problem && remainingMs > 0 && !isLasting(problem)) {
      if (options.stopping?.aborted && run.transcript.isKept) throw new Suspended();
      await pause(Math.min(pauseMs, remainingMs), options.signal);
      facts.forget();
      otherFacts.forget();
      continue;
    }

    for (const step of tally.steps) run.tally.add(`verify: ${step.name}`, step);
    if (!problem || isLasting(problem)) return problem;
    const message = `"verify" did not pass within ${formatDuration(timeoutMs)}: ${problem.message}`;
    return { ...problem, message };
  }
}
