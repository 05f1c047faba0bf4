// What a CronJob or a Trigger runs.
import { describeReference, referenceTo, type TendObject } from "../object.ts";
import type { ProblemData } from "../problem.ts";
import { anyValue, because, mapOf, oneOrMany, type Fields } from "../schema/fields.ts";
import { isMap, textOf, type ValueMap } from "../values/value.ts";
import { objectName } from "./metadata.ts";
import { stepList, variableName } from "./step.ts";

const MOST_TASKBOOKS = 50;

export const WORK_FIELDS = {
  taskBooks: oneOrMany(objectName())
    .refine(
      ({ length }) => length > 0 && length <= MOST_TASKBOOKS,
      because(`it must name from 1 to ${MOST_TASKBOOKS} TaskBooks`, "Name one, or leave it out."),
    )
    .optional()
    .describe("Run in order, each once the one before has succeeded. Each must state its `mode`."),
  steps: stepList().optional().describe("Steps to run instead of stored TaskBooks."),
  function: objectName().optional().describe("A Function to call, with a POST of JSON."),
  vars: mapOf(anyValue(), variableName())
    .optional()
    .describe("Overrides for its Runs, like `--var`."),
};

export type Work = Fields<typeof WORK_FIELDS>;

export const STARTING_KINDS = ["CronJob", "Trigger", "Resource"];

export const NOT_BOTH = because('it has both "taskBooks" and "steps"', "Keep one.", ["steps"]);

export function hasNotBoth({ taskBooks, steps }: Work): boolean {
  return !taskBooks || !steps;
}

/** From a spec that may be invalid. */
export function taskBooksNamed(spec: ValueMap): string[] {
  const ofResource = ["provision", "destroy"].flatMap((key) => {
    const work = spec.get(key);
    return (isMap(work) && textOf(work.get("taskBook"))) || [];
  });
  return WORK_FIELDS.taskBooks.safeParse(spec.get("taskBooks") ?? undefined).data ?? ofResource;
}

/** The default mode runs a TaskBook as soon as it is applied, which is seldom meant of these. */
export function wrongMode(
  taskBook: Pick<TendObject, "metadata" | "spec">,
  starter: Pick<TendObject, "kind" | "metadata" | "spec">,
): ProblemData | undefined {
  const mode = textOf(taskBook.spec.get("mode"));
  const starterName = describeReference(referenceTo(starter));
  const destroy = starter.spec.get("destroy");
  if (
    mode !== "manual" &&
    isMap(destroy) &&
    textOf(destroy.get("taskBook")) === taskBook.metadata.name
  ) {
    const message = `TaskBook "${taskBook.metadata.name}" must state its mode as manual, as it destroys ${starterName}`;
    return {
      code: "InvalidValue",
      message,
      remedy: 'Give it "mode: manual", or it would run when applied.',
    };
  }
  if (mode !== undefined) return undefined;
  return {
    code: "InvalidValue",
    message: `TaskBook "${taskBook.metadata.name}" must state its mode, as ${starterName} runs it`,
    remedy: 'Add "mode: manual" to it, or "mode: continuous" if it should also run when applied.',
  };
}
