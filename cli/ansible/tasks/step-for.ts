import type { Sourced } from "../../../apis/values/source.ts";
import type { Step } from "../modules/converter.ts";
import type { Place } from "../place.ts";
import { Gap } from "../report.ts";
import { makeFailing } from "./failing.ts";
import { arrange } from "./layout.ts";

/** Runs `fill`. If that meets a gap, or `tend check` later refuses the step, the step fails. */
export function stepFor(
  task: Sourced,
  place: Place,
  fill: (converted: Step) => void,
  { isTask } = { isTask: false },
): Step {
  const { importing, retreats, origins } = place.project;
  const { report } = importing;
  const converted: Step = new Map();
  const count = (isConverted: boolean): void => {
    if (isTask && task.at) report.countTask(task.at, isConverted);
  };
  const retreat = (reason: string, at = task.at): void => {
    report.note("gap", at, reason);
    count(false);
    makeFailing(converted, reason, task);
  };
  retreats.set(converted, retreat);
  origins.set(converted, task.at);
  const gapsBefore = report.gapsMet;
  try {
    fill(converted);
    // The gaps of an included file are its own tasks'.
    const isWhole =
      report.gapsMet === gapsBefore || converted.has("include") || converted.has("role");
    count(isWhole);
  } catch (error) {
    if (!(error instanceof Gap)) throw error;
    retreat(error.message, error.at);
  }
  return arrange(converted);
}
