// A skipped step registers its result too, over whatever had that name. That surprises people.
import { formatLocation, type ProblemData } from "../../apis/problem.ts";
import { textsIn } from "../../apis/values/value.ts";
import { isInclusion, type Step } from "./model.ts";

/** Warns of each step that may be skipped, and would then replace a result that nobody has read. */
export function overwrittenResults(steps: readonly Step[]): ProblemData[] {
  const unread = new Map<string, Step>();
  const warnings: ProblemData[] = [];

  const visit = (step: Step, isInConditional: boolean): void => {
    const { body, register } = step;
    const isConditional = isInConditional || (step.when ?? step.whenEach) !== undefined;
    // The included steps may read any of them.
    if (isInclusion(body)) unread.clear();
    if (unread.size > 0) for (const word of wordsOf(step)) unread.delete(word);
    if (body.type === "steps") {
      for (const inner of [...body.steps, ...body.always]) visit(inner, isConditional);
    }
    if (register === undefined) return;

    const earlier = unread.get(register);
    if (earlier && isConditional) warnings.push(overwrites(step, earlier, register));
    unread.set(register, step);
  };
  for (const step of steps) visit(step, false);
  return warnings;
}

/** Those fields that speak of a step's own result, or of other steps, read no earlier one. */
const NOT_READERS = ["register", "derive", "changedWhen", "failedWhen", "retry", "steps", "always"];

function wordsOf({ written }: Step): string[] {
  return written
    .entries()
    .filter(([key]) => !NOT_READERS.includes(key))
    .flatMap(([key, { value }]) =>
      textsIn(value).filter(
        (text) => ["when", "whenEach", "assert"].includes(key) || text.includes("{"),
      ),
    )
    .flatMap((text) => text.match(/\w+/g) ?? []);
}

function overwrites(step: Step, earlier: Step, name: string): ProblemData {
  const first = earlier.written.get("register")?.at;
  return {
    code: "InvalidValue",
    at: step.written.get("register")?.at,
    message: `even when it is skipped, this step replaces the "${name}" that was registered ${first ? `at ${formatLocation(first)}` : "above"}`,
    remedy: "Register another name here, and choose between the two with `is skipped`.",
  };
}
